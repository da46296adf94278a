//! Finds out where generic pointers point, and gives them that address space.
//!
//! What is known flows forward from each cast to generic, through offsets, selects and the values
//! of constructs. A pointer that stays generic is right as it is, only slower.

use kiln_dialects::cir::{AnyOp, Build, Cast, CastKind, Func, Loop, Narrow, exit_of, is_poison};
use kiln_ir::{AddressSpace, Builder, Module, Op, Type, Use, Value};
use rustc_hash::FxHashMap;

pub const GENERIC: Type = Type::ptr(AddressSpace::Generic);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Points {
    /// Null or poison, which any address space has.
    Nowhere,
    /// Where a pointer of this type does; `GENERIC` if that is not known.
    As(Type),
}

/// The generic pointers that `op` defines.
fn pointers_of(m: &Module, op: Op) -> impl Iterator<Item = Value> {
    let carried = m.inner_blocks(op).flat_map(|block| m.args(block));
    let values = m.results(op).iter().chain(carried).copied();
    values.filter(|&value| m.ty(value) == GENERIC)
}

/// The scalar that points where this operand does.
fn successor(m: &Module, Use { op, index }: Use) -> Option<Value> {
    match AnyOp::of(m, op) {
        AnyOp::Offset(_) | AnyOp::Select(_) => {
            Some(m.result(op)).filter(|&result| !m.ty(result).is_vector())
        }
        AnyOp::Loop(repeat) => Some(repeat.carried(m)[index]),
        AnyOp::Continue(_) => Some(Loop(exit_of(m, op)?.0).carried(m)[index - 1]),
        AnyOp::Break(_) => Some(m.results(exit_of(m, op)?.0)[index - 1]),
        AnyOp::Yield(_) => Some(m.results(exit_of(m, op)?.0)[index]),
        _ => None,
    }
}

/// Whether this operand is where its op reads or writes.
pub fn is_address(m: &Module, Use { op, index }: Use) -> bool {
    match AnyOp::of(m, op) {
        AnyOp::Load(_) | AnyOp::Store(_) | AnyOp::Atomic(_) | AnyOp::CompareExchange(_) => {
            index == 0
        }
        AnyOp::CopyBytes(_) | AnyOp::Fill(_) | AnyOp::CallBuiltin(_) => true,
        _ => false,
    }
}

pub fn space_cast(m: &Module, op: Op) -> Option<Cast> {
    m.cast(op)
        .filter(|cast: &Cast| cast.kind(m) == CastKind::AddressSpace)
}

/// What a pointer that `op` defines starts as.
fn origin(m: &Module, op: Op, pointer: Value) -> Points {
    match AnyOp::of(m, op) {
        AnyOp::Cast(cast) if cast.kind(m) == CastKind::AddressSpace => {
            Points::As(m.ty(cast.input(m)))
        }
        AnyOp::Cast(cast) if m.constant_int(cast.input(m)) == Some(0) => Points::Nowhere,
        AnyOp::Offset(_) | AnyOp::Select(_) | AnyOp::If(_) | AnyOp::Scope(_) | AnyOp::Loop(_) => {
            Points::Nowhere
        }
        _ if is_poison(m, pointer) => Points::Nowhere,
        _ => Points::As(GENERIC),
    }
}

struct Inference {
    /// In the order of the function, so that the result does not depend on hashing.
    pointers: Vec<Value>,
    known: FxHashMap<Value, Points>,
}

impl Inference {
    fn of(m: &Module, func: Func) -> Inference {
        let (mut pointers, mut known) = (Vec::new(), FxHashMap::default());
        for op in m.nested_ops(func.0).into_iter().chain([func.0]) {
            for pointer in pointers_of(m, op) {
                if known.insert(pointer, origin(m, op, pointer)).is_none() {
                    pointers.push(pointer);
                }
            }
        }
        let mut inference = Inference { pointers, known };
        inference.spread(m, inference.pointers.clone());
        // An offset from null is a number, which must not become null again.
        let is_number = |pointer: &Value| {
            inference.known[pointer] == Points::Nowhere
                && m.defining_op(*pointer)
                    .is_some_and(|op| matches!(AnyOp::of(m, op), AnyOp::Offset(_)))
        };
        let numbers: Vec<Value> = inference
            .pointers
            .iter()
            .copied()
            .filter(is_number)
            .collect();
        inference
            .known
            .extend(numbers.iter().map(|&number| (number, Points::As(GENERIC))));
        inference.spread(m, numbers);
        inference
    }

