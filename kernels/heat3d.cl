// One explicit step of heat diffusion in a box with insulated walls: a seven-point stencil.
kernel void heat3d(global const float *in, global float *out, int nx, int ny, int nz, float rate)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= nx || y >= ny || z >= nz)
        return;

    const int plane = nx * ny;
    const int c = x + y * nx + z * plane;
    const int west  = (x == 0)      ? c : c - 1;
    const int east  = (x == nx - 1) ? c : c + 1;
    const int north = (y == 0)      ? c : c - nx;
    const int south = (y == ny - 1) ? c : c + nx;
    const int below = (z == 0)      ? c : c - plane;
    const int above = (z == nz - 1) ? c : c + plane;

    const float around = in[west] + in[east] + in[north] + in[south] + in[below] + in[above];
    out[c] = in[c] + rate * (around - 6.0f * in[c]);
}
