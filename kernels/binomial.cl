// Prices European calls on a binomial tree. A group walks one option's tree back from its leaves.
#ifndef STEPS
#define STEPS 255
#endif

kernel void binomial(global const float *spot, global const float *strike, global const float *years,
                     global float *price, int options, float rate, float volatility)
{
    local float level[2][STEPS + 1];
    const int lid = get_local_id(0), threads = get_local_size(0);

    for (int option = get_group_id(0); option < options; option += get_num_groups(0)) {
        const float dt = years[option] / STEPS;
        const float jump = volatility * sqrt(dt);
        const float up = exp(jump), down = 1.0f / up, growth = exp(rate * dt);
        const float p = (growth - down) / (up - down);
        const float up_weight = p / growth, down_weight = (1.0f - p) / growth;

        for (int i = lid; i <= STEPS; i += threads)
            level[0][i] = fmax(spot[option] * exp(jump * (2 * i - STEPS)) - strike[option], 0.0f);
        barrier(CLK_LOCAL_MEM_FENCE);

        int from = 0;
        for (int nodes = STEPS; nodes > 0; nodes--) {
            for (int i = lid; i < nodes; i += threads)
                level[1 - from][i] = up_weight * level[from][i + 1] + down_weight * level[from][i];
            from = 1 - from;
            barrier(CLK_LOCAL_MEM_FENCE);
        }

        if (lid == 0)
            price[option] = level[from][0];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
