// The distance from one place to each of many, which lie in an array of structs.
typedef struct {
    float latitude;
    float longitude;
} Place;

__kernel void nearest(__global Place *places, __global float *distances, const int count,
                      const float latitude, const float longitude)
{
    int i = get_global_id(0);
    if (i < count) {
        __global Place *place = places + i;
        float north = latitude - place->latitude;
        float east = longitude - place->longitude;
        distances[i] = sqrt(north * north + east * east);
    }
}
