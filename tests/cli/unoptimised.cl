// Kernels with several ways out. Each runs 32 work-items in groups of 8, with n = 21.
#define KERNEL(name) kernel void name(global int *out, int n)
#define ID int x = get_global_id(0)

KERNEL(early_return) {
    ID;
    if (x >= n) return;
    out[x] = x + 1;
}

KERNEL(return_from_loops) {
    ID;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) {
            if (j == 3) continue;
            if (j > 5) break;
            if (i * j > x) return;
            out[x] += j;
        }
    out[x] = -1;
}

KERNEL(return_from_switch) {
    ID;
    switch (x % 5) {
    case 0: return;
    case 1: out[x] = 7;
    case 2: out[x] += 1; return;
    case 3: break;
    default: goto last;
    }
    out[x] = 20;
last:
    out[x] += n;
}

KERNEL(return_from_endless_loop) {
    ID;
    if (x & 1)
        for (;;) if (++out[x] > x) return;
    while (true) if (--out[x] < -n) return;
}

KERNEL(return_from_both_arms) {
    ID;
    if (x < n) { out[x] = 1; return; } else { out[x] = 2; return; }
}

KERNEL(return_around_barriers) {
    ID;
    local int shared[8];
    if (get_group_id(0) == 1) return;
    shared[x % 8] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x >= n) return;
    out[x] = shared[7 - x % 8];
}

KERNEL(jump_into_loop) {
    ID;
    int i = 0;
    if (x % 3) goto middle;
    for (; i < n; i++) {
        out[x] += 2;
    middle:
        if (++out[x] > x) return;
    }
}

int sign_of(int v) {
    if (v < 0) return -1;
    if (v > 0) return 1;
    return 0;
}

void put(global int *out, int n) {
    ID;
    if (x % 4 == 1) return;
    out[x] = sign_of(x - n) + 5;
}

KERNEL(return_from_functions) { put(out, n); }

int opposite(local int *shared, int x) {
    if (get_group_id(0) == 2) return -1;
    shared[x % 8] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x % 3 == 0) return 99;
    return shared[7 - x % 8];
}

KERNEL(return_from_function_with_barrier) {
    ID;
    local int shared[8];
    out[x] = opposite(shared, x);
}

KERNEL(return_from_called_kernel) {
    early_return(out, n);
    out[get_global_id(0)] += 100;
}

KERNEL(unreachable_arm) {
    ID;
    if (x > 1000) __builtin_unreachable();
    out[x] = x < n && x % 2 ? x : n;
}
