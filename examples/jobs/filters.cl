// Filters over a whole picture, with one work-item for each pixel.

// The index of the pixel that is `step` away from this one. The border goes on for ever.
int neighbour(int2 step) {
    int2 size = (int2)(get_global_size(0), get_global_size(1));
    int2 at = clamp((int2)(get_global_id(0), get_global_id(1)) + step, (int2)0, size - 1);
    return at.y * size.x + at.x;
}

kernel void blur(global const float4 *src, global float4 *dst, int2 direction) {
    float4 sides = src[neighbour(-direction)] + src[neighbour(direction)];
    dst[neighbour(0)] = 0.5f * src[neighbour(0)] + 0.25f * sides;
}

kernel void to_grey(global const float4 *src, global float *dst) {
    dst[neighbour(0)] = dot(src[neighbour(0)].xyz, (float3)(0.299f, 0.587f, 0.114f));
}

kernel void sobel(global const float *src, global float *dst) {
    float2 slope = 0;
    for (int i = -1; i <= 1; i++) {
        float weight = i == 0 ? 2 : 1;
        slope.x += weight * (src[neighbour((int2)(1, i))] - src[neighbour((int2)(-1, i))]);
        slope.y += weight * (src[neighbour((int2)(i, 1))] - src[neighbour((int2)(i, -1))]);
    }
    dst[neighbour(0)] = length(slope);
}
