//! How the lanes of a load or store lie in memory. The cost model, the remarks and the code agree on it.

use kiln_abi::cpu::Cpu;
use kiln_abi::host::SLACK;
use kiln_dialects::cir::{Alloca, Load, Store};
use kiln_ir::{AddressSpace, Module, Op, Type, Value};

use crate::shape::{Shape, Shapes};
use crate::structure::{accessed, base_op};

/// A load whose lanes are further apart than this many elements takes them one by one.
const MAX_LOAD_STEP: i64 = 4;

/// How the lanes of one access lie in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessPattern {
    Uniform,
    /// In one span, each `step` elements after the one before.
    Span {
        step: i64,
    },
    PerLane,
}

impl AccessPattern {
    /// By the address alone, so that it holds on every processor. See also [`Site::pattern`].
    pub fn of(address: Shape, ty: Type, is_store: bool) -> AccessPattern {
        let (element_size, parts) = (ty.element().store_size(64) as i64, i64::from(ty.lanes()));
        let Shape::Linear(stride) = address else {
            return AccessPattern::PerLane;
        };
        let step = stride / element_size;
        // A store may not touch the gaps between its lanes.
        let widest_step = if is_store {
            parts
        } else {
            parts.max(MAX_LOAD_STEP)
        };
        if stride == 0 {
            AccessPattern::Uniform
        } else if stride % element_size == 0
            && (parts as u64..=widest_step as u64).contains(&step.unsigned_abs())
        {
            AccessPattern::Span { step }
        } else {
            AccessPattern::PerLane
        }
    }
}

/// A load or store of the source.
#[derive(Clone, Copy)]
pub struct Site {
    pub address: Value,
    pub ty: Type,
    pub align: u64,
    pub volatile: bool,
    pub is_store: bool,
}

impl Site {
    pub fn of(m: &Module, op: Op) -> Option<Site> {
        let (address, ty) = accessed(m, op)?;
        let (align, volatile, is_store) = match m.cast::<Load>(op) {
            Some(load) => (load.align(m), load.volatile(m), false),
            None => (Store(op).align(m), Store(op).volatile(m), true),
        };
        // Four components move faster than three, and an aligned fourth lies in the same page.
        let has_padding = ty.lanes() == 3 && align >= 4 * ty.element().store_size(64);
        let reads_padding = has_padding && !is_store && !volatile;
        Some(Site {
            address,
            ty: if reads_padding { ty.vector(4) } else { ty },
            align,
            volatile,
            is_store,
        })
    }

    /// For `width` lanes. A store with short gaps is a span too, if one access can spare those.
    pub fn pattern(self, m: &Module, shapes: &Shapes, cpu: &Cpu, width: u32) -> AccessPattern {
        let address = shapes.get(self.address);
        let spares_gaps = |step: i64| {
            let is_dense = 2 * i64::from(self.ty.lanes()) >= step.abs();
            let has_means = cpu.has_mask_registers || self.is_within_slack(m, step, width);
            is_dense && has_means && !self.volatile
        };
        match AccessPattern::of(address, self.ty, false) {
            AccessPattern::Span { step } if spares_gaps(step) => AccessPattern::Span { step },
            _ => AccessPattern::of(address, self.ty, self.is_store),
        }
    }

    /// Whether all of a span may be read and written back. No other thread sees a group's memory,
    /// and as some lane is inside it, the others are inside its [`SLACK`].
    pub fn is_within_slack(self, m: &Module, step: i64, width: u32) -> bool {
        let is_the_groups = m.ty(self.address).address_space() == Some(AddressSpace::Local)
            || base_op(m, self.address).is_some_and(|base| m.is::<Alloca>(base));
        let elements = step.unsigned_abs() * u64::from(width);
        is_the_groups && elements * self.ty.element().store_size(64) <= SLACK as u64
    }
}
