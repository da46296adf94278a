// `long long`, which clang gives 128 bits.
typedef long long wide;
typedef unsigned long long uwide;
#define PUT(x) (out[n++] = (x))
#define BOTH(x) (t = (x), PUT(t), PUT(t >> 64))

typedef struct { char tag; wide value; } Tagged;
constant Tagged tagged[] = {{1, -1}, {2, 1LL << 100}, {3, 36893488147419103231}, {4}};
constant uwide divisors[] = {3, 0xffffffffffffffc5, (uwide)5 << 64 | 1, ~0ULL - 1};
enum Huge { SMALL = 1, HUGE = 1LL << 70 };

#if (1 << 64) < 2 || 0xffffffffffffffff + 1 == 0 || -1 > 0xffffffffffffffff
#error the preprocessor has too few bits
#endif

uwide modular_product(ulong a, ulong b, ulong modulus) { return (uwide)a * b % modulus; }

int classify(wide value) {
    switch (value) {
    case -1: return 1;
    case 1LL << 100: return 2;
    case 1LL << 64 ... 1LL << 66: return 3;
    default: return 4;
    }
}

void run(global ulong *out, int item) {
    out += item * SLOTS;
    int n = 0;
    ulong x = 0xfedcba9876543210 * (item + 1);
    uwide t, u = (uwide)x * ~x + item;
    wide s = item & 1 ? -(wide)(u >> 1) : (wide)(u >> 40);
    PUT(sizeof(wide) + 100 * _Alignof(wide) + 10000 * sizeof(Tagged) + 1000000 * sizeof(SMALL));
    PUT(sizeof 1LL + 100 * sizeof 9223372036854775808 + 10000 * sizeof 0x8000000000000000);
    BOTH(u), BOTH(tagged[item].value), PUT(classify(tagged[item].value));
    BOTH(u / divisors[item]), BOTH(u % divisors[3 - item]), BOTH(divisors[item] / u);
    BOTH(s / (wide)divisors[item]), BOTH(s % (wide)divisors[3 - item]);
    BOTH((long)x / -7LL), BOTH((long)x % 1000ULL), BOTH(modular_product(x, x + 1, x >> 3));
    BOTH(u << (item * 64 - item / 3)), BOTH(s >> (item * 43)), BOTH(u >> (item * 32));
    BOTH((wide)(0x1.8p100 * (item - 2))), BOTH((uwide)(0x1.fffffep62f * item));
    PUT(as_ulong((double)s)), PUT(as_uint((float)u)), PUT(as_uint((float)((uwide)0x1000001 << 70 | item)));
    PUT(!(u << 64)), PUT((bool)((uwide)item << 90)), BOTH(u++), BOTH(--s);
    PUT(as_ulong2(u).y), BOTH(__builtin_astype((uint4)(1, 2, 3, item), wide));
    PUT(out[(wide)item]), PUT((wide)(out + 3) - (wide)out);

    global wide *shared = (global wide *)(out + 200);
    shared[1] = s, shared[1] *= 1, shared[0] = ~shared[1];

    PUT(__builtin_clzll(u >> item * 30)), PUT(__builtin_ctzll(u << item * 30)), PUT(__builtin_popcountll(s));
    PUT(__builtin_ffsll(u << item * 30)), PUT(__builtin_clrsbll(s)), BOTH(__builtin_llabs(s));
    ulong word;
    PUT(__builtin_add_overflow(x, 1ULL << 63, &word)), PUT(word);
    PUT(__builtin_umulll_overflow(x, u >> (61 + item), &u)), BOTH(u);
    PUT(__builtin_ssubll_overflow(s, 1LL << 126, &s)), BOTH(s);
}
