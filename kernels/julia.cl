// Escape times for the Julia set of z^2 + c.

// Every product that feeds a sum is an explicit fma, so all devices round the orbit alike.
static inline float2 square_plus(float2 z, float2 c)
{
    return (float2)(fma(z.x, z.x, fma(-z.y, z.y, c.x)), fma(z.x + z.x, z.y, c.y));
}

__kernel void julia(__global ushort *times, uint width, uint height, float left, float top,
                    float pixel, float c_re, float c_im, uint limit)
{
    size_t column = get_global_id(0), row = get_global_id(1);
    if (column < width && row < height) {
        float2 c = (float2)(c_re, c_im);
        float2 z = (float2)(fma((float)column, pixel, left), fma((float)row, -pixel, top));
        uint n = 0;
        while (n < limit && fma(z.x, z.x, z.y * z.y) <= 4.0f) {
            z = square_plus(z, c);
            ++n;
        }
        times[row * width + column] = (ushort)n;
    }
}
