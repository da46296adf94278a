// Images and samplers in host code. `src/images.rs` explains how their types become plain ones.

//@ define Image
// `ImageDescriptor` in `abi/src/host.rs`.
typedef const struct {
    ulong data, row_pitch, slice_pitch;
    int width, height, slices;
    uint order, type;
} *Image;

//@ define channel_bits
static int channel_bits(Image image) {
    uint type = CHANNEL_TYPE;
    bool is_byte = (type == CLK_SNORM_INT8) | (type == CLK_UNORM_INT8) |
                   (type == CLK_SIGNED_INT8) | (type == CLK_UNSIGNED_INT8);
    bool is_word = (type == CLK_SIGNED_INT32) | (type == CLK_UNSIGNED_INT32) | (type == CLK_FLOAT);
    return is_byte ? 8 : is_word ? 32 : 16;
}

//@ define texel_bits
static int texel_bits(Image image) {
    uint order = CHANNEL_ORDER;
    bool has_four = (order == CLK_RGBA) | (order == CLK_BGRA) | (order == CLK_ARGB);
    bool has_two = (order == CLK_RG) | (order == CLK_RA);
    return channel_bits(image) * (has_four ? 4 : has_two ? 2 : 1);
}

//@ define ROW
#define ROW(y, z) (image->data + (uint)(y) * image->row_pitch + (uint)(z) * image->slice_pitch)

//@ define IS_UNORM IS_SNORM
#define IS_UNORM ((CHANNEL_TYPE == CLK_UNORM_INT8) | (CHANNEL_TYPE == CLK_UNORM_INT16))
#define IS_SNORM ((CHANNEL_TYPE == CLK_SNORM_INT8) | (CHANNEL_TYPE == CLK_SNORM_INT16))

//@ define UNSIGNED_MAX SIGNED_MAX
#define UNSIGNED_MAX (~0u >> (32 - channel_bits(image)))
#define SIGNED_MAX (int)(UNSIGNED_MAX >> 1)

//@ define X Y Z
// The axes of an integer coordinate. An array's layers lie along z.
#if DIMENSIONS == 1 && !IS_ARRAY
#define X(at) (at)
#else
#define X(at) (at).x
#endif
#if DIMENSIONS == 1
#define Y(at) 0
#else
#define Y(at) (at).y
#endif
#if DIMENSIONS == 1 && IS_ARRAY
#define Z(at) (at).y
#elif DIMENSIONS == 3 || IS_ARRAY
#define Z(at) (at).z
#else
#define Z(at) 0
#endif

//@ define load_channels
// Nothing writes a read-only image during a launch, and `constant` tells the optimizer so.
#if IS_READ_ONLY
#define MEMORY constant
#else
#define MEMORY global
#endif

// Whole words are loaded and then taken apart, which suits vectors far better than bytes do.
static uint4 load_channels(Image image, int x, int y, int z) {
    MEMORY void *row = (MEMORY void *)ROW(y, z);
    int size = texel_bits(image), bits = channel_bits(image);
    uint4 words = 0;
    if (size == 128)
        words = vload4(0, (MEMORY uint *)((MEMORY uint4 *)row + x));
    else if (size == 64)
        words.xy = vload2(0, (MEMORY uint *)((MEMORY uint2 *)row + x));
    else if (size == 32)
        words.x = ((MEMORY uint *)row)[x];
    else if (size == 16)
        words.x = ((MEMORY ushort *)row)[x];
    else
        words.x = ((MEMORY uchar *)row)[x];
    if (bits == 8)
        return words.xxxx >> (uint4)(0, 8, 16, 24) & 0xff;
    return bits == 16 ? words.xxyy >> (uint4)(0, 16, 0, 16) & 0xffff : words;
}

//@ define decode
static TEXEL decode(Image image, uint4 raw) {
    int unused = 32 - channel_bits(image);
    int4 extended = as_int4(raw << unused) >> unused;
#if !TEXEL_IS_FLOAT
    return AS(TEXEL, TEXEL_IS_SIGNED ? extended : as_int4(raw));
#else
    if (IS_UNORM)
        return convert_float4(as_int4(raw)) * (1.0f / UNSIGNED_MAX);
    if (IS_SNORM)
        return max(convert_float4(extended) * (1.0f / SIGNED_MAX), -1.0f);
    if (CHANNEL_TYPE == CLK_HALF_FLOAT)
        return convert_float4(as_half4(convert_ushort4(raw)));
    return as_float4(raw);
#endif
}

