//! Control flow. A uniform construct stays as it is. In a divergent one, lanes that take an exit
//! leave their values in variables and wait at its target until no lane is left inside.
//!
//! Each arm or body of a divergent construct runs in a scope of its own, its *region*. All lanes
//! that are running take an exit together, so the exit goes on to break out of the region.

use kiln_dialects::cir::{
    self, AnyOp, BinaryKind, Break, Build, CastKind, Continue, If, Loop, Poison, Predicate, Scope,
    Unlikely, Unreachable, Yield,
};
use kiln_ir::{Block, Effect, InsertPoint, Op, Trait, Type, Value};

use super::Vectorizer;
use super::values::Lanes;
use crate::scalar_arms;
use crate::shape::Shape;
use crate::slots::{slot, slot_align};
use crate::structure::{break_if, is_out_of_line};
use kiln_optimizer::constructs::{end_of, is_bare};

/// An arm with at most so many simple ops costs less than testing whether any lane takes it.
const MAX_UNGUARDED_OPS: usize = 10;

#[derive(Clone, Copy)]
pub struct Variable {
    pub slot: Value,
    pub ty: Type,
}

/// Where the exits to one construct leave their values.
#[derive(Clone, Default)]
pub struct Target {
    results: Vec<Variable>,
    carried: Vec<Variable>,
    /// The lanes that have reached the construct's end, if those may be fewer than entered it.
    arrived: Option<Variable>,
    /// The lanes that run a loop's next round, if those may change.
    continuing: Option<Variable>,
    /// The label of the construct's copy.
    label: Option<Value>,
}

