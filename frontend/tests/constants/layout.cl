// RUN: compare-assertions
#define IS(a, b) _Static_assert((a) == (b), #a)
#define AT(type, member) __builtin_offsetof(type, member)

IS(sizeof(float3), 16); IS(_Alignof(char3), 4); IS(sizeof(double16), 128); IS(vec_step(int3), 4);
IS(sizeof(bool), 1); IS(sizeof(size_t), sizeof(global void *)); IS(sizeof "ab" "c", 4); IS(sizeof(int[2][3]), 24);

typedef struct { char a; long b; short c; float3 d; char e[3]; } Mixed;
IS(AT(Mixed, b), 8); IS(AT(Mixed, d), 32); IS(AT(Mixed, e[2]), 50); IS(sizeof(Mixed), 64);

struct __attribute__((packed)) Packed { char a; int b; short c __attribute__((aligned(4))); };
IS(AT(struct Packed, b), 1); IS(AT(struct Packed, c), 8); IS(sizeof(struct Packed), 12);
typedef struct { char a; int b __attribute__((packed)); } __attribute__((aligned(32))) Aligned;
IS(AT(Aligned, b), 1); IS(sizeof(Aligned), 32);
typedef int Loose __attribute__((aligned(1)));
struct HoldsLoose { char a; Loose b; };
IS(sizeof(struct HoldsLoose), 5);

#pragma pack(push, 2)
struct Two { char a; long b; };
#pragma pack(pop)
struct Eight { char a; long b; };
IS(sizeof(struct Two), 10); IS(sizeof(struct Eight), 16);
#pragma pack(1)
#pragma pack(0)
struct Natural { char a; long b; };
IS(sizeof(struct Natural), 16);

struct Nested { char a; union { short b; struct { char c; int d; }; }; int rest[]; };
IS(AT(struct Nested, d), 8); IS(AT(struct Nested, rest), 12); IS(sizeof(struct Nested), 12);

enum Small { A = -1, B, C = B + 5, D };
enum Large { E = 1L << 40 };
enum __attribute__((packed)) Tiny { F = 200 };
IS(D, 6); IS(sizeof(enum Small), 4); IS(sizeof(enum Large), 8); IS(sizeof(enum Tiny), 1); IS(E >> 40, 1);

constant int designated[] = { 1, [7] = 2, 3, [2] = 4 };
constant Mixed elided[] = { 1, 2, 3, (float3)(4), 5, 6, 7, 8 };
constant char text[][3] = { "ab", { "c" }, 'd' };
IS(sizeof designated, 36); IS(sizeof elided, 128); IS(sizeof text, 9);
