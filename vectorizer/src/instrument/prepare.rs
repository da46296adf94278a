//! Brings a kernel into one function of SSA values, with every access that could be a fault.

use kiln_dialects::cir::{AnyOp, Build, CopyBytes, Flags, Func, Load, Offset};
use kiln_ir::{AddressSpace, Attr, Builder, Module, Name, Op, Report, Type, Value};

use kiln_optimizer::inline_all;
use kiln_optimizer::promote;

const TRUSTED: Name = Name("kiln.trusted");
const PIN: Name = Name("kiln.pin");

/// Each round sees through one more level of pointers to variables. Any that is left is followed
/// at run time.
const MAX_ROUNDS: usize = 8;

/// Leaves unchecked the pointers that `function`, a body of a built-in, reads from memory or makes
/// from integers. Those that it is given are still checked.
pub fn trust_pointers_in(m: &mut Module, function: Func) {
    for op in m.nested_ops(function.0) {
        if matches!(AnyOp::of(m, op), AnyOp::Load(_) | AnyOp::Cast(_)) {
            m.set_attr(op, TRUSTED, Attr::Unit);
        }
    }
}

pub fn is_trusted(m: &Module, op: Op) -> bool {
    m.attr(op, TRUSTED).is_some()
}

/// Inlines all calls and promotes variables, but does nothing else that optimises.
pub fn flatten_for_checking(m: &mut Module, kernel: Func) -> Result<(), Report> {
    pin_copied_structs(m);
    inline_all(m, kernel, promote_sound_variables)?;
    promote_sound_variables(m, kernel);
    for op in m.nested_ops(kernel.0) {
        match AnyOp::of(m, op) {
            AnyOp::Load(_) if m.attr(op, PIN).is_some() => m.erase(op),
            // A check must not be reasoned away because the index that it looks at is undefined.
            AnyOp::Poison(poison) if !m.ty(poison.result(m)).is_compound() => {
                let ty = m.ty(poison.result(m));
                let zero = Builder::before(m, op).zero(ty);
                m.replace_op(op, &[zero]);
            }
            AnyOp::Binary(binary) if !binary.kind(m).is_float() => binary.set_flags(m, Flags::NONE),
            _ => {}
        }
    }
    Ok(())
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