    fn spread(&mut self, m: &Module, mut pending: Vec<Value>) {
        while let Some(pointer) = pending.pop() {
            let Points::As(ty) = self.known[&pointer] else {
                continue;
            };
            for next in m.uses(pointer).filter_map(|found| successor(m, found)) {
                let merged = match self.known[&next] {
                    Points::As(other) if other != ty => Points::As(GENERIC),
                    _ => Points::As(ty),
                };
                if self.known.insert(next, merged) != Some(merged) {
                    pending.push(next);
                }
            }
        }
    }

    fn type_of(&self, pointer: Value) -> Type {
        match self.known[&pointer] {
            Points::As(ty) => ty,
            Points::Nowhere => GENERIC,
        }
    }

    /// The best type for an operand.
    fn wanted(&self, m: &Module, found: Use) -> Type {
        let operands = m.operands(found.op);
        let own = self.type_of(operands[found.index]);
        if let Some(next) = successor(m, found) {
            return self.type_of(next);
        }
        match AnyOp::of(m, found.op) {
            AnyOp::Compare(_) => match [0, 1].map(|side| self.known[&operands[side]]) {
                [Points::As(ty), Points::Nowhere] | [Points::Nowhere, Points::As(ty)] => ty,
                [left, right] if left == right => own,
                _ => GENERIC,
            },
            // Of all pointers, only a global one is sure to have the number of its generic form.
            AnyOp::Cast(cast) if m.ty(cast.result(m)) == own => own,
            AnyOp::Cast(cast)
                if cast.kind(m) == CastKind::PointerToIndex
                    && own.address_space() == Some(AddressSpace::Global) =>
            {
                own
            }
            AnyOp::Narrow(_) => own,
            _ if is_address(m, found) => own,
            _ => GENERIC,
        }
    }
}

/// Gives each generic pointer of `func` that points into only one address space that space.
pub fn infer_spaces(m: &mut Module, func: Func) -> bool {
    let inference = Inference::of(m, func);
    let uses = inference
        .pointers
        .iter()
        .flat_map(|&pointer| m.uses(pointer));
    let uses: Vec<(Use, Type)> = uses
        .map(|found| (found, inference.wanted(m, found)))
        .collect();
    if uses.iter().all(|&(_, wanted)| wanted == GENERIC) {
        return false;
    }
    let source = |m: &Module, pointer| Some(space_cast(m, m.defining_op(pointer)?)?.input(m));
    for &pointer in &inference.pointers {
        if source(m, pointer).is_none() {
            m.set_type(pointer, inference.type_of(pointer));
        }
    }
    for &(Use { op, index }, wanted) in &uses {
        let b = &mut Builder::before(m, op);
        let pointer = b.operands(op)[index];
        let pointer = match inference.known[&pointer] {
            _ if b.ty(pointer) == wanted => continue,
            Points::Nowhere => b.zero(wanted),
            Points::As(_) => source(b, pointer)
                .unwrap_or_else(|| b.convert(CastKind::AddressSpace, pointer, wanted)),
        };
        m.set_operand(op, index, pointer);
    }
    for (Use { op, .. }, wanted) in uses {
        let asks = !m.is_erased(op) && (m.is::<Narrow>(op) || space_cast(m, op).is_some());
        if asks && wanted != GENERIC {
            let (pointer, ty) = (m.operands(op)[0], m.ty(m.result(op)));
            let answer = if ty == wanted {
                pointer
            } else {
                Builder::before(m, op).zero(ty)
            };
            m.replace_op(op, &[answer]);
        }
    }
    true
}
