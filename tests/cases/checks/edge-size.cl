// Launched as 11 work-items in groups of 4. Nothing here tells a driver that it is not OpenCL C 1.2.
#include "check.h"

kernel void edge_size(global int *out) {
    START;
    CHECK(get_local_size(0) == (get_global_id(0) < 8 ? 4 : 3));
}
