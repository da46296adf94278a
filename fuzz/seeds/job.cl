typedef struct { int count; float2 scale; short marks[3]; } Settings;
kernel void fill(global float *old, float3 value, Settings settings, local int *scratch) {}
kernel void spread(global const float *old, global float *new, constant uchar4 *mask, long n) {}
kernel void pack(global Settings *all, global void *bytes, global int3 *triples, uint width) {}
