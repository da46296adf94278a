// Sizes of sub-groups that no GPU has.
#include "sub-groups.cl"

__attribute__((intel_reqd_sub_group_size(4))) kernel void of_4(global int *out) {
    uniform_functions(out);
    out[get_global_linear_id()] *= get_max_sub_group_size() == 4;
}

__attribute__((intel_reqd_sub_group_size(64))) kernel void of_64(global int *out) {
    uniform_functions(out);
    out[get_global_linear_id()] *= get_max_sub_group_size() == 64;
}
