// A 3x3 median filter on each channel of an RGBA image.
#define ORDER(a, b) do { uchar4 low = min(a, b); b = max(a, b); a = low; } while (0)
#define SORT3(a, b, c) do { ORDER(a, b); ORDER(b, c); ORDER(a, b); } while (0)

__kernel void median(__global const uchar4 *src, __global uchar4 *dst, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    int left = max(x - 1, 0), right = min(x + 1, width - 1);
    uchar4 p[3][3];
    for (int r = 0; r < 3; r++) {
        __global const uchar4 *line = src + clamp(y + r - 1, 0, height - 1) * width;
        p[r][0] = line[left];
        p[r][1] = line[x];
        p[r][2] = line[right];
        SORT3(p[r][0], p[r][1], p[r][2]);
    }

    // With rows and columns in order, the median is the middle one of the rising diagonal.
    for (int c = 0; c < 3; c++)
        SORT3(p[0][c], p[1][c], p[2][c]);
    SORT3(p[2][0], p[1][1], p[0][2]);
    dst[y * width + x] = p[1][1];
}
