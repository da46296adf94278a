typedef struct { int add; float scale; } Settings;

constant int WEIGHTS[4] = {1, 2, 3, 4};

int weigh(int value, size_t place) { return value * WEIGHTS[place % 4]; }

kernel void sums(global int *out, global const int *in, Settings settings, int rounds) {
    local int shared[4];
    size_t id = get_local_id(0);
    shared[id] = weigh(in[get_global_id(0)], id);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id > 0) return;
    int sum = settings.add;
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < 4; i++) sum += shared[i];
    float2 both = sqrt((float2)(sum * sum, 16.0f)) * settings.scale;
    atomic_add(&out[get_group_id(0)], (int)(both.x + both.y + 0.5f));
}
