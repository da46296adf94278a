// RUN: link-images{cpu=avx2 handles=R/UNORM_INT8}
// Only the code for the launch's format is left: one byte is loaded and scaled.
// COUNT 0: read_imagef
// COUNT 0: cir.handle
// COUNT 0: cir.call
// CHECK: : i8
kernel void k(read_only image2d_t in, global float *out) { *out = read_imagef(in, (int2)(1, 2)).x; }
// -----
// RUN: link-images{cpu=avx2}
// expected-error@unknown {{an entry for each image or sampler argument: 1, not 0}}
kernel void k(read_only image2d_t in, global int *out) { *out = get_image_width(in); }
// -----
// RUN: link-images{cpu=avx2 handles=18,RGBA/FLOAT}
// expected-error@unknown {{`18` is not an image format}}
kernel void k(read_only image2d_t in, sampler_t s) {}
// -----
// RUN: assume-launch{local=8 cpu=avx2}
// expected-error@unknown {{run `link-images` first}}
kernel void k(read_only image2d_t in, global int *out) { *out = get_image_width(in); }
