// The pay-off of an Asian call along one random price path a work-item.
typedef struct {
    ulong state;
} Random;

// A 64-bit linear congruential generator, of which only the top bits are good. Never gives 0.
float next_uniform(Random *random)
{
    random->state = random->state * 6364136223846793005UL + 1442695040888963407UL;
    return ((uint)(random->state >> 40) + 1) * 0x1p-24f;
}

// Box and Muller's transform.
float next_gaussian(Random *random)
{
    float radius = sqrt(-2.0f * log(next_uniform(random)));
    return radius * cos(2.0f * M_PI_F * next_uniform(random));
}

__kernel void monte_carlo(__global const uint *seeds, __global float *payoff, uint paths, uint steps,
                          float spot, float strike, float drift, float shock)
{
    const uint path = get_global_id(0);
    if (path >= paths)
        return;

    Random random = { ((ulong)seeds[path] << 32) | path };
    float price = spot, sum = 0.0f;
    for (uint step = 0; step < steps; step++) {
        price *= exp(drift + shock * next_gaussian(&random));
        sum += price;
    }
    payoff[path] = max(sum / steps - strike, 0.0f);
}
