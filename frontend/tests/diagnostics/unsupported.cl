// RUN: diagnose
// What Kiln lacks is an error only where a kernel reaches it, and hides the rest of its function.
void unused(void) { __asm__("nop"); }
void used(void) {
    asm volatile("nop"); // expected-error {{inline assembly is not supported}}
    vendor_type x = vendor_constant;
}
kernel void first(void) { used(); }
kernel void second(global int *p) { *p = amd_bfe(1, 2, 3); } // expected-error {{`amd_bfe`, which belongs to an extension, is not supported}}
