// Draws the Mandelbrot set in RGBA, coloured by a smoothed escape time.

// The orbit magnifies any rounding, so a fused multiply-add would change the picture.
#pragma OPENCL FP_CONTRACT OFF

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

    const float cx = centre_x + (px - width / 2) * pixel;
    const float cy = centre_y - (py - height / 2) * pixel;

    float x = 0.0f, y = 0.0f;
    int n;
    for (n = 0; n < limit; n++) {
        float xx = x * x, yy = y * y;
        if (xx + yy > ESCAPE)
            break;
        y = 2.0f * x * y + cy;
        x = xx - yy + cx;
    }

    float3 colour = 0.0f;
    if (n < limit) {
        float time = n + 4.0f - log2(log2(x * x + y * y));
        colour = palette(0.9f * sqrt(time));
    }
    picture[py * width + px] = convert_uchar4_sat_rte(255.0f * (float4)(colour, 1.0f));
}
