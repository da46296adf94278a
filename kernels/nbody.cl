// One step of all-pairs gravity. A body's w is its mass; bodies pass through local memory in tiles.
static float3 attraction(float4 self, float4 other, float softening)
{
    float3 r = other.xyz - self.xyz;
    float inverse = rsqrt(r.x * r.x + r.y * r.y + r.z * r.z + softening);
    return r * (other.w * inverse * inverse * inverse);
}

__kernel void nbody(__global const float4 *position, __global const float4 *velocity,
                    __global float4 *new_position, __global float4 *new_velocity,
                    __local float4 *tile, int n, float dt, float softening)
{
    const int gid = get_global_id(0);
    const int lid = get_local_id(0);
    const int tile_size = get_local_size(0);

    float4 self = position[min(gid, n - 1)];
    float3 acceleration = (float3)(0.0f, 0.0f, 0.0f);

    for (int first = 0; first < n; first += tile_size) {
        // A body without mass fills the last tile.
        tile[lid] = first + lid < n ? position[first + lid] : (float4)(0.0f);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < tile_size; j++)
            acceleration += attraction(self, tile[j], softening);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (gid < n) {
        float4 v = velocity[gid];
        v.xyz += acceleration * dt;
        self.xyz += v.xyz * dt;
        new_velocity[gid] = v;
        new_position[gid] = self;
    }
}
