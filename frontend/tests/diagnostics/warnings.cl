// RUN: diagnose -Wall

float sum_of(global float *a, int n) {
    float sum;
    for (int i = 0; i < n; i++)
        sum += a[i]; // expected-warning {{`sum`}}
    return sum;
}

int set_on_one_side(int n) {
    int x;
    if (n) x = 1;
    return x; // expected-warning {{`x`}}
}

static void fill(int *p) { *p = 1; }

int set_on_every_path(int n) {
    int a, b, c, d;
    if (n) a = 1; else a = 2;
    switch (n) {
    case 0: b = 1; break;
    default: b = 2;
    }
    fill(&c);
    do d = n; while (--n);
    return a + b + c + d;
}

kernel void barriers(local int *l, int n) {
    int id = get_local_id(0);
    if (id < 4) {
        l[id] = 1;
        barrier(CLK_LOCAL_MEM_FENCE); // expected-warning {{not all work-items of a group may reach}}
    }
    for (int i = id; i < n; i += 64)
        barrier(CLK_LOCAL_MEM_FENCE); // expected-warning {{not all work-items of a group may reach}}
    if (n < 4 || get_group_id(0) == 0)
        barrier(CLK_LOCAL_MEM_FENCE);
}

static void never_called(void) {} // expected-warning {{`never_called` is never called}}

int *own_address(void) {
    int own = 1;
    return &own; // expected-warning {{`own` ends with the function}}
}

int no_result(int n) { // expected-warning {{can end without `return`}}
    if (n) return 1;
}

void slips(global int *out, int n, float f) {
    int unused; // expected-warning {{`unused` is never used}}
    int only_set; // expected-warning {{`only_set` is set, but never read}}
    __attribute__((unused)) int spare;
    int four[4] = {0};
    only_set = 1;
    out[0] = four[4]; // expected-warning {{index 4 is outside this array of 4}}
    n = n; // expected-warning {{assigns a variable to itself}}
    out[1] = n == n; // expected-warning {{compares a variable with itself}}
    out[2] = f != f;
    out[3] = n / 0; // expected-warning {{divides by zero}}
    out[4] = n << 33; // expected-warning {{this shifts by 1}}
    n == 3; // expected-warning {{the value of this is not used}}
    if (n = 3) out[5] = 1; // expected-warning {{assign}}
    if ((n = 4)) out[5] = 2;
    if (n > 3); // expected-warning {{`;`}}
    out[6] = n & 1 == 0; // expected-warning {{binds less tightly}}
    char small = 1000; // expected-warning {{becomes -24}}
    out[7] = small;
    out[n] = n++; // expected-warning {{`n` is changed here and used beside it}}
    n = n++; // expected-warning {{`n` is changed here}}
    out[n++] += 1;
    n += n;
    out[0] = n++ && n;
}
// -----
// RUN: diagnose -Wall
#pragma clang diagnostic ignored "-Wunused-variable"
void excused(void) { int unused; }
