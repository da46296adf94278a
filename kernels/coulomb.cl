// The electrostatic potential of a set of atoms on one slice of a grid, with a smooth cut-off.
typedef struct {
    float x, y, z;
    float charge;
} Atom;

static float potential(const Atom *atom, float x, float y, float z, float cutoff2)
{
    float dx = atom->x - x, dy = atom->y - y, dz = atom->z - z;
    float r2 = dx * dx + dy * dy + dz * dz;
    if (r2 >= cutoff2)
        return 0.0f;
    float fade = 1.0f - r2 / cutoff2;
    return atom->charge * fade * fade / sqrt(r2);
}

kernel void coulomb(global const Atom *atoms, int count, global float *grid,
                    int width, int height, float spacing, float z, float cutoff)
{
    int i = get_global_id(0), j = get_global_id(1);
    if (i < width && j < height) {
        float energy = 0.0f;
        for (int a = 0; a < count; a++) {
            Atom atom = atoms[a];
            energy += potential(&atom, i * spacing, j * spacing, z, cutoff * cutoff);
        }
        grid[j * width + i] = energy;
    }
}
