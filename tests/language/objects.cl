// Each PUT has a slot of its own: the index of a mismatch, modulo 100, says which.
#define PUT(value) out[100 * i + __COUNTER__] = (value)
#define EIGHT(n) n, n + 3, n * 2, n - 1, n ^ 5, n | 8, -n, n * n

typedef struct { int a; short b[3]; } Inner;
typedef struct { char tag; Inner inner[2]; union { uint word; uchar bytes[4]; }; int2 pair; } Outer;
struct __attribute__((packed)) Packed { char a; int b[2]; };
enum Mode { OFF = -1, LOW, HIGH = 7 };

constant Outer table[] = {
    { 1, 2, 3, 4, 5, { 6, { 7 } }, 0x01020304, (int2)(8, 9) },
    [2] = { .inner[1].b[1] = 10, 11, .bytes = { 1, [2] = 3 }, .tag = 'x', { { 12 } } },
};
constant short *constant inside = &table[0].inner[0].b[1];
constant char *constant words[] = { "one", "three" + 2 };
constant float4 halves = (float4)((float2)(1, 2), 3, 4) / 2;

Inner shifted(Inner inner, int by) { inner.a += by; inner.b[by & 1]++; return inner; }
uint digest(Outer o) {
    uint sum = o.tag + o.word * 3 + o.pair.x * 5 + o.pair.y * 7;
    for (Inner *p = o.inner; p != o.inner + 2; p++)
        sum = sum * 31 + p->a + p->b[0] * 3 + p->b[1] * 5 + 2[p->b] * 7;
    return sum;
}

kernel void k(global uint *out) {
    local int4 shared[4];
    int i = get_global_id(0), lane = get_local_id(0);

    PUT(digest(table[i % 3])); PUT(inside[i % 3 - 1]); PUT(words[i & 1][i % 3]); PUT(halves[i % 4] * 2);
    Inner x = { i, { 1, i } }, y = shifted(x, i);
    Outer o = { .inner = { y, x }, .inner[0] = { 5 }, .word = i * 0x01010101, { i, 2 } };
    PUT(x.a); PUT(y.b[1]); PUT(digest(o)); PUT(o.bytes[i % 4]); PUT(shifted(shifted(x, 1), 2).b[i & 1]);
    PUT((i & 2 ? x : table[0].inner[1]).a); PUT((x = y = o.inner[i & 1]).a); PUT(x.b[1]);
    x = (Inner){ x.b[1], { x.a } }; PUT(x.a * 100 + x.b[0] + x.b[1]);
    PUT(((int[]){ 4, i, 6 })[i % 3]); PUT(({ Inner t = x; t.a++; t; }).a);

    int many[] = { EIGHT(1), EIGHT(2), EIGHT(3), EIGHT(4), EIGHT(5) }, *p = many + i % 30;
    char text[8] = "abc";
    many[3] = i;
    PUT(*p++); PUT(*--p + many[3]); PUT(p - many); PUT(many - p); PUT(*(p += 4u)); PUT(*(p - 3u)); PUT(p > many + 20); PUT(text[i % 8]);
    int grid[3][4] = { 1, 2, 3, 4, { i }, 6 }, (*row)[4] = grid;
    PUT(row[i % 3][i % 2]); PUT((char *)(row + 1) - (char *)row); PUT(!(i & 1 ? p : 0));
    struct Packed packed[2] = { { 1, { i, 3 } }, { 4, { 5, -i } } };
    PUT(packed[i & 1].b[i / 2 & 1]); PUT((enum Mode)(i % 3 - 1) < LOW);

    // Four work-items write the lanes of one vector.
    switch (lane % 4) {
    case 0: shared[lane / 4].x = i; break;
    case 1: shared[lane / 4].y = i; break;
    default: shared[lane / 4].w = i; break;
    case 2: shared[lane / 4].z = i;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    PUT(shared[3 - lane / 4].wzyx[lane % 4]);
}
