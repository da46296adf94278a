// Prices of European calls and puts by the Black-Scholes formula.
#define INV_SQRT_2PI 0.3989422804f

// The normal distribution function, by Abramowitz and Stegun's formula 26.2.17.
float normal_cdf(float d)
{
    const float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
    const float series =
        k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    const float tail = INV_SQRT_2PI * exp(-0.5f * d * d) * series;
    return d > 0 ? 1.0f - tail : tail;
}

__kernel void black_scholes(__global float *call, __global float *put,
                            __global const float *spot, __global const float *strike,
                            __global const float *years, float rate, float volatility, unsigned int n)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;

    float S = spot[i], X = strike[i], T = years[i];
    float spread = volatility * sqrt(T);
    float d1 = (log(S / X) + (rate + 0.5f * volatility * volatility) * T) / spread;
    float n1 = normal_cdf(d1);
    float n2 = normal_cdf(d1 - spread);
    float discounted = X * exp(-rate * T);

    call[i] = S * n1 - discounted * n2;
    put[i] = discounted * (1.0f - n2) - S * (1.0f - n1);
}
