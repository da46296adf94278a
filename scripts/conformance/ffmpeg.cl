// For ffmpeg's `program_opencl` and `openclsrc`, which run their user's kernels.

constant sampler_t mirrored = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;
constant sampler_t repeated = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;

float2 from_centre(write_only image2d_t frame, int2 at) {
    return (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(frame)) - 0.5f;
}

float4 turned(read_only image2d_t frame, sampler_t sampler, float2 p, float angle) {
    float c, s = sincos(angle, &c);
    return read_imagef(frame, sampler, 1.5f * (float2)(c * p.x - s * p.y, s * p.x + c * p.y) + 0.5f);
}

// A chessboard of two inputs, each twisted about the centre.
kernel void swirl(write_only image2d_t out, uint index, read_only image2d_t a, read_only image2d_t b) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 p = from_centre(out, at);
    float angle = (index + 1) * length(p);
    if ((at.x ^ at.y) & 16)
        write_imagef(out, at, turned(a, mirrored, p, angle));
    else
        write_imagef(out, at, turned(b, repeated, p, angle));
}

kernel void rings(write_only image2d_t out, uint index) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 p = from_centre(out, at);
    float r = length(p);
    write_imagef(out, at, (float4)(0.5f + 0.5f * cos(40 * r + index), fabs(atan2pi(p.y, p.x)), exp(-4 * r), 1));
}
