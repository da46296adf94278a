// Forces between particles in boxes. A group takes one box, and copies each box near it into
// local memory in turn.
#ifndef PARTICLES
#define PARTICLES 100 // in a box
#endif

typedef struct {
    float v, x, y, z;
} Four;

__kernel void lavamd(__global const Four *particles, __global const float *charges,
                     __global const int *near, int near_count, float alpha, __global Four *forces)
{
    __local Four own[PARTICLES];
    __local Four other[PARTICLES];
    __local float charge[PARTICLES];
    int box = get_group_id(0);
    int tx = get_local_id(0);
    int threads = get_local_size(0);
    int first = box * PARTICLES;
    float a2 = 2 * alpha * alpha;

    for (int i = tx; i < PARTICLES; i += threads)
        own[i] = particles[first + i];

    for (int k = 0; k <= near_count; k++) {
        int first_other = k == 0 ? first : near[box * near_count + k - 1] * PARTICLES;
        for (int i = tx; i < PARTICLES; i += threads) {
            other[i] = particles[first_other + i];
            charge[i] = charges[first_other + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int i = tx; i < PARTICLES; i += threads) {
            for (int j = 0; j < PARTICLES; j++) {
                float dot = own[i].x * other[j].x + own[i].y * other[j].y + own[i].z * other[j].z;
                float potential = exp(-a2 * (own[i].v + other[j].v - dot));
                float pull = 2 * potential * charge[j];
                forces[first + i].v += charge[j] * potential;
                forces[first + i].x += pull * (own[i].x - other[j].x);
                forces[first + i].y += pull * (own[i].y - other[j].y);
                forces[first + i].z += pull * (own[i].z - other[j].z);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
