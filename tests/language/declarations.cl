// Declarations, pragmas and initialisers that only clang's leniency allows, or that it reads its way.
#define PUT(x) (out[n++] = (x))

typedef int Unary(int);
typedef Unary Another;
static Another twice, thrice;
static int twice(int x) { return 2 * x; }
static int thrice(int x) { return 3 * x; }

__attribute__((overloadable)) int kind(float x) { return 1; }
int kind(int x) { return 2; }
__attribute__((overloadable)) int kind(void) { return 3; }

#pragma pack(push, outer, 2)
#pragma pack(push, 1)
struct One { char c; long l; };
#pragma pack(pop, missing)
#pragma pack(3)
struct StillOne { char c; long l; };
#pragma pack(pop, outer)
struct Natural { char c; long l; };
#pragma pack(push)
#pragma pack(pop, 4)
#pragma pack(pop)
struct Four { char c; long l; };
#pragma pack()
#pragma options align=packed
struct Packed { char c; long l; };
#pragma options align=reset

enum { LOW = 1, HIGH = 0x80000000 };
enum Byte : uchar { NARROW = 1 };

typedef struct { int length; char letters[]; } Text;
constant Text word = {4, "word"}, spelled = {2, 'o', 'k'}, empty = {0, {}};
constant int pair[2] = {1, 2, 3}, single = {4, 5};
constant int facts[] = {pair[0] && pair[1], &pair[1] > pair, !pair, pair == &single};
constant int *constant chosen = pair[0] ? pair + 1 : pair;

int4 same(int4 v) { return v; }

void run(global ulong *out, int item) {
    out += item * SLOTS;
    int n = 0;
    PUT(twice(item) + 100 * thrice(item)), PUT(kind(1.5f) + 10 * kind(item) + 100 * kind());
    PUT(sizeof(struct One)), PUT(sizeof(struct StillOne)), PUT(sizeof(struct Natural));
    PUT(sizeof(struct Four)), PUT(sizeof(struct Packed));
    PUT(LOW - 2 < 0), PUT(sizeof NARROW);
    PUT(word.letters[item] + sizeof word), PUT(spelled.letters[item & 1] + empty.length);
    PUT(single), PUT(facts[item]), PUT(*chosen);

    bool truth = item & 1;
    int4 v = 5;
    float4 f = truth;
    PUT(((int4)truth).x), PUT(((int4)(truth)).y), PUT(((int4)(truth, truth, 0, 0)).x), PUT(same(truth).z);
    PUT((v * truth).x), PUT((v << truth).x), PUT((v - 4 == truth).x), PUT((-v ? truth : v).x), PUT((v += truth).x);
    PUT(as_uint(f.x)), PUT(as_uint(((float4)2 * truth).x));
}
