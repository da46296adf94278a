// Edge strength of an 8-bit grey image. The outermost pixels become black.
kernel void sobel(global const uchar *src, global uchar *dst, uint width, uint height)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    uint i = y * width + x;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        dst[i] = 0;
        return;
    }

    int nw = src[i - width - 1], n = src[i - width], ne = src[i - width + 1];
    int w  = src[i - 1],                             e  = src[i + 1];
    int sw = src[i + width - 1], s = src[i + width], se = src[i + width + 1];

    float gx = (ne + 2 * e + se) - (nw + 2 * w + sw);
    float gy = (sw + 2 * s + se) - (nw + 2 * n + ne);
    dst[i] = convert_uchar_sat(0.5f * sqrt(gx * gx + gy * gy));
}
