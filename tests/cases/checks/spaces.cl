// Generic pointers, and the variables of a program.
#include "check.h"

struct Node { int value; global struct Node *next; constant char *name; };
global struct Node last = {4, NULL, "second"}, first = {3, &last, "first"};
const int primes[] = {2, 3, 5, 7};
global int *constant middle = &last.value;
int cells[64];

int sum(const int *p, const int *end) {
    int total = 0;
    while (p != end)
        total += *p++;
    return total;
}

int counted(void) {
    static int calls[64];
    return ++calls[get_global_id(0)];
}

int place(void *p) { return (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL); }

kernel void pointers(global int *out) {
    START;
    local int shared[64];
    int id = get_local_id(0), own[3] = {id, 1, 2};
    shared[id] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(sum(own, own + 3) == id + 3 && sum(shared, shared + id) == id * (id - 1) / 2);
    CHECK(sum(primes, primes + 4) == 17);
    CHECK(place(out) == 1 && place(shared + id) == 2 && place(own) == 4 && place(NULL) == 0);
    CHECK(get_fence((int *)out) == CLK_GLOBAL_MEM_FENCE && get_fence((int *)shared) == CLK_LOCAL_MEM_FENCE);
    float whole, *generic_whole = &whole;
    CHECK(fract(2.25f, generic_whole) == 0.25f && whole == 2 && vload2(0, (int *)own).x == id);
    CHECK(ctz(id * 8 + 8) >= 3 && ctz((uchar)0) == 8 && ctz((long2)(0, 1L << 40)).y == 40);
}

// No compiler can know where these point.
kernel void mixed(global int *out) {
    START;
    local int shared[64];
    int id = get_local_id(0), own = 0;
    int *choices[3] = {&cells[get_global_id(0)], &shared[id], &own};
    int *chosen = choices[id % 3];
    *chosen = id + 1;
    CHECK((id % 3 == 0 ? cells[get_global_id(0)] : id % 3 == 1 ? shared[id] : own) == id + 1);
    CHECK((chosen == &own) == (id % 3 == 2));
    CHECK(place(chosen) == 1 << id % 3);
    CHECK(id % 3 != 1 || *to_local(chosen) == id + 1 && *(local int *)chosen == id + 1);
}

kernel void variables(global int *out) {
    START;
    CHECK(first.next->next == NULL && first.next->name[1] == 'e' && *middle == 4);
    CHECK(counted() == 1 && counted() == 2);
}
