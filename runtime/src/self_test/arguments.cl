// In all of the self-test, an id or a value that is wrong cannot lead an access out of bounds.

kernel void global_pointers(global uint *out, global const uint *in, global uint *none) {
    out[0] = in[0];
    out[1] = in[1];
    out[2] = none == 0;
}

kernel void constant_pointers(global uint *out, constant uint *first, constant uint4 *second) {
    out[0] = first[1];
    out[1] = second->z;
}

constant uint table[4] = {11, 12, 13, 14};

kernel void program_constants(global uint *out) {
    // The compiler cannot know that the buffer holds zeros.
    out[0] = table[(out[0] + 1) & 3];
    out[1] = table[(out[1] + 3) & 3];
}

// The order of the arguments makes the driver leave gaps between them.
#define KEEP(type, name, number) *(global type *)(out + 32 * number) = name

kernel void scalars(global uint *out, char a, long b, uchar c, short d, char e, int f, float g
#ifdef cl_khr_fp64
                    , double h
#endif
) {
    KEEP(char, a, 0); KEEP(long, b, 1); KEEP(uchar, c, 2); KEEP(short, d, 3);
    KEEP(char, e, 4); KEEP(int, f, 5); KEEP(float, g, 6);
#ifdef cl_khr_fp64
    KEEP(double, h, 7);
#endif
}

kernel void vectors(global uint *out, uchar2 a, float4 b, short2 c, int3 d, float2 e, uint16 f) {
    KEEP(uchar2, a, 0); KEEP(float4, b, 1); KEEP(short2, c, 2);
    KEEP(int3, d, 3); KEEP(float2, e, 4); KEEP(uint16, f, 5);
}

// None has padding, whose bytes a copy need not keep.
typedef struct { char a, b, c; } odd;
typedef struct { long a; int b; short c; char d, e; long f; } mixed;
typedef struct { float4 a; int b[8]; } aligned;

kernel void structs(global uint *out, odd a, mixed b, odd c, aligned d) {
    KEEP(odd, a, 0); KEEP(mixed, b, 1); KEEP(odd, c, 2); KEEP(aligned, d, 3);
}

// It only reports, as an access that is not aligned would fault.
kernel void local_addresses(global uint *out, local char *a, local uint4 *b, local char *c,
                            local uint16 *d) {
    out[0] = (size_t)b;
    out[1] = (size_t)d;
}

kernel void local_pointers(global uint *out, volatile local uint *a, volatile local uint *b) {
    volatile local uint own[2];
    own[0] = 1; own[1] = 2; a[0] = 3; a[2] = 4; b[0] = 5; b[4] = 6;
    out[0] = own[0]; out[1] = own[1]; out[2] = a[0]; out[3] = a[2]; out[4] = b[0]; out[5] = b[4];
}
