// Draws the Mandelbrot set in RGBA, coloured by a smoothed escape time.
#define ESCAPE 256.0f

// Runs from deep blue through white and amber, and round again.
float3 palette(float t)
{
    return 0.5f + 0.5f * cos(t + (float3)(3.0f, 3.6f, 4.1f));
}

kernel void mandelbrot(global uchar4 *picture, int width, int height,
                       float centre_x, float centre_y, float pixel, int limit)
{
    const int px = get_global_id(0), py = get_global_id(1);
    if (px >= width || py >= height)
        return;

    // The orbit magnifies any rounding, so fma is spelled out and not left to the compiler.
    const float cx = fma((float)(px - width / 2), pixel, centre_x);
    const float cy = fma((float)(height / 2 - py), pixel, centre_y);

    float x = 0.0f, y = 0.0f;
    int n = 0;
    do {
        float next_x = fma(x, x, fma(-y, y, cx));
        y = fma(2.0f * x, y, cy);
        x = next_x;
    } while (++n < limit && fma(x, x, y * y) <= ESCAPE);

    float3 colour = 0.0f;
    if (n < limit) {
        float time = n + 4.0f - log2(log2(x * x + y * y));
        colour = palette(2.0f * log2(time) - 4.0f);
    }
    picture[py * width + px] = convert_uchar4_sat_rte(255.0f * (float4)(colour, 1.0f));
}
