use std::io::Write;
use std::process::{Command, Stdio};

use kiln_abi::target::{AddressBits, Target};
use kiln_dialects::llvm::{self, Build};
use kiln_dialects::parse;
use kiln_ir::{Builder, InsertPoint, Module, Span, Type};

const EVERY_OP: &str = include_str!("every-llvm-op.mlir");

fn read(text: &str) -> Module {
    parse("a.mlir", text).unwrap_or_else(|report| panic!("{report}"))
}

fn mlir_opt(args: &[&str], text: &str) -> String {
    let mut child = Command::new("mlir-opt-22")
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("mlir-opt-22 is installed");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "mlir-opt refuses:\n{text}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_op_prints_as_it_was_written() {
    assert_eq!(read(EVERY_OP).to_string(), EVERY_OP);
    for name in llvm::DIALECT.ops.iter().map(|def| def().name) {
        assert!(EVERY_OP.contains(name), "{name} is not in the sample");
    }
}

#[test]
fn text_from_mlir_means_the_same_after_a_round_trip() {
    let expected = mlir_opt(&[], EVERY_OP);
    for text in [&expected, &mlir_opt(&["--mlir-print-op-generic"], EVERY_OP)] {
        assert_eq!(mlir_opt(&[], &read(text).to_string()), expected);
    }
}

#[test]
fn the_builder_makes_what_mlir_accepts() {
    let mut module = Module::default();
    llvm::set_target(&mut module, Target::Spir(AddressBits::Bits32));
    assert_eq!(llvm::address_bits(&module), AddressBits::Bits32);
    let end = InsertPoint::End(module.body());
    let b = &mut Builder::new(&mut module, end, Span::UNKNOWN);
    let func = llvm::Func::declare(
        b,
        "f",
        &[Type::llvm_ptr(1), Type::I32],
        None,
        llvm::CallConv::SpirFunc,
    );
    func.set_memory_access(b, llvm::MemoryAccess::Read);
    assert_eq!(func.memory_access(b), llvm::MemoryAccess::Read);
    llvm::ParamAttrs::attach_all(
        b,
        func.0,
        &[llvm::ParamAttrs::aligned(8), Default::default()],
    );
    let (entry, again) = (func.add_entry_block(b), func.body(b));
    let again = b.append_block(again, &[]);
    let (pointer, number) = (b.args(entry)[0], b.args(entry)[1]);
    llvm::Br::build(&mut b.at_end(entry), &[], again);
    let b = &mut b.at_end(again);
    let lanes = b.splat(number, 4);
    let lanes = b.intrinsic("llvm.ctpop", &[lanes], Type::I32.vector(4));
    b.offset(pointer, lanes, Type::F32, llvm::NoWrap::INBOUNDS);
    let old = b.compare_exchange(pointer, number, number);
    let byte = b.resize(old, Type::I8, false);
    b.memset(pointer, byte, number, 4);
    b.memcpy(pointer, pointer, number, 4);
    b.call(func, &[pointer, old]);
    let latch = llvm::Br::build(b, &[], again).0;
    use llvm::Unroll::{Count, Disable, Enable, Full};
    for hint in [Disable, Enable, Full, Count(3)] {
        hint.attach(b, latch);
        assert_eq!(llvm::Unroll::of(b, latch), Some(hint));
    }
    kiln_ir::verify(&module).unwrap_or_else(|report| panic!("{report}"));
    assert!(mlir_opt(&[], &module.to_string()).contains("count = 3"));
}

#[test]
fn damaged_text_never_panics() {
    let mut refused = 0;
    for cut in (0..EVERY_OP.len()).step_by(11) {
        let damaged = [&EVERY_OP[..cut], &EVERY_OP[cut + 1..]].concat();
        refused += usize::from(parse("a.mlir", &damaged).is_err());
    }
    assert!(refused > EVERY_OP.len() / 22);
}

#[test]
fn faults_in_a_function_are_named() {
    let faults = [
        (
            "%2 = llvm.trunc %0 : i32 to i64",
            "cannot convert i32 to i64",
        ),
        (
            "%2 = llvm.bitcast %0 : i32 to !llvm.ptr",
            "cannot convert i32 to !llvm.ptr",
        ),
        ("%2 = llvm.fadd %0, %0 : i32", "'lhs' must be a float"),
        (
            "%2 = llvm.mlir.constant(1.0 : f32) : i32",
            "of its own type",
        ),
        (
            "%2 = llvm.mlir.zero : !llvm.array<2 x index>",
            "uses index, which is no llvm type",
        ),
        (
            "%2 = llvm.extractvalue %0[0] : i32",
            "this type has no such part",
        ),
        (
            "%2 = llvm.getelementptr %1[0, %0] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8)>",
            "goes into no element or field",
        ),
        (
            "%2 = llvm.load %1 {alignment = 3} : !llvm.ptr -> i32",
            "a power of two",
        ),
        (
            "%2 = llvm.atomicrmw fadd %1, %0 monotonic : !llvm.ptr, i32",
            "not for this type",
        ),
        ("llvm.fence monotonic", "at least 'acquire'"),
        (
            "llvm.call spir_funccc @f(%0, %1) : (i32, !llvm.ptr) -> ()",
            "the calling convention",
        ),
        ("llvm.call @f() : () -> ()", "has () for the arguments"),
        (
            "llvm.br ^next ^next(%2: i32):",
            "has () for the block's arguments",
        ),
        ("llvm.return %0 : i32 ^next:", "has (i32) for the result"),
        ("llvm.intr.memset", "must be written in quotes"),
    ];
    for (line, message) in faults {
        let text = format!("llvm.func @f(%0: i32, %1: !llvm.ptr) {{\n{line}\nllvm.return }}");
        let report = parse("a.mlir", &text).unwrap_err().to_string();
        assert!(
            report.contains(message) && report.contains("a.mlir:2:"),
            "{report}"
        );
    }
}
