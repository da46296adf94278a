// Guards against: pointers that an initialiser leaves out being zero bits, where zero is a good address.
/*!
[config]
name: null-pointers-left-out-of-initialisers
clc_version_min: 12
kernel_name: k

[test]
name: local and private
dimensions: 1
global_size: 3 0 0
local_size: 3 0 0
arg_out: 0 buffer int[12] -1 -1 -1 0 7 8 7 9 -1 -1 -1 0
arg_in: 1 int 1
!*/

#define READ(p) ((p) ? *(p) : -1)

typedef struct { int tag; union { local int *shared; int bits; }; int *own[2][1]; } Node;

kernel void k(global int *out, int chosen)
{
    local int cell;
    int i = get_local_id(0), own = 8;
    if (i == 0)
        cell = 7;
    barrier(CLK_LOCAL_MEM_FENCE);

    local int *rows[40] = {[39] = &cell + chosen};
    // The second value for element 2 clears what the first one left.
    Node nodes[3] = {[2] = {5, {&cell}, {{&own}, {&own}}}, [1] = {9}, [2] = {0}};
    rows[chosen] = nodes[chosen].shared = &cell;
    nodes[chosen].own[chosen][0] = &own;
    vstore4((int4)(READ(rows[i]), READ(nodes[i].own[1][0]), READ(nodes[i].shared), nodes[i].tag), i, out);
}
