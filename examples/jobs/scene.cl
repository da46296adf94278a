// Three balls on a chequered floor, ray-traced: the picture that the other jobs work on.

// The centre and the radius.
constant float4 BALLS[] = {(float4)(0, 1, 5, 1), (float4)(-1.9f, 0.6f, 4.4f, 0.6f),
                           (float4)(1.5f, 0.45f, 3.6f, 0.45f)};
constant float3 PAINTS[] = {(float3)(0.9f, 0.25f, 0.1f), (float3)(0.1f, 0.5f, 0.9f),
                            (float3)(0.95f, 0.8f, 0.2f)};

// The nearest ball that a ray meets within `*reach`, or -1.
int nearest_ball(float3 from, float3 along, float *reach) {
    int nearest = -1;
    for (int i = 0; i < 3; i++) {
        float3 to_centre = BALLS[i].xyz - from;
        float middle = dot(to_centre, along);
        float square = BALLS[i].w * BALLS[i].w - dot(to_centre, to_centre) + middle * middle;
        if (square > 0 && middle > 0 && middle - sqrt(square) < *reach) {
            *reach = middle - sqrt(square);
            nearest = i;
        }
    }
    return nearest;
}

kernel void draw(global uchar4 *picture) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    float3 eye = (float3)(0, 1.4f, 0), sun = normalize((float3)(-1, 2, -1));
    float3 along = normalize((float3)(x - 0.5f * width, 0.3f * height - y, height));

    float3 sky = (float3)(0.75f, 0.85f, 1), colour = sky;
    float reach = along.y < 0 ? -eye.y / along.y : INFINITY;
    int ball = nearest_ball(eye, along, &reach);
    if (isfinite(reach)) {
        float3 point = eye + reach * along, normal = (float3)(0, 1, 0);
        float3 paint = (int)(floor(point.x) + floor(point.z)) & 1 ? 0.9f : 0.3f;
        if (ball >= 0) {
            normal = normalize(point - BALLS[ball].xyz);
            paint = PAINTS[ball];
        }
        float far = INFINITY;
        float light = nearest_ball(point, sun, &far) < 0 ? max(dot(normal, sun), 0.0f) : 0;
        colour = mix(paint * (0.3f + 0.7f * light), sky, smoothstep(6, 25, reach));
    }
    picture[y * width + x] = convert_uchar4_sat_rte(255 * (float4)(colour, 1));
}
