//! Finds every access to a variable, or that it cannot be known.

use kiln_dialects::cir::{Alloca, AnyOp, CastKind, store_size};
use kiln_ir::{Module, Op, Type, Use};

/// A load or store.
#[derive(Clone, Copy)]
pub(super) struct SlotAccess {
    pub op: Op,
    pub offset: u64,
    pub ty: Type,
    pub size: u64,
}

/// One end of a copy, or a fill.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub op: Op,
    pub offset: u64,
    pub size: u64,
}

pub(super) struct Variable {
    pub alloca: Alloca,
    /// The alloca and the ops that derive addresses from it.
    pub addresses: Vec<Op>,
    pub accesses: Vec<SlotAccess>,
    pub transfers: Vec<Transfer>,
}

impl Variable {
    /// `None` if the address escapes, or an access is volatile, masked, or not surely inside.
    pub fn of(m: &Module, alloca: Alloca) -> Option<Variable> {
        let mut variable = Variable {
            alloca,
            addresses: Vec::new(),
            accesses: Vec::new(),
            transfers: Vec::new(),
        };
        let mut pending = vec![(alloca.0, 0i64)];
        while let Some((address, offset)) = pending.pop() {
            variable.addresses.push(address);
            for found in m.uses(m.result(address)) {
                match AnyOp::of(m, found.op) {
                    AnyOp::Offset(op) => {
                        let step = m
                            .constant_int(op.index(m))?
                            .checked_mul(op.scale(m) as i64)?;
                        pending.push((op.0, offset.checked_add(step)?));
                    }
                    AnyOp::Cast(op) if op.kind(m) == CastKind::AddressSpace => {
                        pending.push((op.0, offset));
                    }
                    _ => variable.add(m, found, u64::try_from(offset).ok()?)?,
                }
            }
        }
        Some(variable)
    }

    fn add(&mut self, m: &Module, Use { op, index }: Use, offset: u64) -> Option<()> {
        let typed = |value| (Some(m.ty(value)), store_size(m, m.ty(value)));
        let (ty, size) = match AnyOp::of(m, op) {
            AnyOp::Load(load) if !load.volatile(m) && load.mask(m).is_none() => {
                typed(load.result(m))
            }
            AnyOp::Store(store) if index == 0 && !store.volatile(m) && store.mask(m).is_none() => {
                typed(store.value(m))
            }
            AnyOp::CopyBytes(copy) => (None, copy.size(m)),
            AnyOp::Fill(fill) => (None, fill.size(m)),
            _ => return None,
        };
        match ty {
            Some(ty) => self.accesses.push(SlotAccess {
                op,
                offset,
                ty,
                size,
            }),
            None => self.transfers.push(Transfer { op, offset, size }),
        }
        (offset.checked_add(size)? <= self.alloca.size(m)).then_some(())
    }
}
