//! An op of sub-groups between two segments. The first leaves its operands in arrays, a loop takes
//! those a sub-group at a time, and later segments read its result from another.

use kiln_dialects::cir::{Build, Offset, Predicate, Splat};
use kiln_ir::{Builder, Op, Type, Value};

use super::{Splitter, control};
use crate::slots::{read, stored_type, write};
use crate::structure::counted_loop;
use crate::sub_groups::lanes;

impl Splitter<'_> {
    /// A barrier has no result, and only ends the segment.
    pub(super) fn exchange(&mut self, op: Op) {
        let Some(&result) = self.b.results(op).first() else {
            return self.close_segment();
        };
        let operands = self.b.operands(op).to_vec();
        let arrays = Vec::from_iter(operands.iter().map(|&operand| {
            (!self.shapes.is_uniform(operand)).then(|| {
                let (value, array) = (
                    self.item_value(operand),
                    self.item_array(self.b.ty(operand)),
                );
                let segment = self.open_segment();
                self.write_element(segment, array, value);
                array
            })
        }));
        self.close_segment();
        let (ty, width) = (self.b.ty(result), self.items.size[0]);
        let home = self.item_array(ty);
        self.homes.insert(result, home);

        let (zero, rows) = (
            self.b.int(0, Type::INDEX),
            self.items.extent(&mut self.b, 1),
        );
        let scalars =
            Vec::from_iter(
                (operands.iter().zip(&arrays)).map(|(&operand, array)| match array {
                    Some(_) => operand,
                    None => self.group_value(operand),
                }),
            );
        let (row, inside) = counted_loop(&mut self.b, zero, rows, 1);
        let b = &mut self.b.at(inside);
        let address = |b: &mut Builder, array, ty: Type| {
            Offset::build(
                b,
                array,
                row,
                stored_type(ty).store_size(64) * u64::from(width),
            )
        };
        let read_row = |b: &mut Builder, array: Value, ty: Type| {
            let address = address(b, array, ty);
            read(b, address, ty.vector(width))
        };
        let active = self.waiting.map(|waiting| {
            let awaited = read_row(b, waiting, Type::I32);
            b.compare_int(Predicate::Eq, awaited, control::NOTHING)
        });
        let operands = Vec::from_iter(scalars.into_iter().zip(arrays).map(|(operand, array)| {
            let ty = b.ty(operand);
            array.map_or(operand, |array| read_row(b, array, ty))
        }));
        let mut value = lanes::emit(b, op, &operands, active, width).expect("it has a result");
        if !b.ty(value).is_vector() {
            value = Splat::build(b, value, ty.vector(width));
        }
        let address = address(b, home, ty);
        write(b, address, value);
    }
}
