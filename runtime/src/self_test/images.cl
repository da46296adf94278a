kernel void reads(global uint4 *out, read_only image2d_t colours, read_only image1d_t line,
                  read_only image1d_array_t lines, read_only image2d_array_t planes,
                  read_only image3d_t volume) {
    out[0] = convert_uint4_sat_rte(255 * read_imagef(colours, (int2)(2, 1)));
    out[1] = read_imageui(line, 2);
    out[2] = read_imageui(lines, (int2)(2, 1));
    out[3] = read_imageui(planes, (int4)(2, 1, 3, 0));
    out[4] = read_imageui(volume, (int4)(1, 0, 2, 0));
}

// Each place tells its sampler's mode from the others.
#define SAMPLE(number, sampler, x, y) \
    out[number] = convert_uint2_sat_rte(255 * read_imagef(colours, sampler, (float2)(x, y)).lo)
#define SAMPLE_ALL \
    SAMPLE(0, edge, 5.5f, 0.5f); SAMPLE(1, border, 5.5f, 0.5f); SAMPLE(2, repeat, 1.375f, 1.25f); \
    SAMPLE(3, mirror, 1.375f, 1.25f); SAMPLE(4, linear, 2, 1)

kernel void sampler_arguments(global uint2 *out, read_only image2d_t colours, sampler_t edge,
                              sampler_t border, sampler_t repeat, sampler_t mirror, sampler_t linear) {
    SAMPLE_ALL;
}

constant sampler_t
    edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST,
    border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST,
    repeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST,
    mirror = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST,
    linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void literal_samplers(global uint2 *out, read_only image2d_t colours) {
    SAMPLE_ALL;
}

#define DESCRIBE(image) \
    out[0] = get_image_width(image); out[1] = get_image_height(image); \
    out[2] = get_image_channel_order(image); out[3] = get_image_channel_data_type(image)

kernel void read_queries(global uint *out, read_only image3d_t volume,
                         read_only image2d_array_t planes) {
    DESCRIBE(volume);
    out[4] = get_image_depth(volume);
    out[5] = get_image_array_size(planes);
}

// Beside an image that is read, Mesa 26.1 gives that one's format, even to its own compiler's code.
kernel void write_queries(global uint *out, write_only image2d_t plane) {
    DESCRIBE(plane);
}

kernel void writes(global uint *out, write_only image2d_t bytes, write_only image2d_t swapped,
                   write_only image2d_t halves, write_only image2d_t shorts) {
    int2 place = (int2)(1, 2);
    write_imagef(bytes, place, (float4)(0.2f, 2, -1, 0.4f));
    write_imagef(swapped, place, (float4)(0.2f, 2, -1, 0.4f));
    write_imagef(halves, place, (float4)(1, -2, 0.5f, 0));
    write_imagei(shorts, place, (int4)(1, -2, 300, 4));
}
