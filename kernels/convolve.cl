// Filters a grey image with a square mask of any radius. Pixels past the edge repeat the edge.
__kernel void convolve(__global const float *image, __constant float *mask, __global float *result,
                       const int width, const int height, const int radius)
{
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float sum = 0.0f;
    int tap = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        int sy = clamp(y + dy, 0, height - 1);
        for (int dx = -radius; dx <= radius; dx++) {
            int sx = clamp(x + dx, 0, width - 1);
            sum += image[sy * width + sx] * mask[tap++];
        }
    }
    result[y * width + x] = sum;
}
