//! Where each of a thread's work-items lies in the launch.

use kiln_abi::variant::Coarsening;
use kiln_dialects::cir::{AddressOf, BinaryKind, Build, Global, Query, WorkItem};
use kiln_ir::{Builder, Module, Type, Value};

use super::local_variables;
use crate::axes::Axes;

/// One of a thread's work-items: its position on each of the four axes.
pub type Place = [u32; 4];

#[derive(Clone, Copy)]
pub struct Layout {
    pub factors: Coarsening,
    /// As the kernel sees it.
    pub local: [u32; 3],
}

impl Layout {
    pub fn axes(self) -> Axes {
        let used = (0..4).filter(|&axis| self.factors.factors()[axis] > 1);
        used.map(|axis| 1 << axis).sum()
    }

    /// Those that differ from `first` only along `axes`.
    pub fn places(self, first: Place, axes: Axes) -> Vec<Place> {
        let mut places = vec![first];
        for axis in (0..4).filter(|axis| axes >> axis & 1 == 1) {
            let along = 0..self.factors.factors()[axis];
            let moved = along.flat_map(|position| {
                places.iter().copied().map(move |mut place| {
                    place[axis] = position;
                    place
                })
            });
            places = moved.collect();
        }
        places
    }

    /// Along x, neighbouring threads keep neighbouring work-items, so that accesses still coalesce.
    /// Along y a thread gets neighbouring rows, which often read the same elements.
    pub fn answer(self, b: &mut Builder, query: Query, dimension: usize, place: Place) -> Value {
        let ask = |b: &mut Builder, query| {
            let dimension = b.int(dimension as i64, Type::I32);
            WorkItem::build(b, dimension, query)
        };
        if dimension >= 2 {
            return ask(b, query);
        }
        let scaled = |b: &mut Builder, query, factor: u32| {
            let answer = ask(b, query);
            b.binary_int(BinaryKind::Mul, answer, factor.into())
        };
        let (items, groups) = (
            self.factors.items[dimension],
            self.factors.groups[dimension],
        );
        let (size, group) = (self.local[dimension], place[2 + dimension]);
        let threads = size / items;
        let (spread, item) = match dimension {
            0 => (1, place[0] * threads),
            _ => (items, place[1]),
        };
        // Each id is one value plus a constant, which lets later passes see equal addresses.
        let (first, step) = match query {
            Query::LocalId => (scaled(b, query, spread), item),
            Query::GroupId => (scaled(b, query, groups), group),
            Query::GlobalSize => (scaled(b, query, items * groups), 0),
            Query::NumGroups => (scaled(b, query, groups), 0),
            Query::LocalSize | Query::EnqueuedLocalSize => return b.int(size.into(), Type::INDEX),
            Query::GlobalId => {
                let skipped = [
                    scaled(b, Query::GroupId, groups * size - threads),
                    scaled(b, Query::LocalId, spread - 1),
                ];
                let own = ask(b, query);
                let sum = |sum, more| b.binary(BinaryKind::Add, sum, more);
                (skipped.into_iter().fold(own, sum), group * size + item)
            }
            _ => (ask(b, query), 0),
        };
        b.binary_int(BinaryKind::Add, first, step.into())
    }

    /// The bytes from the first group's copy of a variable in local memory to that of `place`.
    pub fn offset_of(self, m: &Module, address: AddressOf, place: Place) -> u64 {
        let variable = Global(
            m.lookup(m.str(address.global(m)))
                .expect("the module is valid"),
        );
        let [across, down] = self.factors.groups;
        variable.size(m) / u64::from(across * down) * u64::from(place[3] * across + place[2])
    }
}

pub fn give_each_group_its_variables(m: &mut Module, factors: Coarsening) {
    let copies = u64::from(factors.groups[0] * factors.groups[1]);
    for variable in local_variables(m) {
        // Programs read arrays of scalars as vectors.
        let size = variable.size(m).next_multiple_of(variable.align(m).max(16));
        variable.set_size(m, size * copies);
    }
}
