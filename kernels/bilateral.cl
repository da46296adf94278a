// Edge-preserving smoothing: a neighbour counts for less the further it is, in place or in colour.
#define RADIUS 2

static inline float4 fetch(global const float4 *image, int2 at, int2 size)
{
    at = clamp(at, (int2)(0), size - 1);
    return image[at.y * size.x + at.x];
}

kernel void bilateral(global const float4 *src, global float4 *dst, int width, int height,
                      float sigma_space, float sigma_colour)
{
    const int2 size = (int2)(width, height);
    const int2 here = (int2)(get_global_id(0), get_global_id(1));
    if (any(here >= size))
        return;

    const float space_scale = -0.5f / (sigma_space * sigma_space);
    const float colour_scale = -0.5f / (sigma_colour * sigma_colour);
    const float4 centre = fetch(src, here, size);

    float4 sum = 0.0f;
    float total = 0.0f;
    for (int j = -RADIUS; j <= RADIUS; ++j) {
        for (int i = -RADIUS; i <= RADIUS; ++i) {
            float4 other = fetch(src, here + (int2)(i, j), size);
            float3 change = other.xyz - centre.xyz;
            float weight = exp((i * i + j * j) * space_scale + dot(change, change) * colour_scale);
            sum += weight * other;
            total += weight;
        }
    }
    dst[here.y * width + here.x] = sum / total;
}
