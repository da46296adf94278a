// RUN: compile
void counted(int n) {
#pragma unroll 2 * 2
    for (int i = 0; i < n; i++)
        if (i & 1) continue;
}
// CHECK: cir.loop % attributes {loop_annotation = #llvm.loop_annotation<unroll = <count = 4 : i32>>}
// CHECK: cir.compare slt
// CHECK: cir.yield
// CHECK: cir.break
// CHECK: cir.scope
// CHECK: cir.binary add
// CHECK: cir.continue
void hinted(int n) {
    __attribute__((opencl_unroll_hint(1))) while (n--); // CHECK: disable = true
}
// -----
int once(int x) {
    do { if (x) break; x++; } while (0); // CHECK: cir.scope
    return x;                            // COUNT 0: cir.loop
}
// -----
// Jumps that enter nothing never look at which label is sought.
int retry(int x) {
again:
    if (x < 0) goto done;    // CHECK: cir.loop
    if (--x & 1) goto again; // CHECK: cir.continue
done:
    return x;                // COUNT 0: cir.compare ult
}
// -----
int nested_case(int x, int n) {
    switch (x) {
    case 0: do { n--;        // CHECK: cir.select
    case 1: x++;             // CHECK: cir.loop
            } while (n > 0); // CHECK: cir.compare ult
    }
    return ({ typeof(x) y = x; if (y) return 0; y + 1; });
}
// -----
int sign(int x) { return x < 0 ? -1 : x > 0; }
// OUTPUT: module attributes {kiln.address_bits = 64 : i32} {
// OUTPUT:   cir.func @sign(%0: i32) -> i32 {
// OUTPUT:     %1 = cir.alloca 4 align 4
// OUTPUT:     cir.store %1, %0 align 4 : i32
// OUTPUT:     %2 = cir.load %1 align 4 : i32
// OUTPUT:     %3 = cir.constant 0 : i32
// OUTPUT:     %4 = cir.compare slt %2, %3 : i32
// OUTPUT:     %5 = cir.if %4 -> i32 {
// OUTPUT:       %6 = cir.constant -1 : i32
// OUTPUT:       cir.yield %6
// OUTPUT:     } else {
// OUTPUT:       %7 = cir.load %1 align 4 : i32
// OUTPUT:       %8 = cir.constant 0 : i32
// OUTPUT:       %9 = cir.compare sgt %7, %8 : i32
// OUTPUT:       %10 = cir.cast zext %9 : i1 to i32
// OUTPUT:       cir.yield %10
// OUTPUT:     }
// OUTPUT:     cir.return %5
// OUTPUT:   }
// OUTPUT: }