impl Vectorizer<'_> {
    /// Memory holds no `i1`. Without mask registers, a mask is also fastest as lanes of 32 bits.
    fn stored_type(&self, ty: Type) -> Type {
        match ty.element() {
            Type::I1
                if ty.is_vector()
                    && self.lane_block.isa.cpu().has_mask_registers
                    && ty.lanes() >= 8 =>
            {
                Type::int(ty.lanes())
            }
            Type::I1 => ty.with_element(Type::I32),
            _ => ty,
        }
    }

    pub(super) fn variable(&mut self, ty: Type) -> Variable {
        let stored = self.stored_type(ty);
        let (slot, nothing) = (
            slot(&mut self.b, stored),
            Poison::build(&mut self.b, stored),
        );
        self.b.store(slot, nothing, slot_align(stored));
        Variable { slot, ty }
    }

    fn mask_variable(&mut self, lanes: Option<Value>) -> Variable {
        let ty = self.wide(Type::I1);
        let (variable, lanes) = (
            self.variable(ty),
            lanes.unwrap_or_else(|| self.b.int(0, ty)),
        );
        self.set(variable, lanes);
        variable
    }

    pub(super) fn set(&mut self, variable: Variable, value: Value) {
        let stored = self.stored_type(variable.ty);
        let kind = if stored.lanes() == variable.ty.lanes() {
            CastKind::SExt
        } else {
            CastKind::Bitcast
        };
        let value = self.b.convert(kind, value, stored);
        self.b.store(variable.slot, value, slot_align(stored));
    }

    pub(super) fn get(&mut self, variable: Variable) -> Value {
        let stored = self.stored_type(variable.ty);
        let value = self.b.load(variable.slot, stored, slot_align(stored));
        if stored != variable.ty && stored.lanes() == variable.ty.lanes() {
            self.b.compare_int(Predicate::Slt, value, 0)
        } else {
            self.b.convert(CastKind::Bitcast, value, variable.ty)
        }
    }

    pub(super) fn variables_for(&mut self, values: &[Value]) -> Vec<Variable> {
        let variable = |&value: &Value| {
            let ty = self.b.ty(value);
            self.variable(if self.shapes.get(value) == Shape::Varying {
                self.wide(ty)
            } else {
                ty
            })
        };
        values.iter().map(variable).collect()
    }

    /// With `blend`, only the active lanes of the variables change.
    pub(super) fn assign(&mut self, variables: &[Variable], values: &[Value], blend: bool) {
        for (&variable, &value) in variables.iter().zip(values) {
            let mut new = if variable.ty == self.b.ty(value) {
                self.first(value)
            } else {
                self.vector(value)
            };
            if let Some(mask) = self.mask.filter(|_| blend) {
                let old = self.get(variable);
                new = self.b.select(mask, new, old);
            }
            self.set(variable, new);
        }
    }

    pub(super) fn bind(&mut self, values: &[Value], variables: &[Variable]) {
        for (&value, &variable) in values.iter().zip(variables) {
            let current = self.get(variable);
            let is_scalar = variable.ty == self.b.ty(value);
            self.lanes.insert(
                value,
                if is_scalar {
                    Lanes::First(current)
                } else {
                    Lanes::Vector(current)
                },
            );
        }
    }

    pub(super) fn construct(&mut self, op: Op) {
        let (entry_mask, results) = (self.mask, self.b.results(op).to_vec());
        let target = Target {
            results: self.variables_for(&results),
            arrived: self.shapes.is_leaky(op).then(|| self.mask_variable(None)),
            ..Target::default()
        };
        self.targets.insert(op, target.clone());
        match (AnyOp::of(&self.b, op), self.shapes.is_divergent(op)) {
            (AnyOp::If(branch), false) => self.uniform_if(branch),
            (AnyOp::If(branch), true) => self.divergent_if(branch),
            (AnyOp::Loop(repeat), _) => match self.lane_block.packs.get(&op) {
                Some(pack) if self.mask.is_none() => self.repeat_from_pack(repeat, pack),
                _ => self.repeat(repeat),
            },
            (_, true) => self.region(Scope(op).block(&self.b), false),
            (_, false) => {
                let copy = Scope::create(&mut self.b, &[]);
                self.target(op).label = Some(copy.label(&self.b));
                self.fill(copy.block(&self.b), |v| v.block(Scope(op).block(&v.b)));
            }
        }
        self.mask = entry_mask;
        if let Some(arrived) = target.arrived {
            self.mask = Some(self.get(arrived));
            self.leave_region_if_empty(false);
        }
        self.bind(&results, &target.results);
    }

    fn target(&mut self, construct: Op) -> &mut Target {
        self.targets
            .get_mut(&construct)
            .expect("exits are inside their targets")
    }

    /// Runs `emit` at the end of `block`, and comes back here with the same mask.
    pub(super) fn fill(&mut self, block: Block, emit: impl FnOnce(&mut Self)) {
        let saved = (self.b.point, self.mask);
        self.b.point = InsertPoint::End(block);
        emit(self);
        (self.b.point, self.mask) = saved;
    }

    fn region(&mut self, source: Block, may_be_empty: bool) {
        self.region_of(|v| {
            if may_be_empty {
                // A call takes every vector register. Told that it is rare, LLVM spills only there.
                let is_rare = v.b.ops(source).any(|op| is_out_of_line(&v.b, op));
                v.leave_region_if_empty(is_rare);
            }
            v.block(source);
        });
    }

    fn region_of(&mut self, emit: impl FnOnce(&mut Self)) {
        let region = Scope::create(&mut self.b, &[]);
        let outer = self.region.replace(region.label(&self.b));
        self.fill(region.block(&self.b), emit);
        self.region = outer;
    }

    fn leave_region_if_empty(&mut self, is_likely: bool) {
        if let (Some(mask), Some(region)) = (self.mask, self.region) {
            let mut is_empty = self.is_empty(mask);
            if is_likely {
                let has_lanes = self.b.not(is_empty);
                let has_lanes = Unlikely::build(&mut self.b, has_lanes);
                is_empty = self.b.not(has_lanes);
            }
            break_if(&mut self.b, is_empty, region);
        }
    }

    fn uniform_if(&mut self, branch: If) {
        let condition = self.first(branch.condition(&self.b));
        let copy = If::create(&mut self.b, condition, &[]);
        self.fill(copy.then_block(&self.b), |v| {
            v.block(branch.then_block(&v.b))
        });
        self.fill(copy.else_block(&self.b), |v| {
            v.block(branch.else_block(&v.b))
        });
    }

    fn divergent_if(&mut self, branch: If) {
        let condition = self.vector(branch.condition(&self.b));
        let opposite = self.b.not(condition);
        let mut arms = [
            (branch.then_block(&self.b), self.active_where(condition)),
            (branch.else_block(&self.b), self.active_where(opposite)),
        ];
        // What an idle arm yields then needs no blend where the other is skipped.
        arms.sort_by_key(|&(arm, _)| !is_bare(&self.b, arm));
        for (arm, mask) in arms {
            self.mask = Some(mask);
            if scalar_arms::is_marked(&self.b, branch, arm) {
                self.region_of(|v| {
                    v.leave_region_if_empty(false);
                    v.scalar_arm(branch, arm);
                    v.op(end_of(&v.b, arm));
                });
            } else {
                self.region(arm, !self.may_run_with_no_lanes(arm));
            }
        }
    }

    fn may_run_with_no_lanes(&self, arm: Block) -> bool {
        let m = &self.b;
        let is_cheap = |op| match AnyOp::of(m, op) {
            AnyOp::CallBuiltin(_) => false,
            AnyOp::Binary(binary) if binary.kind(m) == BinaryKind::FDiv => false,
            _ => {
                m.has_trait(op, Trait::Terminator)
                    || (m.effect(op) == Effect::Pure && self.shapes.speculation(op).is_none())
            }
        };
        m.ops(arm).nth(MAX_UNGUARDED_OPS).is_none() && m.ops(arm).all(is_cheap)
    }

    pub(super) fn repeat(&mut self, repeat: Loop) {
        let (carried, inits) = (
            repeat.carried(&self.b).to_vec(),
            repeat.inits(&self.b).to_vec(),
        );
        let (body, divergent) = (repeat.block(&self.b), self.shapes.is_divergent(repeat.0));
        let variables = self.variables_for(&carried);
        self.assign(&variables, &inits, false);
        if divergent && self.mask.is_none() && self.lane_block.is_hot {
            self.run_rounds_together(repeat, &variables);
        }
        let continuing = (divergent || self.shapes.is_leaky(repeat.0)).then(|| {
            let lanes = self.active_lanes();
            self.mask_variable(Some(lanes))
        });
        let bundles = match (continuing, self.mask) {
            (None, None) => self.start_bundles(repeat, &variables),
            _ => Vec::new(),
        };
        let copy = Loop::create(&mut self.b, &[], &[]);
        let (label, annotation) = (copy.label(&self.b), repeat.annotation(&self.b));
        copy.set_annotation(&mut self.b, annotation);
        let target = self.target(repeat.0);
        (target.carried, target.continuing, target.label) =
            (variables.clone(), continuing, Some(label));
        self.fill(copy.block(&self.b), |v| {
            v.bind(&carried, &variables);
            let Some(continuing) = continuing else {
                v.bind_bundles(&bundles);
                v.block(body);
                return v.update_bundles(&bundles, end_of(&v.b, copy.block(&v.b)));
            };
            v.mask = Some(v.get(continuing));
            if !divergent {
                return v.block(body);
            }
            let none = v.b.int(0, continuing.ty);
            v.set(continuing, none);
            v.region(body, false);
            if v.b.last_op(body).is_some_and(|end| v.is_last_continue(end)) {
                Break::build(&mut v.b, label, &[]);
            } else {
                let lanes = v.get(continuing);
                let is_done = v.is_empty(lanes);
                break_if(&mut v.b, is_done, label);
                Continue::build(&mut v.b, label, &[]);
            }
        });
    }

    /// Whether `exit` is a loop's only `continue` and its last op, so that it can jump at once.
    pub(super) fn is_last_continue(&self, exit: Op) -> bool {
        let m = &self.b;
        m.is::<Continue>(exit)
            && self.shapes.is_sole_exit(exit)
            && cir::exit_of(m, exit).map(|exit| exit.0) == m.parent_op(exit)
    }

    pub(super) fn terminator(&mut self, exit: Op) {
        let Some((construct, values)) =
            cir::exit_of(&self.b, exit).map(|(op, values)| (op, values.to_vec()))
        else {
            return self.leave_region();
        };
        let (target, continues) = (self.target(construct).clone(), self.b.is::<Continue>(exit));
        let divergent = self.shapes.is_divergent(construct);
        let others_wait = divergent && !self.shapes.is_sole_exit(exit);
        let (variables, lanes) = if continues {
            (target.carried, target.continuing)
        } else {
            (target.results, target.arrived)
        };
        self.assign(&variables, &values, others_wait);
        if let Some(lanes) = lanes {
            let mut now = self.active_lanes();
            if others_wait {
                let before = self.get(lanes);
                now = self.b.binary(BinaryKind::Or, before, now);
            }
            self.set(lanes, now);
        }
        match target.label {
            _ if divergent && !self.is_last_continue(exit) => self.leave_region(),
            Some(label) if continues => drop(Continue::build(&mut self.b, label, &[])),
            Some(label) => drop(Break::build(&mut self.b, label, &[])),
            None => drop(Yield::build(&mut self.b, &[])),
        }
    }

    fn leave_region(&mut self) {
        match self.region {
            Some(region) => drop(Break::build(&mut self.b, region, &[])),
            None => drop(Unreachable::build(&mut self.b)),
        }
    }
}
