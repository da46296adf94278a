// RUN: compile
typedef struct { char tag; short steps[2]; constant char *name; } Row;
constant Row rows[] = { { 1, 2, 3 }, [1].name = "ab" + 1 };
// CHECK: cir.global @rows : !cir.ptr<constant>, 32 align 8 = "\01\00\02\00\03" {relocations = [[24 : i64, @literal.
constant uchar4 mixed = (uchar4)((uchar2)(1, 2).yx, 3, 4) * (uchar)2;
// CHECK: cir.global @mixed : !cir.ptr<constant>, 4 align 4 = "\04\02\06\08"
constant int unused = 1; // COUNT 0: @unused
int uncalled(void) { return 1; } // COUNT 0: @uncalled
kernel void first(global int *p) {
    local int tile[8] __attribute__((aligned(64))); // CHECK: cir.global @tile : !cir.ptr<local>, 32 align 64
    *p = rows[*p].tag + mixed.x + tile[0];
}
kernel void second(global int *p) {
    local char tile[2]; // CHECK: cir.global @tile.
    first(p + tile[0]); // CHECK: cir.call @first
}
// -----
struct __attribute__((packed)) Packed { char a; float4 b[2]; };
float4 unaligned(global struct Packed *p, int i) { return p->b[i]; } // CHECK: align 1 : vector<4xf32>
int polled(volatile global int *p) { return *p; }                    // CHECK: cir.load volatile
// Only the lane is written, since another work-item may own the others.
void one_lane(global float4 *p) { p->y = 1; }                        // CHECK: cir.store %, % align 4 : f32
void own_lane(float4 v) { v.hi.x = 1; }                              // CHECK: cir.insert
// -----
typedef struct { int a, b; } Pair;
Pair swapped(Pair p) { return (Pair){ p.b, p.a }; } // CHECK: @swapped(%: !cir.ptr<private>, %: !cir.ptr<private>) {
int use(global Pair *p) {
    int partly[4] = { 1 };                          // CHECK: cir.fill %, 16 align 4
    return swapped(*p).a + partly[1];               // CHECK: cir.copy %, %, 8 align 4
}                                                   // CHECK: cir.call @swapped(%, %)
// -----
// RUN: compile -cl-std=CL2.0
int counter = 2;                                    // CHECK: cir.global @counter : !cir.ptr<global>
int get(int *p) { return *p; }                      // CHECK: @get(%: !cir.ptr<generic>)
int use(void) { return get(&counter); }             // CHECK: cir.cast addrspace
// -----
// RUN: compile
__attribute__((overloadable)) int which(int a) { return 1; }
__attribute__((overloadable)) int which(float a) { return 2; } // CHECK: cir.func @which.1(%: f32)
int use(short a) { return which(1.f) + which(a); }             // CHECK: cir.call @which.1(
                                                               // CHECK: cir.call @which(
// -----
// The byte and the size are converted as any arguments are.
void filled(global int *p) { __builtin_memset(p, 65.0f, 3.0f); } // CHECK: "AAA"
