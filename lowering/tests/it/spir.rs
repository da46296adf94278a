use kiln_abi::target::{AddressBits, Target};

use crate::{llvm_ir, lower};

const KERNEL: &str = r#"
cir.global @tile : !cir.ptr<local>, 64 align 4
cir.func @k(%out: !cir.ptr<global>, %s: !cir.ptr<private>, %image: !cir.handle<image2d_wo_t>) attributes {
  kiln.kernel_args = {
    name = ["out", "s", "image"], addr_space = array<i32: 1, 0, 1>,
    access_qual = ["none", "none", "write_only"], type_qual = ["restrict", "", ""],
    type = ["float*", "struct S", "image2d_t"], base_type = ["float*", "struct S", "image2d_t"],
    size = array<i64: 4, 32, 0>, align = array<i64: 4, 16, 0>}} {
  %zero = cir.constant 0 : i32
  %id = cir.work_item global_id %zero
  %dims = cir.work_item work_dim %zero
  %rows = cir.alloca 48 align 4
  %row = cir.offset %rows[%id * 12] : !cir.ptr<private>
  %eight = cir.constant 8 : index
  %last = cir.offset %row[%eight * 1] : !cir.ptr<private>
  %x = cir.load %last align 4 : f32
  %y = cir.builtin "sin"(%x) : f32
  %tile = cir.address_of @tile : !cir.ptr<local>
  %slot = cir.offset %tile[%dims * 4] : !cir.ptr<local>
  cir.store %slot, %y align 4 : f32
  cir.barrier %zero
  cir.fence read %zero
  cir.copy %out, %s, 32 align 4
  cir.return
}
cir.func @caller(%0: !cir.ptr<global>, %1: !cir.ptr<private>, %2: !cir.handle<image2d_wo_t>) {
  cir.call @k(%0, %1, %2)
  cir.return
}"#;

#[test]
fn a_kernel_looks_as_clang_would_make_it() {
    for (width, index) in [(AddressBits::Bits32, "i32"), (AddressBits::Bits64, "i64")] {
        let ir = llvm_ir(
            &format!("spir-{index}"),
            &lower(KERNEL, Target::Spir(width)),
        );
        for part in [
            "define spir_kernel void @k(ptr addrspace(1) noalias align 4 %0, \
             ptr byval({ [2 x <2 x i64>] }) align 16 %1, \
             target(\"spirv.Image\", void, 1, 0, 0, 0, 0, 0, 1) %2)",
            "@tile = internal addrspace(3) global [16 x float] undef, align 4",
            "alloca [12 x float]",
            "getelementptr inbounds [3 x float], ptr",
            "getelementptr inbounds float, ptr %",
            &format!("call spir_func {index} @_Z13get_global_idj(i32 0)"),
            "call spir_func i32 @_Z12get_work_dimv()",
            "call spir_func float @_Z3sinf(",
            "call spir_func void @_Z7barrierj(i32 0) #",
            "call spir_func void @_Z14read_mem_fencej(i32 0)",
            "call spir_func void @k.called(",
        ] {
            assert!(ir.contains(part), "{part}\n{ir}");
        }
    }
}
