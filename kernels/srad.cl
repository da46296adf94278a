// The first half of a step of speckle-reducing anisotropic diffusion: the four differences at each
// pixel, and how freely it diffuses. The image is stored column by column.
__kernel void srad(__global float *image, int rows, int cols, float speckle,
                   __global float *north, __global float *south, __global float *west,
                   __global float *east, __global float *coefficient)
{
    int e = get_global_id(0);
    if (e >= rows * cols)
        return;
    int row = e % rows;
    int col = e / rows;

    float centre = image[e];
    float dn = image[max(row - 1, 0) + rows * col] - centre;
    float ds = image[min(row + 1, rows - 1) + rows * col] - centre;
    float dw = image[row + rows * max(col - 1, 0)] - centre;
    float de = image[row + rows * min(col + 1, cols - 1)] - centre;

    float gradient = (dn * dn + ds * ds + dw * dw + de * de) / (centre * centre);
    float laplacian = (dn + ds + dw + de) / centre;
    float below = 1 + 0.25f * laplacian;
    float variation = (0.5f * gradient - laplacian * laplacian / 16) / (below * below);
    float c = 1 / (1 + (variation - speckle) / (speckle * (1 + speckle)));
    if (c < 0)
        c = 0;
    else if (c > 1)
        c = 1;

    north[e] = dn;
    south[e] = ds;
    west[e] = dw;
    east[e] = de;
    coefficient[e] = c;
}
