//! What an op, with all that it holds, may write.

use kiln_dialects::builtin::Effects;
use kiln_dialects::cir::{AnyOp, Func};
use kiln_ir::{AddressSpace, Effect, Module, Op, Trait, with_stack};
use rustc_hash::FxHashMap;

use crate::alias::{Aliases, Place};
use crate::constructs::is_construct;

/// With more places than this only their objects are kept, and with more objects nothing.
const MAX_PLACES: usize = 16;

#[derive(Clone)]
pub(crate) enum Writes {
    Places(Vec<Place>),
    /// Also for what lets other work-items' writes be seen: barriers, fences, atomics and
    /// volatile accesses.
    Anything,
}

impl Writes {
    pub fn may_change(&self, place: &Place) -> bool {
        match self {
            Writes::Anything => true,
            _ if place.space == AddressSpace::Constant => false,
            Writes::Places(places) => places.iter().any(|written| written.may_overlap(place)),
        }
    }

    fn add(&mut self, other: Writes) {
        let (Writes::Places(places), Writes::Places(others)) = (&mut *self, other) else {
            return *self = Writes::Anything;
        };
        add_distinct(places, others);
        if places.len() > MAX_PLACES {
            let objects = places
                .drain(..)
                .map(|place| Place {
                    extent: None,
                    ..place
                })
                .collect();
            add_distinct(places, objects);
        }
        if places.len() > MAX_PLACES {
            *self = Writes::Anything;
        }
    }
}

fn add_distinct(places: &mut Vec<Place>, others: Vec<Place>) {
    for place in others {
        if !places.contains(&place) {
            places.push(place);
        }
    }
}

/// The writes of one function's ops. Those of a construct are worked out once.
pub(crate) struct Clobbers {
    pub aliases: Aliases,
    constructs: FxHashMap<Op, Writes>,
}

impl Clobbers {
    pub fn of(m: &Module, func: Func) -> Clobbers {
        Clobbers {
            aliases: Aliases::of(m, func),
            constructs: FxHashMap::default(),
        }
    }

    pub fn writes(&mut self, m: &Module, op: Op) -> Writes {
        let aliases = &self.aliases;
        Writes::Places(match AnyOp::of(m, op) {
            AnyOp::Store(op) if !op.volatile(m) => {
                vec![aliases.place_of(m, op.address(m), op.value(m))]
            }
            AnyOp::CopyBytes(op) => vec![aliases.place(m, op.destination(m), Some(op.size(m)))],
            AnyOp::Fill(op) => vec![aliases.place(m, op.destination(m), Some(op.size(m)))],
            AnyOp::Prefetch(_) => Vec::new(),
            _ if is_construct(m, op) => return with_stack(|| self.construct_writes(m, op)),
            _ if m.has_trait(op, Trait::Terminator) || m.effect(op) < Effect::Writes => Vec::new(),
            AnyOp::CallBuiltin(call)
                if call
                    .builtin(m)
                    .is_some_and(|entry| entry.effects() == Effects::Writes) =>
            {
                let pointers = call.args(m).iter().filter(|&&arg| m.ty(arg).is_pointer());
                let places: Vec<Place> = pointers.map(|&arg| aliases.place(m, arg, None)).collect();
                if places.is_empty() {
                    return Writes::Anything;
                }
                places
            }
            _ => return Writes::Anything,
        })
    }

    fn construct_writes(&mut self, m: &Module, construct: Op) -> Writes {
        if let Some(known) = self.constructs.get(&construct) {
            return known.clone();
        }
        let mut writes = Writes::Places(Vec::new());
        for op in m.inner_blocks(construct).flat_map(|block| m.ops(block)) {
            writes.add(self.writes(m, op));
        }
        self.constructs.insert(construct, writes.clone());
        writes
    }
}