//@ define to_rgba
static TEXEL to_rgba(Image image, TEXEL stored) {
    switch (CHANNEL_ORDER) {
    case CLK_RGBA: return stored;
    case CLK_BGRA: return stored.zyxw;
    case CLK_ARGB: return stored.yzwx;
    case CLK_RG: return (TEXEL)(stored.xy, 0, 1);
    case CLK_RA: return (TEXEL)(stored.x, 0, 0, stored.y);
    case CLK_A: return (TEXEL)(0, 0, 0, stored.x);
    case CLK_INTENSITY: return stored.xxxx;
    case CLK_LUMINANCE: return (TEXEL)(stored.xxx, 1);
    default: return (TEXEL)(stored.x, 0, 0, 1);
    }
}

//@ define ADDRESSING
#define ADDRESSING (sampler & (CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT))

//@ define fetch
// In every mode a coordinate is brought inside before the load, so no read can fault.
static TEXEL fetch(Image image, uint sampler, int x, int y, int z) {
    int near_x = min(max(x, 0), image->width - 1);
    int near_y = DIMENSIONS > 1 ? min(max(y, 0), image->height - 1) : 0;
    int near_z = DIMENSIONS > 2 || IS_ARRAY ? min(max(z, 0), image->slices - 1) : 0;
    uint4 raw = load_channels(image, near_x, near_y, near_z);
    bool is_outside = (x != near_x) | (y != near_y) | (!IS_ARRAY & (z != near_z));
    // The border colour is what a texel of zeros would give.
    if ((ADDRESSING == CLK_ADDRESS_CLAMP) & is_outside)
        raw = 0;
    return to_rgba(image, decode(image, raw));
}

//@ define RETURNED
#if IS_DEPTH
#define RETURNED(texel) (texel).x
#else
#define RETURNED(texel) (texel)
#endif

//@ read_imagef read_imagei read_imageui : unsampled
R body(Image image, P1 at) { return RETURNED(fetch(image, 0, X(at), Y(at), Z(at))); }

//@ read_imagef read_imagei read_imageui : at-integer
R body(Image image, uint sampler, P2 at) {
    return RETURNED(fetch(image, sampler, X(at), Y(at), Z(at)));
}

//@ define Axis locate
// The two texels around a coordinate, and the share of the second. With no filter, `low` is nearest.
typedef struct { int low, high; float share; } Axis;

static Axis locate(uint sampler, bool is_linear, float at, int size) {
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) {
        if (ADDRESSING == CLK_ADDRESS_REPEAT)
            at -= floor(at);
        else if (ADDRESSING == CLK_ADDRESS_MIRRORED_REPEAT)
            at = fabs(at - 2 * rint(0.5f * at));
        at *= size;
    }
    // Further out all texels are alike, and the number might not fit an `int`.
    at = clamp(is_linear ? at - 0.5f : at, -2.0f, (float)size);
    float below = floor(at);
    int low = below, high = low + 1;
    if (ADDRESSING == CLK_ADDRESS_REPEAT) {
        low += low < 0 ? size : low >= size ? -size : 0;
        high -= high >= size ? size : 0;
    }
    return (Axis){low, high, at - below};
}

//@ define blend_plane BLEND
#if TEXEL_IS_FLOAT
#define BLEND(axis, low, high) ((1 - axis.share) * (low) + axis.share * (high))

static float4 blend_row(Image image, uint sampler, Axis x, int y, int z) {
    return BLEND(x, fetch(image, sampler, x.low, y, z), fetch(image, sampler, x.high, y, z));
}

static float4 blend_plane(Image image, uint sampler, Axis x, Axis y, int z) {
#if DIMENSIONS == 1
    return blend_row(image, sampler, x, 0, z);
#else
    return BLEND(y, blend_row(image, sampler, x, y.low, z), blend_row(image, sampler, x, y.high, z));
#endif
}
#endif

