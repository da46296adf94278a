// RUN: compile
int add(int a, int b) { return a + b; }                 // CHECK: cir.binary add %, %[nsw] : i32
uint wraps(uint a) { return a * a; }                    // CHECK: cir.binary mul %, % : i32
int4 lanes_wrap(int4 a) { return a - a; }               // CHECK: cir.binary sub %, % : vector<4xi32>
size_t stays_index(size_t a) { return a * 2 + 1ul; }    // CHECK: cir.binary mul %, % : index
                                                        // CHECK: cir.binary add %, % : index
long masked(long a, int b) { return a >> b; }           // CHECK: cir.constant 63 : i64
                                                        // CHECK: cir.binary ashr
uchar2 narrow(uchar2 a, int b) { return a >> b; }       // CHECK: cir.constant 7 : i8
                                                        // CHECK: cir.binary lshr
int4 less(float4 a) { return a < 1; }                   // CHECK: cir.cast sext % : vector<4xi1> to vector<4xi32>
int differs(float a) { return a != a; }                 // CHECK: cir.compare une
                                                        // CHECK: cir.cast zext % : i1 to i32
float4 pick(int4 m, float4 a) { return m ? a : 0; }     // CHECK: cir.compare slt
                                                        // CHECK: cir.select
int3 bits(float4 a) { return as_int3(a); }              // CHECK: cir.cast bitcast
                                                        // CHECK: cir.shuffle %, %, [0, 1, 2]
// -----
float fused(float a, float b) { return b - a * a; }     // CHECK: cir.negate
                                                        // CHECK: cir.builtin "mad"
float apart(float a) {
#pragma OPENCL FP_CONTRACT OFF
    return a * a + a;                                   // CHECK: cir.binary fmul
}                                                       // CHECK: cir.binary fadd
void again(float *a, float b) { *a += b * b; }          // CHECK: cir.builtin "mad"
// -----
// RUN: compile -cl-fast-relaxed-math -cl-single-precision-constant
#ifdef __FAST_RELAXED_MATH__
float relaxed(float a) { return a / 3.0; }              // CHECK: cir.binary fdiv %, %[nnan, ninf
#endif                                                  // COUNT 0: f64
// -----
// RUN: compile -m32
long widen(size_t a, long b) { return a + b; }          // CHECK: cir.cast zext % : index to i64
// -----
// RUN: compile
kernel void builtins(global uint *p, local float *q) {
    size_t i = get_local_id(1);                         // CHECK: cir.work_item local_id
    atomic_min(p, 1);                                   // CHECK: cir.atomic umin
    atomic_cmpxchg(p, 1, get_work_dim());               // CHECK: cir.compare_exchange
    barrier(CLK_LOCAL_MEM_FENCE);                       // CHECK: cir.barrier
    vstore3(convert_float3(vload3(i, p)), i, q);        // CHECK: align 4 : vector<3xi32>
                                                        // CHECK: cir.cast uitofp
    *p = max(*p, 2u) + convert_uchar_sat(*q);           // CHECK: cir.builtin unsigned "max"
                                                        // CHECK: cir.builtin "convert_uchar_sat"
    event_t e = async_work_group_copy(q, (global float *)p, 4, 0);
    wait_group_events(1, &e);                           // CHECK: cir.builtin "wait_group_events"
}
