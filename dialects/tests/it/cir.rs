use kiln_dialects::{cir, parse};
use kiln_ir::{Builder, InsertPoint, Module, Span};

const EVERY_OP: &str = include_str!("every-cir-op.mlir");

#[test]
fn every_op_prints_as_it_was_written() {
    let module = parse("a.mlir", EVERY_OP).unwrap_or_else(|report| panic!("{report}"));
    assert_eq!(module.to_string(), EVERY_OP);
    for def in cir::DIALECT.ops {
        assert!(
            EVERY_OP.contains(def().name),
            "{} is not in the sample",
            def().name
        );
    }
}

#[test]
fn ops_imported_into_another_module_read_the_same() {
    let source = parse("a.mlir", EVERY_OP).unwrap();
    let mut copy = Module::default();
    copy.symbol("so that numbers differ");
    cir::set_address_bits(&mut copy, cir::address_bits(&source));
    let end = InsertPoint::End(copy.body());
    for op in source.ops(source.body()) {
        Builder::new(&mut copy, end, Span::UNKNOWN).import_op(&source, op);
    }
    assert_eq!(copy.to_string(), EVERY_OP);
}

#[test]
fn damaged_text_never_panics() {
    let mut refused = 0;
    for cut in 0..EVERY_OP.len() {
        let damaged = [&EVERY_OP[..cut], &EVERY_OP[cut + 1..]].concat();
        refused += usize::from(parse("a.mlir", &damaged).is_err());
    }
    assert!(refused > EVERY_OP.len() / 2);
}

#[test]
fn faults_in_a_function_are_named() {
    let faults = [
        ("%1 = cir.binary add %0, %9 : i32", "'%9' is not defined"),
        (
            "%1 = cir.binary add %0, %0 : i64",
            "a value of type i32 is used as i64",
        ),
        (
            "%1 = cir.binary add %0, %1 : i32",
            "'cir.binary' op operand #1 does not dominate this use",
        ),
        (
            "%1 = cir.binary fadd %0, %0 : i32",
            "'cir.binary' op has a kind that is not for this type",
        ),
        (
            "%1 = \"cir.binary\"(%0, %0) : (i32, i32) -> i32",
            "'cir.binary' op requires attribute 'kind'",
        ),
        (
            "%1 = cir.cast trunc %0 : i32 to i64",
            "'cir.cast' op cannot trunc i32 to i64",
        ),
        (
            "%1 = cir.negate %0 : i32",
            "'cir.negate' op 'input' must be a float or a vector of them, but is i32",
        ),
        (
            "%1 = cir.constant 256 : i8",
            "'256' is no constant of type i8",
        ),
        (
            "cir.scope %l { cir.continue %l }",
            "'cir.continue' op must name a loop",
        ),
        (
            "cir.scope %l { cir.break %l(%0) }",
            "'cir.break' op has (i32) for the results, where () is needed",
        ),
        (
            "cir.scope %l { }",
            "'cir.scope' op has a block that does not end in a terminator",
        ),
        (
            "cir.call @g()",
            "'cir.call' op refers to '@g', which is not defined",
        ),
        (
            "cir.call @f()",
            "'cir.call' op has () for the arguments, where (i32) is needed",
        ),
        ("cir.jump", "unknown op 'cir.jump'"),
    ];
    for (line, message) in faults {
        let report = parse(
            "a.mlir",
            &format!("cir.func @f(%0: i32) {{\n{line}\ncir.return }}"),
        )
        .unwrap_err();
        assert_eq!(report.diagnostics[0].message, message);
        assert!(report.to_string().contains("a.mlir:2:"), "{report}");
    }
}
