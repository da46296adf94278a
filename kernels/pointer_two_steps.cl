// A weighted sum of rows, through a pointer that advances twice between barriers.
kernel void pointer_two_steps(global const float *a, global const float *weights, global float *out, int pitch, int rounds) {
    local float w[16];
    int l = get_local_id(0);
    float sum = 0;
    a += get_global_id(0);
    for (int r = 0; r < rounds; r++) {
        if (l < 16) w[l] = weights[16 * r + l];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++) sum += w[k] * a[k * pitch];
        a += 8 * pitch;
        for (int k = 0; k < 8; k++) sum += w[8 + k] * a[k * pitch];
        a += 8 * pitch;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}
