// The assignment step of k-means: each point's nearest centre. Points are stored feature by feature.
__kernel void kmeans(__global const float *features, __global const float *centres,
                     __global int *membership, int points, int clusters, int dimensions)
{
    unsigned int point = get_global_id(0);
    if (point < points) {
        int nearest = 0;
        float least = FLT_MAX;
        for (int c = 0; c < clusters; c++) {
            float distance2 = 0;
            for (int d = 0; d < dimensions; d++) {
                float gap = features[d * points + point] - centres[c * dimensions + d];
                distance2 += gap * gap;
            }
            if (distance2 < least) {
                least = distance2;
                nearest = c;
            }
        }
        membership[point] = nearest;
    }
}
