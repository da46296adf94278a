// RUN: compare-signatures
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef float real;
typedef real again;
typedef const real fixed;
typedef unsigned int word;
typedef global real *pointer;
typedef float row[4];
typedef float wide __attribute__((ext_vector_type(4)));
typedef struct { int a; } Untagged;
typedef struct Tagged { int b; } Named;
union Either { int a; float b; };
enum Colour { RED };
typedef enum { SQUARE } Shape;
typedef enum Colour Tint;
typedef image2d_t Picture;

kernel void none(void) {}
kernel void scalars(unsigned a, unsigned char b, signed char c, long int d, short e, const int f, uint g, double h) {}
kernel void vectors(uint4 a, char3 b, wide c, global uchar16 *d, constant double2 *e, local half *f) {}
kernel void typedefs(global again *a, global fixed *b, word c, pointer d, global size_t *e, global intptr_t *f, fixed g) {}
kernel void tags(Untagged a, global Named *b, constant struct Tagged *c, union Either d, enum Colour e, Shape f, Tint g) {}
kernel void qualifiers(global const int *restrict a, volatile local int *b, global char *const c,
                       global volatile const void *restrict d, constant volatile int *e, global bool *f) {}
kernel void arrays(global float a[4], global float (*b)[4], global row *c, global unsigned d[][2],
                   global const row *e, local float4 (*f)[2], global const int (*g)[2][3]) {}
kernel void images(image2d_t a, write_only image3d_t b, sampler_t c, Picture d, read_only image1d_buffer_t e) {}
kernel __attribute__((reqd_work_group_size(8, 2 * 2, 1))) void sized(global struct Incomplete *a) {}
kernel void spaces(__attribute__((opencl_global_device)) int *a, const __attribute__((opencl_global_host)) float *b,
                   __attribute__((opencl_local)) int *c, __attribute__((opencl_constant)) int *d) { *a = *b + *c + *d; }

__attribute__((work_group_size_hint(8, 2, 1)))
kernel void long_longs(long long a, global unsigned long long *b) {}
