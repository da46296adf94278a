//! A group whose work-items lie in rows of one sub-group each. The local id along x is then that
//! within the sub-group, and along y that of the sub-group. The source's local ids follow from those.

use kiln_abi::host::LaunchFacts;
use kiln_dialects::cir::{BinaryKind, Build, Predicate};
use kiln_ir::{Builder, Type, Value};

use crate::items::Items;
use crate::structure::{break_if, local_id};

pub struct Rows {
    width: u32,
    /// The launch's dimensions, from the one whose id changes fastest.
    order: [usize; 3],
    /// By dimension, as 32 bits: the local size, and the product of the faster ones'.
    sizes: [Value; 3],
    strides: [Value; 3],
    count: Value,
}

/// Nothing simplifies the code before it is vectorised.
fn product(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    match b.constant_int(lhs).zip(b.constant_int(rhs)) {
        Some((lhs, rhs)) => b.int(lhs * rhs, Type::I32),
        None => b.binary(BinaryKind::Mul, lhs, rhs),
    }
}

impl Rows {
    /// `b` is before the loop over the groups.
    pub fn new(b: &mut Builder, width: u32, local_size: [Value; 3], facts: &LaunchFacts) -> Rows {
        let mut order = [0, 1, 2];
        order.swap(0, facts.lane_dimension);
        let sizes = local_size.map(|size| match b.constant_int(size) {
            Some(size) => b.int(size, Type::I32),
            None => b.resize(size, Type::I32, false),
        });
        let mut count = b.int(1, Type::I32);
        let mut strides = [count; 3];
        for dimension in order {
            strides[dimension] = count;
            count = product(b, count, sizes[dimension]);
        }
        Rows {
            width,
            order,
            sizes,
            strides,
            count,
        }
    }

    pub fn items(&self, b: &mut Builder, facts: &LaunchFacts) -> Items {
        let most = facts.local_size.iter().product::<u32>();
        let rows = facts.any_size.then(|| {
            let rounded = b.binary_int(BinaryKind::Add, self.count, (self.width - 1).into());
            let rows = b.binary_int(BinaryKind::LShr, rounded, self.width.ilog2().into());
            b.resize(rows, Type::INDEX, false)
        });
        Items {
            size: [self.width, most.div_ceil(self.width), 1],
            extents: [None, rows, None],
            is_fused: false,
        }
    }

    /// The position in the group of a work-item of `row`.
    fn position(&self, b: &mut Builder, row: Value) -> Value {
        let (before, lane) = (
            b.binary_int(BinaryKind::Mul, row, self.width.into()),
            local_id(b, 0),
        );
        b.binary(BinaryKind::Add, before, lane)
    }

    /// The whole rows that `items` make, if that is known.
    fn in_rows(&self, b: &Builder, items: Value) -> Option<i64> {
        let (items, width) = (b.constant_int(items)?, i64::from(self.width));
        (items % width == 0).then_some(items / width)
    }

    /// The lanes that a short last sub-group has no work-items for break to `end`.
    pub fn leave_if_beyond(&self, b: &mut Builder, end: Value) {
        if self.in_rows(b, self.count).is_none() {
            let row = local_id(b, 1);
            let position = self.position(b, row);
            let position = b.resize(position, Type::I32, false);
            let is_beyond = b.compare(Predicate::Sge, position, self.count);
            break_if(b, is_beyond, end);
        }
    }

    pub fn local_id(&self, b: &mut Builder, dimension: usize) -> Value {
        let (size, stride) = (self.sizes[dimension], self.strides[dimension]);
        let is_one = |size| b.constant_int(size) == Some(1);
        let mut slower = self
            .order
            .iter()
            .skip_while(|&&other| other != dimension)
            .skip(1);
        let (is_first, is_last) = (
            is_one(stride),
            slower.all(|&other| is_one(self.sizes[other])),
        );
        let row = local_id(b, 1);
        if is_first && is_last {
            return self.position(b, row);
        }
        if let Some(rows) = self.in_rows(b, size).filter(|_| is_first) {
            let row = b.binary_int(BinaryKind::URem, row, rows);
            return self.position(b, row);
        }
        let (number, stride) = match self.in_rows(b, stride) {
            Some(rows) => (row, b.int(rows, Type::I32)),
            None => (self.position(b, row), stride),
        };
        let mut id = b.resize(number, Type::I32, false);
        if !is_first {
            id = b.binary(BinaryKind::UDiv, id, stride);
        }
        if !is_last {
            id = b.binary(BinaryKind::URem, id, size);
        }
        b.resize(id, Type::INDEX, false)
    }
}
