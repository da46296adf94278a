//! Brings a kernel into one function of SSA values, with every access that could be a fault.

use kiln_dialects::cir::{
    AnyOp, Atomic, AtomicKind, Build, CopyBytes, Flags, Func, If, Load, Offset, Poison, Predicate,
    Yield,
};
use kiln_ir::{AddressSpace, Attr, Builder, InsertPoint, Module, Name, Op, Report, Type, Value};

use kiln_optimizer::inline_all;
use kiln_optimizer::promote;

const TRUSTED: Name = Name("kiln.trusted");
const UNSET: Name = Name("kiln.unset");
const PIN: Name = Name("kiln.pin");

/// Each round sees through one more level of pointers to variables. Any that is left is followed
/// at run time.
const MAX_ROUNDS: usize = 8;

/// Leaves unchecked the pointers that `function`, a body of a built-in, reads from memory or makes
/// from integers. Those that it is given are still checked. Its branches are not the user's.
pub fn trust_pointers_in(m: &mut Module, function: Func) {
    for op in m.nested_ops(function.0) {
        if matches!(
            AnyOp::of(m, op),
            AnyOp::Load(_) | AnyOp::Cast(_) | AnyOp::If(_)
        ) {
            m.set_attr(op, TRUSTED, Attr::Unit);
        }
    }
}

pub fn is_trusted(m: &Module, op: Op) -> bool {
    m.attr(op, TRUSTED).is_some()
}

/// Whether `op` stands for what a variable holds before it is set.
pub fn is_unset(m: &Module, op: Op) -> bool {
    m.attr(op, UNSET).is_some()
}

/// A check must not be reasoned away because the index that it looks at is undefined. Gives the ops
/// that now stand for poison.
fn replace_poison(m: &mut Module) -> Vec<Op> {
    let mut zeros = Vec::new();
    for op in m.nested_ops(m.root()) {
        if let Some(ty) = m
            .is::<Poison>(op)
            .then(|| m.ty(m.result(op)))
            .filter(|ty| !ty.is_compound())
        {
            let zero = Builder::before(m, op).zero(ty);
            m.replace_op(op, &[zero]);
            zeros.extend(m.defining_op(zero));
        }
    }
    zeros
}

/// Inlines all calls and promotes variables, but does nothing else that optimises.
pub fn flatten_for_checking(m: &mut Module, kernel: Func) -> Result<(), Report> {
    pin_copied_structs(m);
    // From here on, only variables give poison.
    replace_poison(m);
    inline_all(m, kernel, promote_sound_variables)?;
    promote_sound_variables(m, kernel);
    for zero in replace_poison(m) {
        m.set_attr(zero, UNSET, Attr::Unit);
    }
    for op in m.nested_ops(kernel.0) {
        match AnyOp::of(m, op) {
            AnyOp::Load(_) if m.attr(op, PIN).is_some() => m.erase(op),
            AnyOp::Binary(binary) if !binary.kind(m).is_float() => binary.set_flags(m, Flags::NONE),
            AnyOp::CompareExchange(_) => look_before_exchange(m, op),
            _ => {}
        }
    }
    Ok(())
}

/// A compare-and-exchange that fails is only a read, and races with no other read.
fn look_before_exchange(m: &mut Module, op: Op) {
    let (address, expected, old) = (m.operands(op)[0], m.operands(op)[1], m.result(op));
    let b = &mut Builder::before(m, op);
    let ty = b.ty(old);
    let nothing = b.int(0, ty);
    let seen = Atomic::build(b, address, nothing, AtomicKind::Or);
    let is_expected = b.compare(Predicate::Eq, seen, expected);
    let branch = If::create(b, is_expected, &[ty]);
    let (taken, not_taken, result) = (
        branch.then_block(b),
        branch.else_block(b),
        branch.results(b)[0],
    );
    b.set_attr(branch.0, TRUSTED, Attr::Unit);
    b.replace_all_uses(old, result);
    b.move_op(op, InsertPoint::End(taken));
    Yield::build(&mut b.at_end(taken), &[old]);
    Yield::build(&mut b.at_end(not_taken), &[seen]);
}

/// Promotion would turn a copy from shared memory into loads of its pieces, padding and all. A
/// volatile load keeps the variable at the other end in memory.
fn pin_copied_structs(m: &mut Module) {
    for op in m.nested_ops(m.root()) {
        let is_private = |&end: &Value| m.ty(end).address_space() == Some(AddressSpace::Private);
        if m.is::<CopyBytes>(op) && !m.operands(op).iter().all(is_private) {
            let b = &mut Builder::before(m, op);
            for end in b.operands(op).to_vec() {
                let byte = Load::build(b, end, None, 1, true, Type::I8);
                let pin = b.defining_op(byte).expect("it was just built");
                b.set_attr(pin, PIN, Attr::Unit);
            }
        }
    }
}

/// Promotion leaves a variable alone that is accessed out of bounds, or as volatile. So a
/// misaligned access is made volatile.
fn promote_sound_variables(m: &mut Module, function: Func) -> bool {
    let round = |m: &mut Module| {
        for op in m.nested_ops(function.0) {
            match AnyOp::of(m, op) {
                AnyOp::Load(load) if is_misaligned(m, load.address(m), load.align(m)) => {
                    load.set_volatile(m, true);
                }
                AnyOp::Store(store) if is_misaligned(m, store.address(m), store.align(m)) => {
                    store.set_volatile(m, true);
                }
                _ => {}
            }
        }
        promote(m, function)
    };
    (0..MAX_ROUNDS).take_while(|_| round(m)).count() > 0
}

/// Going by the constant offsets that `address` ends with.
fn is_misaligned(m: &Module, mut address: Value, align: u64) -> bool {
    let mut bytes = 0u64;
    while let Some(offset) = m.defined_by::<Offset>(address)
        && let Some(index) = m.constant_int(offset.index(m))
    {
        bytes = bytes.wrapping_add(offset.scale(m).wrapping_mul(index as u64));
        address = offset.base(m);
    }
    !bytes.is_multiple_of(align)
}
