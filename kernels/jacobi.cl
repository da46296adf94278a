// One Jacobi sweep for Poisson's equation on a grid with a fixed border.
#define AT(x, y) ((y) * nx + (x))

__kernel void jacobi(__global const float *u, __global const float *f, __global float *next,
                     int nx, int ny, float h2)
{
    int x = get_global_id(0);
    int y = get_global_id(1);

    if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1) {
        float around = u[AT(x - 1, y)] + u[AT(x + 1, y)] + u[AT(x, y - 1)] + u[AT(x, y + 1)];
        next[AT(x, y)] = 0.25f * (around + h2 * f[AT(x, y)]);
    }
}
