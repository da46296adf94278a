//! Random effects and control flow.

use kiln_dialects::cir::{
    self, Alloca, Barrier, Binary, BinaryKind, Break, Build, Call, Continue, CopyBytes, Fill,
    Flags, If, Loop, Predicate, Scope, Store, Yield,
};
use kiln_ir::{Block, Builder, Type, Value};

use super::{Generator, Variable};

impl Generator {
    pub(super) fn declare(&mut self, b: &mut Builder) {
        let (ty, count) = (self.any_type(), self.random.pick(&[1, 1, 1, 2, 4]));
        let size = cir::store_size(b, ty) * count;
        let address = Alloca::build(b, size, 4);
        if count == 1 {
            let value = self.number(b, ty, 1);
            b.store(address, value, 1);
        } else if self.random.one_in(2) {
            Fill::build(b, address, size, 1);
        } else {
            let source = self.buffer(b, true);
            CopyBytes::build(b, address, source, size, 1);
        }
        let is_indexed = self.random.one_in(4);
        self.variables.push(Variable {
            address,
            size,
            ty,
            is_indexed,
        });
    }

    pub(super) fn statement(&mut self, b: &mut Builder, depth: u32) {
        match self.random.below(if depth == 0 { 11 } else { 26 }) {
            0..=6 => self.assign(b),
            7 => self.declare(b),
            8 => self.copy(b),
            9 if self.random.one_in(3) => {
                let flags = b.int(3, Type::I32);
                Barrier::build(b, flags);
            }
            9 | 10 => self.call(b),
            11..=17 => {
                let condition = self.condition(b);
                let op = If::create(b, condition, &[]);
                for arm in [op.then_block(b), op.else_block(b)] {
                    self.block(b, arm, depth - 1, 3, |b| _ = Yield::build(b, &[]));
                }
            }
            18..=20 => self.scope(b, depth),
            _ => self.counted_loop(b, depth),
        }
    }

    /// A test, or two joined by `&&` or `||`.
    fn condition(&mut self, b: &mut Builder) -> Value {
        let first = self.test(b, Type::I1, 1);
        if !self.random.one_in(3) {
            return first;
        }
        let op = If::create(b, first, &[Type::I1]);
        let is_or = self.random.one_in(2);
        for (arm, truth) in [(op.then_block(b), true), (op.else_block(b), false)] {
            let b = &mut b.at_end(arm);
            let value = if truth == is_or {
                b.int(truth.into(), Type::I1)
            } else {
                self.test(b, Type::I1, 0)
            };
            Yield::build(b, &[value]);
        }
        op.results(b)[0]
    }

    fn assign(&mut self, b: &mut Builder) {
        let ty = if self.random.one_in(3) {
            self.any_type()
        } else {
            self.random.pick(&self.variables).ty
        };
        let (address, mask) = self.access(b, ty, false);
        let mut value = self.number(b, ty, 2);
        if self.random.one_in(2) {
            let old = b.load(address, ty, 1);
            value = b.binary(BinaryKind::Add, old, value);
        }
        Store::build(b, address, value, mask, 1, self.random.one_in(60));
    }

    fn copy(&mut self, b: &mut Builder) {
        let [first, second] = [(); 2].map(|()| self.random.pick(&self.variables));
        let destination = if self.random.one_in(3) {
            self.buffer(b, false)
        } else {
            first.address
        };
        CopyBytes::build(
            b,
            destination,
            second.address,
            first.size.min(second.size),
            1,
        );
    }

    fn call(&mut self, b: &mut Builder) {
        if self.callees.is_empty() {
            return self.assign(b);
        }
        let mut args = self.args.clone();
        args.swap(0, self.random.below(2) as usize);
        args[4] = self.number(b, Type::I32, 0);
        let name = self.random.pick(&self.callees).sym_name(b);
        let result = Call::build(b, &args, name, &[Type::I32]).results(b)[0];
        let (address, _) = self.access(b, Type::I32, false);
        b.store(address, result, 1);
    }

    /// One time in `jump_odds` the block ends in a jump, and else as `end` makes it.
    fn block(
        &mut self,
        b: &mut Builder,
        block: Block,
        depth: u32,
        jump_odds: u64,
        end: impl Fn(&mut Builder),
    ) {
        let (b, outer) = (&mut b.at_end(block), self.variables.len());
        for _ in 0..self.random.below(4) {
            self.statement(b, depth);
        }
        if !self.random.one_in(jump_odds) {
            end(b);
        } else if self.labels.is_empty() || self.random.one_in(6) {
            self.leave_function(b);
        } else {
            match self.random.pick(&self.labels) {
                (label, true) if self.random.one_in(2) => _ = Continue::build(b, label, &[]),
                (label, _) => _ = Break::build(b, label, &[]),
            }
        }
        self.variables.truncate(outer);
    }

    fn scope(&mut self, b: &mut Builder, depth: u32) {
        let scope = Scope::create(b, &[]);
        let label = scope.label(b);
        self.labels.push((label, false));
        let nested = depth - u32::from(self.random.one_in(2));
        self.block(b, scope.block(b), nested, 8, |b| {
            _ = Break::build(b, label, &[])
        });
        self.labels.pop();
    }

    /// A `for` loop, or a `while` loop that steps first and so may be continued.
    fn counted_loop(&mut self, b: &mut Builder, depth: u32) {
        let (counter, zero) = (Alloca::build(b, 4, 4), b.int(0, Type::I32));
        b.store(counter, zero, 4);
        let (steps_first, is_counted_by_arg) = (self.random.one_in(3), self.random.one_in(2));
        let bound = if is_counted_by_arg {
            self.args[3]
        } else {
            b.int(self.random.below(4) as i64, Type::I32)
        };
        let lp = Loop::create(b, &[], &[]);
        let (label, body) = (lp.label(b), lp.block(b));
        let b = &mut b.at_end(body);
        leave_unless_below(b, counter, bound, label);
        if is_counted_by_arg && self.random.one_in(2) {
            let (old, more) = (
                b.load(self.args[2], Type::I32, 4),
                self.number(b, Type::I32, 0),
            );
            let sum = b.binary(BinaryKind::Add, old, more);
            b.store(self.args[self.random.below(3) as usize], sum, 4);
        }
        self.counters.push(counter);
        self.labels.push((label, steps_first));
        if steps_first {
            step(b, counter);
            self.block(b, body, depth - 1, 8, |b| {
                _ = Continue::build(b, label, &[])
            });
        } else {
            self.scope(b, depth.max(2) - 1);
            step(b, counter);
            Continue::build(b, label, &[]);
        }
        self.labels.pop();
        self.counters.pop();
    }
}

fn leave_unless_below(b: &mut Builder, counter: Value, bound: Value, label: Value) {
    let count = b.load(counter, Type::I32, 4);
    let condition = b.compare(Predicate::Slt, count, bound);
    let guard = If::create(b, condition, &[]);
    let (staying, leaving) = (guard.then_block(b), guard.else_block(b));
    Yield::build(&mut b.at_end(staying), &[]);
    Break::build(&mut b.at_end(leaving), label, &[]);
}

fn step(b: &mut Builder, counter: Value) {
    let (count, one) = (b.load(counter, Type::I32, 4), b.int(1, Type::I32));
    let next = Binary::build(b, count, one, BinaryKind::Add, Flags::NSW);
    b.store(counter, next, 4);
}
