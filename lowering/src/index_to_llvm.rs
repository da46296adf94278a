//! The index dialect at one width: the rules, which [`to_llvm`](crate::to_llvm) follows too, and
//! a pass that applies them in place.

use kiln_abi::target::AddressBits;
use kiln_dialects::index::{self, Arithmetic, CmpAdaptor, ConstantAdaptor, Predicate};
use kiln_dialects::llvm::{self, BinaryKind, Build, IntPredicate};
use kiln_ir::builtin::ConversionCast;
use kiln_ir::def::Parts;
use kiln_ir::{Builder, Folded, Module, Op, OpState, Type, Value};
use rustc_hash::FxHashMap;

use crate::shared::{choose, same_cases};

/// Where the llvm ops go, and how those are made that the two users of the rules make differently.
pub(crate) trait Emitter<'m> {
    fn builder(&mut self) -> &mut Builder<'m>;
    fn integer(&mut self, value: i64, ty: Type) -> Value;
    /// `kind` is a quotient or a remainder.
    fn division(&mut self, kind: BinaryKind, lhs: Value, rhs: Value) -> Value;
}

/// What an index op comes to, given its lowered operands and result type; `None` for other ops.
/// Its attributes are never interned, so they read the same in any module.
pub(crate) fn lower<'m>(out: &mut impl Emitter<'m>, op: Parts, ty: Type) -> Option<Value> {
    use index::AnyAdaptor::*;
    let b = out.builder();
    Some(match index::AnyAdaptor::of(op) {
        CastS(cast) => b.resize(cast.input(b), ty, true),
        CastU(cast) => b.resize(cast.input(b), ty, false),
        Cmp(compare) => comparison(b, compare),
        SizeOf(_) => out.integer(ty.element_bits(0).into(), ty),
        Constant(constant) => number(out, constant, ty),
        BoolConstant(constant) => {
            let truth = constant.value(b);
            out.integer(truth.into(), ty)
        }
        _ => arithmetic(
            out,
            Arithmetic::of_def(op.def)?,
            op.operands[0],
            op.operands[1],
        ),
    })
}

fn number<'m>(out: &mut impl Emitter<'m>, op: ConstantAdaptor, ty: Type) -> Value {
    let value = op.value(out.builder());
    out.integer(value, ty)
}

fn comparison(b: &mut Builder, op: CmpAdaptor) -> Value {
    let (lhs, rhs) = (op.lhs(b), op.rhs(b));
    let predicate = same_cases!(op.pred(b), Predicate => IntPredicate:
        Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge);
    llvm::ICmp::build(b, lhs, rhs, predicate)
}

fn arithmetic<'m>(out: &mut impl Emitter<'m>, kind: Arithmetic, lhs: Value, rhs: Value) -> Value {
    use Arithmetic::*;
    let b = out.builder();
    match kind {
        Add => b.binary(BinaryKind::Add, lhs, rhs),
        Sub => b.binary(BinaryKind::Sub, lhs, rhs),
        Mul => b.binary(BinaryKind::Mul, lhs, rhs),
        Shl => b.binary(BinaryKind::Shl, lhs, rhs),
        ShrS => b.binary(BinaryKind::AShr, lhs, rhs),
        ShrU => b.binary(BinaryKind::LShr, lhs, rhs),
        And => b.binary(BinaryKind::And, lhs, rhs),
        Or => b.binary(BinaryKind::Or, lhs, rhs),
        Xor => b.binary(BinaryKind::Xor, lhs, rhs),
        MaxS => choose(b, IntPredicate::Sgt, lhs, rhs),
        MaxU => choose(b, IntPredicate::Ugt, lhs, rhs),
        MinS => choose(b, IntPredicate::Slt, lhs, rhs),
        MinU => choose(b, IntPredicate::Ult, lhs, rhs),
        DivS => out.division(BinaryKind::SDiv, lhs, rhs),
        DivU => out.division(BinaryKind::UDiv, lhs, rhs),
        RemS => out.division(BinaryKind::SRem, lhs, rhs),
        RemU => out.division(BinaryKind::URem, lhs, rhs),
        CeilDivS | CeilDivU | FloorDivS => rounded_quotient(out, kind, lhs, rhs),
    }
}

/// The truncated quotient, moved by one if it is inexact and truncating went the wrong way.
fn rounded_quotient<'m>(
    out: &mut impl Emitter<'m>,
    kind: Arithmetic,
    lhs: Value,
    rhs: Value,
) -> Value {
    let (division, sign_test, step) = match kind {
        Arithmetic::CeilDivU => (BinaryKind::UDiv, None, BinaryKind::Add),
        Arithmetic::CeilDivS => (BinaryKind::SDiv, Some(IntPredicate::Sge), BinaryKind::Add),
        _ => (BinaryKind::SDiv, Some(IntPredicate::Slt), BinaryKind::Sub),
    };
    let (ty, quotient) = (out.builder().ty(lhs), out.division(division, lhs, rhs));
    let sign_test = sign_test.map(|test| (test, out.integer(0, ty)));
    let b = out.builder();
    let product = b.binary(BinaryKind::Mul, quotient, rhs);
    let mut moves = llvm::ICmp::build(b, product, lhs, IntPredicate::Ne);
    if let Some((test, zero)) = sign_test {
        let sign = b.binary(BinaryKind::Xor, lhs, rhs);
        let went_wrong = llvm::ICmp::build(b, sign, zero, test);
        moves = b.binary(BinaryKind::And, moves, went_wrong);
    }
    let distance = b.resize(moves, ty, false);
    b.binary(step, quotient, distance)
}

