// The roof of a roofline: arithmetic with no memory, and memory with next to no arithmetic.

// Each work-item does 16 * ROUNDS operations, in eight chains that do not wait for each other.
#define CHAINS(type, STEP)                                                                  \
    type a = get_global_id(0), b = a + 1, c = a + 2, d = a + 3;                             \
    type e = a + 4, f = a + 5, g = a + 6, h = a + 7, k = out[0];                            \
    for (int round = 0; round < ROUNDS; round++) {                                          \
        STEP(a); STEP(b); STEP(c); STEP(d); STEP(e); STEP(f); STEP(g); STEP(h);             \
    }                                                                                       \
    out[get_global_id(0) + 1] = a + b + c + d + e + f + g + h

#define MULTIPLY_ADD(x) x = x * k + 0.5f
#define ADD_XOR(x) x = (x + k) ^ 0x5bd1u

kernel void floats(global float *out) { CHAINS(float, MULTIPLY_ADD); }

kernel void integers(global uint *out) { CHAINS(uint, ADD_XOR); }

// Each work-item reads four bytes and writes them back.
kernel void stream(global uint *data) { data[get_global_id(0)] += 1; }
