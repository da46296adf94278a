// Fourier transforms of many short complex signals: radix-2 Stockham passes in local memory.
#ifndef POINTS
#define POINTS 256 // a power of two
#endif

typedef float2 complex_t;

static complex_t multiply(complex_t a, complex_t b)
{
    return (complex_t)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

kernel __attribute__((reqd_work_group_size(POINTS / 2, 1, 1)))
void fft(global const float2 *signals, global float2 *spectra)
{
    local complex_t ping[POINTS], pong[POINTS];
    local complex_t *from = ping, *to = pong;

    const int t = get_local_id(0);
    const size_t first = 2 * (get_global_id(0) - t);
    from[t] = signals[first + t];
    from[t + POINTS / 2] = signals[first + t + POINTS / 2];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int span = 1; span < POINTS; span *= 2) {
        int k = t & (span - 1);
        float angle = -M_PI_F * k / span;
        complex_t even = from[t];
        complex_t odd = multiply(from[t + POINTS / 2], (complex_t)(cos(angle), sin(angle)));
        to[2 * t - k] = even + odd;
        to[2 * t - k + span] = even - odd;
        barrier(CLK_LOCAL_MEM_FENCE);

        local complex_t *done = to;
        to = from;
        from = done;
    }

    spectra[first + t] = from[t];
    spectra[first + t + POINTS / 2] = from[t + POINTS / 2];
}
