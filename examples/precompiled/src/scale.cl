#include "offset.h"

kernel void scale(global int *p) {
    p[get_global_id(0)] = FACTOR * p[get_global_id(0)] + OFFSET;
}
