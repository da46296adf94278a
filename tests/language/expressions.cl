// Each PUT has a slot of its own: the index of a mismatch, modulo 100, says which.
#define PUT(value) out[100 * i + __COUNTER__] = (value)
#define PUT4(value) PUT(digest(convert_uint4(value)))

uint digest(uint4 v) { return ((v.x * 31 + v.y) * 31 + v.z) * 31 + v.w; }
int bump(int *counter) { return ++*counter; }

kernel void k(global uint *out) {
    const int i = get_global_id(0);
    int n = i - 32, calls = 0;
    uint u = i * 0x9e3779b9u;
    char c = n * 7;
    uchar b = n * 7;
    long l = (long)n << 33 | i;
    float f = n * 0.75f;
    bool truth = i & 4;

    PUT(c + b); PUT(c >> 2); PUT(b >> 2); PUT(n / 5); PUT(n % 5); PUT(u / 5); PUT(n < u); PUT(l < u);
    PUT(u << n); PUT(n >> i); PUT(l >> n); PUT((ulong)l >> 40); PUT(-b); PUT(~b); PUT(!f); PUT((int)f);
    PUT(as_uint((float)u)); PUT(as_uint((float)l)); PUT((ushort)(f * f)); PUT((int)(f * 4.0 - 1)); PUT((bool)f);
    PUT((int)(2 - f * f)); PUT(sizeof(c + b) - i); PUT((get_global_id(0) - 40) / 3 >> 20); PUT(truth + truth);
    PUT(c++); PUT(--b); PUT(c *= 3); PUT(b /= -1); PUT(c *= 0.01f * i); PUT(b <<= 9 - i % 9); PUT(truth++); PUT(truth -= i % 2);
    PUT(n > 0 && bump(&calls)); PUT(n % 2 || bump(&calls)); PUT(n % 3 ? bump(&calls) : c); PUT(calls += bump(&calls));
    PUT((calls++, calls)); PUT(({ int t = n * n; t > 99 ? t : -t; })); PUT(!(n < 3) + !!u); PUT(n < 0 ? -1 : n ? 1u : 0L);

    int4 v = (int4)(n, (int2)(i, 3), c);
    float4 w = (float4)(f, 1, -f, 0);
    uchar4 bytes = as_uchar4(u);
    PUT4(v.wzyx * 2 + v.s0011); PUT4(v < 4); PUT4(!v); PUT4(v && v.yzwx); PUT4(w >= 0 || w < -9); PUT4(-v >> v.yyzz);
    PUT4(bytes + (uchar)200); PUT4(bytes >> i); PUT4(~bytes); PUT4(v ? v.zzzz : 9); PUT4(v > 0 ? 1 : 2); PUT4((int4)truth);
    PUT4(convert_int4(w * w + 1)); PUT4((int4)(v.odd, v.lo)); PUT4(v++); PUT4(v %= 7); PUT(v[i % 4]); PUT(as_uint(bytes.wzyx));
    v.zx = v.xz + 1; PUT4(v);
    v.hi.y += 5; v[i % 4] = 8; PUT4(v);
    int3 three = v.xyz;
    three.hi = (int2)(n, 77); PUT4((int4)(three, as_int4(three).z)); PUT(as_int3(w).z); PUT(as_long(v.xy) >> 20);
    short8 eight = (short8)(convert_short4(v), (short4)(n)); PUT4(eight.even + eight.s7531); PUT4(as_int4(eight));
}
