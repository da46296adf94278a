//! What SPIR-V cannot say gets an error that names it and its place.

use kiln_abi::target::{AddressBits, Target, VectorIsa};
use kiln_dialects::llvm::set_target;
use kiln_ir::Verified;
use kiln_spirv_backend::{Options, translate};

use crate::support::{kernel, parse};

#[track_caller]
fn assert_refused(text: &str, line: u32, what: &str) {
    let module = parse(text, AddressBits::Bits64);
    let error = translate(&module, &Options::default())
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with(&format!("error: cannot make SPIR-V for {what}\n")),
        "{error}"
    );
    assert!(error.contains(&format!("test.mlir:{line}:")), "{error}");
}

#[test]
fn ops_and_types_that_spirv_lacks() {
    for (op, what) in [
        ("%r = llvm.zext %i : i32 to i65", "the type `i65`"),
        (
            "%r = llvm.load %p : !llvm.ptr<1> -> vector<5xf32>",
            "the type `vector<5xf32>`",
        ),
        ("%r = llvm.load %p : !llvm.ptr<1> -> i1", "`i1` in memory"),
        (
            "%r = llvm.alloca %i x f32 : (i32) -> !llvm.ptr",
            "`llvm.alloca` of a size that is not known",
        ),
        (
            "%r = llvm.atomicrmw nand %p, %i monotonic : !llvm.ptr<1>, i32",
            "`llvm.atomicrmw nand`",
        ),
        (
            "%r = llvm.addrspacecast %p : !llvm.ptr<1> to !llvm.ptr<3>",
            "a cast of a CrossWorkgroup pointer to a Workgroup one",
        ),
        (
            "%r = llvm.inttoptr %i : i32 to !llvm.ptr<9>",
            "address space 9",
        ),
        (
            r#"%r = llvm.call_intrinsic "llvm.fabs"(%i) : (i32) -> f32"#,
            "this call to the intrinsic `llvm.fabs`",
        ),
    ] {
        assert_refused(&kernel("%p: !llvm.ptr<1>, %i: i32", op), 2, what);
    }
}

#[test]
fn calls_that_lead_nowhere_or_back() {
    let call = |name| kernel("", &format!("llvm.call @{name}() : () -> ()"));
    assert_refused(
        &(call("f") + "llvm.func @f()"),
        2,
        "a call to `f`, which is not defined",
    );
    let recursive = "llvm.func @f() {\nllvm.call @f() : () -> ()\nllvm.return\n}";
    assert_refused(&(call("f") + recursive), 6, "`f`, which refers to itself");
    assert_refused(
        &(call("_Z3sinf") + "llvm.func @_Z3sinf()"),
        2,
        "a call to `float sin(float)` with other types",
    );
}

#[test]
fn a_module_for_the_host() {
    let mut module = parse(&kernel("", ""), AddressBits::Bits64).into_module();
    set_target(&mut module, Target::Host(VectorIsa::Sse2));
    let error = translate(&Verified::new(module).unwrap(), &Options::default()).unwrap_err();
    assert!(
        error.to_string().contains("whose target is `x86_64"),
        "{error}"
    );
}
