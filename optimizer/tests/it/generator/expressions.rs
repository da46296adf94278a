//! Random values and addresses.

use kiln_dialects::cir::BinaryKind::*;
use kiln_dialects::cir::{
    self, AddressOf, Build, CallBuiltin, CastKind, Extract, If, Insert, Load, Negate, Offset,
    Predicate, Shuffle, Splat, Vector, Yield,
};
use kiln_ir::{Attr, Builder, Type, Value};

use super::{CONSTANT, Generator, OBJECT_SIZE};

const SCALARS: [Type; 7] = [
    Type::I32,
    Type::I32,
    Type::I32,
    Type::I8,
    Type::I16,
    Type::I64,
    Type::INDEX,
];
const VECTORS: [Type; 4] = [
    Type::I32.vector(4),
    Type::I8.vector(4),
    Type::I16.vector(2),
    Type::I32.vector(3),
];

impl Generator {
    pub(super) fn any_type(&mut self) -> Type {
        if self.random.one_in(4) {
            self.random.pick(&VECTORS)
        } else {
            self.random.pick(&SCALARS)
        }
    }

    /// An integer, or a vector of them.
    pub(super) fn number(&mut self, b: &mut Builder, ty: Type, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(b, ty);
        };
        match self.random.below(12) {
            0..=3 => self.arithmetic(b, ty, depth),
            4 => {
                let from = ty.with_element(self.random.pick(&SCALARS));
                let input = self.number(b, from, depth);
                b.resize(input, ty, self.random.one_in(2))
            }
            5 => {
                let bit = self.test(b, ty.with_element(Type::I1), depth);
                b.resize(bit, ty, self.random.one_in(3))
            }
            6 => {
                let shape = self.random.pick(&[Type::I1, ty.with_element(Type::I1)]);
                let condition = self.test(b, shape, depth);
                let [x, y] = [(); 2].map(|()| self.number(b, ty, depth));
                b.select(condition, x, y)
            }
            7 => {
                let condition = self.test(b, Type::I1, depth);
                let op = If::create(b, condition, &[ty]);
                for arm in [op.then_block(b), op.else_block(b)] {
                    let b = &mut b.at_end(arm);
                    let value = self.number(b, ty, depth);
                    Yield::build(b, &[value]);
                }
                op.results(b)[0]
            }
            8 => {
                let size = cir::store_size(b, ty);
                let mut alike = SCALARS.iter().chain(&VECTORS).filter(|&&other| other != ty);
                let from = alike.rfind(|&&other| cir::store_size(b, other) == size);
                let input = self.number(b, *from.unwrap_or(&ty), depth);
                b.convert(CastKind::Bitcast, input, ty)
            }
            9 | 10 => self.lanes(b, ty, depth),
            _ => self.leaf(b, ty),
        }
    }

    fn constant(&mut self, b: &mut Builder, ty: Type) -> Value {
        let any = self.random.next() as i64;
        let least = -1 << (cir::element_bits(b, ty) - 1);
        b.int(
            self.random
                .pick(&[0, 0, 1, 1, -1, 2, 3, 8, 255, least, !least, any]),
            ty,
        )
    }

    fn leaf(&mut self, b: &mut Builder, ty: Type) -> Value {
        let scalar = match self.random.below(8) {
            0 | 1 => return self.constant(b, ty),
            2 if !self.counters.is_empty() => {
                b.load(self.random.pick(&self.counters), Type::I32, 4)
            }
            2 | 3 => self.random.pick(&self.args[3..]),
            _ => {
                let (address, mask) = self.access(b, ty, true);
                return Load::build(b, address, mask, 1, self.random.one_in(80), ty);
            }
        };
        let scalar = b.resize(scalar, ty.element(), true);
        if ty.is_vector() {
            Splat::build(b, scalar, ty)
        } else {
            scalar
        }
    }

    fn arithmetic(&mut self, b: &mut Builder, ty: Type, depth: u32) -> Value {
        let kind = self.random.pick(&[
            Add, Add, Sub, Mul, And, Or, Xor, Shl, AShr, LShr, SDiv, UDiv, SRem, URem,
        ]);
        let lhs = self.number(b, ty, depth);
        let rhs = match self.random.below(8) {
            0 => lhs,
            1..=3 => self.constant(b, ty),
            _ => self.number(b, ty, depth),
        };
        if self.random.one_in(12) {
            let name = b.symbol("min");
            return CallBuiltin::build(b, &[lhs, rhs], name, self.random.one_in(2), &[ty])
                .results(b)[0];
        }
        let rhs = match kind {
            Shl | AShr | LShr => b.binary_int(And, rhs, 7),
            SDiv | UDiv | SRem | URem => {
                let small = b.binary_int(And, rhs, 15);
                b.binary_int(Add, small, 1)
            }
            _ => rhs,
        };
        b.binary(kind, lhs, rhs)
    }

    fn lanes(&mut self, b: &mut Builder, ty: Type, depth: u32) -> Value {
        let wide = ty.vector(if ty.is_vector() { ty.lanes() } else { 4 });
        let vector = self.number(b, wide, depth);
        let lane = self.index_below(b, wide.lanes().into());
        match self.random.below(3) {
            _ if !ty.is_vector() => Extract::build(b, vector, lane),
            0 => {
                let value = self.number(b, ty.element(), depth);
                Insert::build(b, vector, lane, value)
            }
            1 => {
                let picks: Vec<i64> = (0..ty.lanes())
                    .map(|_| self.random.below(2 * u64::from(ty.lanes())) as i64)
                    .collect();
                let second = self.number(b, ty, depth);
                Shuffle::build(b, vector, second, &picks)
            }
            _ => {
                let lanes: Vec<Value> = (0..ty.lanes())
                    .map(|_| self.leaf(b, ty.element()))
                    .collect();
                Vector::build(b, &lanes, ty)
            }
        }
    }

    /// Floats show only in comparisons, so the payload of a NaN does not matter.
    fn float(&mut self, b: &mut Builder, ty: Type, depth: u32) -> Value {
        match self.random.below(if depth == 0 { 2 } else { 5 }) {
            0 => {
                let value = self.random.pick(&[
                    0.0,
                    -0.0,
                    1.0,
                    2.0,
                    0.1,
                    -3.0,
                    1e38,
                    f64::INFINITY,
                    f64::NAN,
                ]);
                b.number(Attr::float(value, ty.element()), ty)
            }
            1 => {
                let from = ty.with_element(self.random.pick(&SCALARS));
                let input = self.leaf(b, from);
                b.convert(
                    self.random
                        .pick(&[CastKind::SignedToFloat, CastKind::UnsignedToFloat]),
                    input,
                    ty,
                )
            }
            2 => {
                let from = ty.with_element(self.random.pick(&[Type::F32, Type::F64]));
                let input = self.float(b, from, depth - 1);
                let input = b.convert(CastKind::FloatToFloat, input, ty);
                Negate::build(b, input)
            }
            _ => {
                let [x, y] = [(); 2].map(|()| self.float(b, ty, depth - 1));
                b.binary(self.random.pick(&[FAdd, FSub, FMul, FDiv]), x, y)
            }
        }
    }

    /// An `i1`, or a vector of them.
    pub(super) fn test(&mut self, b: &mut Builder, shape: Type, depth: u32) -> Value {
        let predicate = self.random.pick(Predicate::ALL);
        if depth > 0 && self.random.one_in(4) {
            let [x, y] = [(); 2].map(|()| self.test(b, shape, depth - 1));
            return if self.random.one_in(2) {
                b.not(x)
            } else {
                b.binary(self.random.pick(&[And, Or, Xor]), x, y)
            };
        }
        if predicate.is_float() && self.random.one_in(2) {
            let ty = shape.with_element(self.random.pick(&[Type::F32, Type::F64]));
            let [x, y] = [(); 2].map(|()| self.float(b, ty, depth + 1));
            return b.compare(predicate, x, y);
        }
        let ty = shape.with_element(self.random.pick(&SCALARS));
        let [x, y] = [depth, 0].map(|depth| self.number(b, ty, depth));
        if predicate.is_float() {
            let bit = b.binary_int(And, x, 1);
            return b.compare_int(Predicate::Ne, bit, 0);
        }
        b.compare(predicate, x, y)
    }

    fn index_below(&mut self, b: &mut Builder, limit: u64) -> Value {
        let any = match self.random.below(4) {
            0 if !self.counters.is_empty() => {
                b.load(self.random.pick(&self.counters), Type::I32, 4)
            }
            0 | 1 => self.args[4],
            _ => return b.int(self.random.below(limit) as i64, Type::INDEX),
        };
        let index = b.binary_int(URem, any, limit as i64);
        b.resize(index, Type::INDEX, true)
    }

    /// The address and mask of a load or store.
    pub(super) fn access(
        &mut self,
        b: &mut Builder,
        ty: Type,
        only_reads: bool,
    ) -> (Value, Option<Value>) {
        let size = cir::store_size(b, ty);
        let is_punned = self.random.one_in(6);
        let fitting = self
            .variables
            .iter()
            .filter(|variable| variable.size >= size && (is_punned || variable.ty == ty));
        let fitting: Vec<_> = fitting.copied().collect();
        if !fitting.is_empty() && !self.random.one_in(4) {
            let variable = self.random.pick(&fitting);
            let index = match variable.is_indexed {
                true => self.index_below(b, variable.size / size),
                false => b.int(self.random.below(variable.size / size) as i64, Type::INDEX),
            };
            return (Offset::build(b, variable.address, index, size), None);
        }
        let base = self.buffer(b, only_reads);
        let mask = (ty.is_vector() && self.random.one_in(3))
            .then(|| self.test(b, ty.with_element(Type::I1), 0));
        if ty.is_vector() && self.random.one_in(4) {
            let lanes: Vec<Value> = (0..ty.lanes()).map(|_| self.index_below(b, 4)).collect();
            let indices = Vector::build(b, &lanes, ty.with_element(Type::INDEX));
            return (Offset::build(b, base, indices, 8), mask);
        }
        let index = self.index_below(b, (OBJECT_SIZE / 2 / size).max(1));
        let element = Offset::build(b, base, index, size);
        (
            b.offset_bytes(element, self.random.pick(&[0, 0, 0, 2, 4, 16])),
            mask,
        )
    }

    pub(super) fn buffer(&mut self, b: &mut Builder, only_reads: bool) -> Value {
        match self.random.below(8) {
            0 if only_reads => {
                let name = b.symbol("table");
                AddressOf::build(b, name, CONSTANT)
            }
            1 => {
                let condition = b.compare_int(Predicate::Slt, self.args[4], 0);
                b.select(condition, self.args[0], self.args[1])
            }
            _ => self.random.pick(&self.args[..2]),
        }
    }
}