//@ read_imagef read_imagei read_imageui
R body(Image image, uint sampler, P2 at) {
    bool is_linear = TEXEL_IS_FLOAT && sampler & CLK_FILTER_LINEAR;
    Axis x = locate(sampler, is_linear, X(at), image->width), y = {0}, z = {0};
#if DIMENSIONS > 1
    y = locate(sampler, is_linear, Y(at), image->height);
#endif
#if DIMENSIONS > 2
    z = locate(sampler, is_linear, Z(at), image->slices);
#elif IS_ARRAY
    z.low = rint(clamp(Z(at), 0.0f, (float)image->slices));
#endif
#if TEXEL_IS_FLOAT
    if (is_linear) {
        float4 texel = blend_plane(image, sampler, x, y, z.low);
#if DIMENSIONS > 2
        texel = BLEND(z, texel, blend_plane(image, sampler, x, y, z.high));
#endif
        return RETURNED(texel);
    }
#endif
    return RETURNED(fetch(image, sampler, x.low, y.low, z.low));
}

//@ define from_rgba
static TEXEL from_rgba(Image image, TEXEL color) {
    switch (CHANNEL_ORDER) {
    case CLK_BGRA: return color.zyxw;
    case CLK_ARGB: return color.wxyz;
    case CLK_RA: return color.xwww;
    case CLK_A: return color.wwww;
    default: return color;
    }
}

//@ define encode
static uint4 encode(Image image, TEXEL stored) {
#if TEXEL_IS_FLOAT
    float4 number = stored == stored ? stored : 0.0f;
    if (IS_UNORM)
        return as_uint4(convert_int4(rint(clamp(stored, 0.0f, 1.0f) * UNSIGNED_MAX)));
    if (IS_SNORM) {
        float most = SIGNED_MAX;
        return as_uint4(convert_int4(rint(clamp(number * most, -most - 1, most)))) & UNSIGNED_MAX;
    }
    if (CHANNEL_TYPE == CLK_HALF_FLOAT)
        return convert_uint4(as_ushort4(convert_half4(stored)));
    return as_uint4(stored);
#elif TEXEL_IS_SIGNED
    return as_uint4(clamp(stored, -SIGNED_MAX - 1, SIGNED_MAX)) & UNSIGNED_MAX;
#else
    return min(stored, UNSIGNED_MAX);
#endif
}

//@ define store_channels
static void store_channels(Image image, int x, int y, int z, uint4 words) {
    global void *row = (global void *)ROW(y, z);
    int size = texel_bits(image), bits = channel_bits(image);
    if (bits == 8)
        words.x |= words.y << 8 | words.z << 16 | words.w << 24;
    else if (bits == 16)
        words.xy = words.xz | words.yw << 16;
    if (size == 128)
        vstore4(words, 0, (global uint *)((global uint4 *)row + x));
    else if (size == 64)
        vstore2(words.xy, 0, (global uint *)((global uint2 *)row + x));
    else if (size == 32)
        ((global uint *)row)[x] = words.x;
    else if (size == 16)
        ((global ushort *)row)[x] = words.x;
    else
        ((global uchar *)row)[x] = words.x;
}

//@ write_imagef write_imagei write_imageui
// A write outside the image is undefined, but GPUs drop it, and kernels count on that.
void body(Image image, P1 at, P2 color) {
    int x = X(at), y = Y(at), z = Z(at);
    if ((x >= 0) & (x < image->width) & ((uint)y < image->height) & ((uint)z < image->slices))
        store_channels(image, x, y, z, encode(image, from_rgba(image, color)));
}

//@ read_imageh : unsampled
half4 body(P0 image, P1 at) { return convert_half4(read_imagef(image, at)); }

//@ read_imageh
half4 body(P0 image, sampler_t sampler, P2 at) {
    return convert_half4(read_imagef(image, sampler, at));
}

//@ write_imageh
void body(P0 image, P1 at, half4 color) { write_imagef(image, at, convert_float4(color)); }

//@ get_image_width
int body(Image image) { return image->width; }

//@ get_image_height
int body(Image image) { return image->height; }

//@ get_image_depth get_image_array_size
R body(Image image) { return image->slices; }

//@ get_image_dim
R body(Image image) {
#if DIMENSIONS == 2
    return (int2)(image->width, image->height);
#else
    return (int4)(image->width, image->height, image->slices, 0);
#endif
}

//@ get_image_channel_order
int body(Image image) { return CHANNEL_ORDER; }

//@ get_image_channel_data_type
int body(Image image) { return CHANNEL_TYPE; }

//@ __translate_sampler_initializer
uint body(uint flags) { return flags; }