/// In place, a division is as undefined as it was.
impl<'m> Emitter<'m> for Builder<'m> {
    fn builder(&mut self) -> &mut Builder<'m> {
        self
    }

    fn integer(&mut self, value: i64, ty: Type) -> Value {
        self.int(value, ty)
    }

    fn division(&mut self, kind: BinaryKind, lhs: Value, rhs: Value) -> Value {
        self.binary(kind, lhs, rhs)
    }
}

/// Replaces the index ops in `target`. Other ops keep their types, so a
/// `builtin.unrealized_conversion_cast` stands wherever an `index` passes to or from one.
pub fn convert_index_to_llvm(m: &mut Module, target: Op, bits: AddressBits) -> bool {
    let mut ops = m.nested_ops(target);
    ops.retain(|&op| std::ptr::eq(m.def(op).dialect, &index::DIALECT));
    let mut conversion = Conversion {
        integer: Type::int(bits.bits()),
        integers: FxHashMap::default(),
        casts: Vec::new(),
    };
    // As in MLIR, an op is folded if it can be as it stands, and one fold leads to no other.
    let folds: Vec<_> = ops.iter().map(|&op| Shortcut::of(m, op)).collect();
    for (&op, fold) in ops.iter().zip(folds) {
        conversion.convert(m, op, fold);
    }
    conversion.remove_needless_casts(m);
    !ops.is_empty()
}

/// What an op folds to, in terms that still hold once its operands are converted.
enum Shortcut {
    Operand(usize),
    Number(i64),
}

impl Shortcut {
    fn of(m: &Module, op: Op) -> Option<Shortcut> {
        match m.def(op).fold?(m, op)? {
            Folded::Constant(attr) => attr.as_int().map(Shortcut::Number),
            Folded::Value(value) => {
                let position = m.operands(op).iter().position(|&other| other == value);
                position.map(Shortcut::Operand)
            }
        }
    }
}

struct Conversion {
    integer: Type,
    /// The integer that stands for each `index`.
    integers: FxHashMap<Value, Value>,
    casts: Vec<ConversionCast>,
}

impl Conversion {
    fn convert(&mut self, m: &mut Module, op: Op, fold: Option<Shortcut>) {
        if let Some(Shortcut::Operand(position)) = fold {
            return m.replace_op(op, &[m.operands(op)[position]]);
        }
        let mut state = OpState::like(m, op);
        for operand in &mut state.operands {
            *operand = self.lowered(m, *operand, op);
        }
        let is_index = state.result_types[0] == Type::INDEX;
        let ty = if is_index {
            self.integer
        } else {
            state.result_types[0]
        };
        let b = &mut Builder::before(m, op);
        let mut value = match fold {
            Some(Shortcut::Number(number)) => b.int(number, ty),
            _ => lower(b, state.parts(), ty).expect("every index op has a rule"),
        };
        if is_index {
            let integer = value;
            value = self.cast(b, integer, Type::INDEX);
            self.integers.insert(value, integer);
        }
        m.replace_op(op, &[value]);
    }

    fn lowered(&mut self, m: &mut Module, value: Value, user: Op) -> Value {
        if m.ty(value) != Type::INDEX {
            return value;
        }
        if let Some(&known) = self.integers.get(&value) {
            return known;
        }
        let (point, location) = (m.after_definition(value), m.span(user));
        let integer = self.cast(&mut Builder::new(m, point, location), value, self.integer);
        self.integers.insert(value, integer);
        integer
    }

    fn cast(&mut self, b: &mut Builder, value: Value, ty: Type) -> Value {
        let result = ConversionCast::build(b, value, ty);
        self.casts.extend(b.defined_by::<ConversionCast>(result));
        result
    }

    /// A value that the text uses before it defines it is cast there and back.
    fn remove_needless_casts(self, m: &mut Module) {
        for &cast in &self.casts {
            if let Some(original) = cast.undone(m) {
                m.replace_all_uses(cast.result(m), original);
            }
        }
        let mut pending = self.casts;
        while let Some(cast) = pending.pop() {
            if !m.is_erased(cast.0) && m.is_dead(cast.0) {
                pending.extend(m.defined_by::<ConversionCast>(cast.input(m)));
                m.erase(cast.0);
            }
        }
    }
}
