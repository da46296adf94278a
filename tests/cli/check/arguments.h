// Each kernel runs as 64 work-items in groups of 16. `a` is 64 zeros, `b` counts from 0 to 63,
// `c` from 0 to 3, `l` has room for 16, and `none` is null.
#define ARGUMENTS global int *a, global const int *b, constant int *c, local int *l, global int *none
#define GID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
