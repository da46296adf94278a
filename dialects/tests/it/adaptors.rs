//! Ops seen through adaptors, with other operands or with no op at all.

use kiln_dialects::index::{Cmp, CmpAdaptor, Predicate};
use kiln_dialects::llvm::CondBrAdaptor;
use kiln_dialects::parse;
use kiln_ir::def::{EnumAttr, SEGMENT_SIZES};
use kiln_ir::{Attr, AttrData, Module, Name, OpHandle, Type, Value};

fn values(m: &mut Module, count: usize) -> Vec<Value> {
    let block = m.create_block(&vec![Type::I64; count]);
    m.args(block).to_vec()
}

#[test]
fn an_op_is_read_through_replaced_operands() {
    let text = "func.func @f(%a: index) {\n%b = index.cmp ult(%a, %a)\nreturn\n}";
    let mut m = parse("a.mlir", text).unwrap();
    let lowered = values(&mut m, 2);
    let op: Cmp = m
        .nested_ops(m.root())
        .into_iter()
        .find_map(|op| m.cast(op))
        .unwrap();
    let view = op.with_operands(&m, &lowered);
    assert_eq!(view.verify(&m), Ok(()));
    assert_eq!(
        (view.lhs(&m), view.rhs(&m), view.pred(&m)),
        (lowered[0], lowered[1], Predicate::Ult)
    );
}

#[test]
fn attributes_are_verified_with_no_op() {
    let mut m = Module::default();
    let operands = values(&mut m, 2);
    let [early, late] = ["a", "z"].map(|name| (Name(name), Attr::Unit));
    let pred = (Name::intern("pred"), Predicate::Sge.to_attr());
    let problem = |operands, attrs: &[_]| CmpAdaptor::new(operands, attrs).verify(&m).err();
    assert_eq!(problem(&operands, &[early, pred, late]), None);
    assert_eq!(
        CmpAdaptor::new(&operands, &[early, pred, late]).pred(&m),
        Predicate::Sge
    );
    assert_eq!(
        problem(&[], &[early, late]).unwrap(),
        "requires attribute 'pred'"
    );
    let wrong = [(pred.0, Attr::Unit)];
    assert_eq!(
        problem(&[], &wrong).unwrap(),
        "expects 2 operands, but has 0"
    );
    assert!(
        problem(&operands, &wrong)
            .unwrap()
            .starts_with("attribute 'pred' must be")
    );
}

#[test]
fn segment_sizes_split_the_operands() {
    let mut m = Module::default();
    let operands = values(&mut m, 4);
    let [right, wrong] = [vec![1, 2, 1], vec![1, 1, 1]].map(|sizes| {
        [(
            SEGMENT_SIZES,
            m.intern_attr(AttrData::DenseArray(Type::I32, sizes)),
        )]
    });
    let view = CondBrAdaptor::new(&operands, &right);
    assert_eq!(view.verify(&m), Ok(()));
    assert_eq!(
        (view.true_args(&m), view.false_args(&m)),
        (&operands[1..3], &operands[3..])
    );
    let problem = |attrs| CondBrAdaptor::new(&operands, attrs).verify(&m).unwrap_err();
    assert_eq!(problem(&[]), "requires attribute 'operandSegmentSizes'");
    assert_eq!(
        problem(&wrong),
        "has 4 operands, which 'operandSegmentSizes' does not match"
    );
}
