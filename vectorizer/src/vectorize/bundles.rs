//! Has a loop carry a [slab](super::slabs) for a *bundle*: values that it updates alike, each from its
//! own component of what it loads. The sums of a `float4` in a matrix product are one.

use kiln_dialects::cir::{self, Extract, Load, Loop, Splat};
use kiln_ir::{Builder, InsertPoint, Module, Op, OpState, Type, Value};
use kiln_optimizer::constructs::does_alike;
use kiln_optimizer::loops::latch;

use super::Vectorizer;
use super::access::{AccessPattern, Site};
use super::control::Variable;
use super::slabs::{is_elementwise, is_slab};
use super::values::Lanes;
use crate::shape::{Shape, Shapes};

/// Each update is compared with the others, op by op.
const MAX_UPDATES: usize = 256;
const MAX_OPS: usize = 128;

/// The next value of a carried one, in postfix order.
struct Update {
    carried: Value,
    terms: Vec<Term>,
    ops: usize,
    /// Which component it takes from every load, and of how many.
    component: Option<(i64, u32)>,
}

#[derive(Clone, Copy)]
enum Term {
    Carried,
    Uniform(Value),
    Loaded(Value),
    Op(Op),
}

pub(super) struct Bundle {
    /// By component.
    carried: Vec<Value>,
    terms: Vec<Term>,
    slab: Variable,
}

impl Update {
    /// `None` unless the value and its steps have no other use, but to leave the loop.
    fn of(m: &Module, lp: Loop, carried: Value, next: Value, shapes: &Shapes) -> Option<Update> {
        let mut update = Update {
            carried,
            terms: Vec::new(),
            ops: 0,
            component: None,
        };
        update.add(m, lp, next, shapes)?;
        let is_own =
            |user| (update.terms.iter()).any(|term| matches!(*term, Term::Op(op) if op == user));
        let leaves = |user| m.is::<cir::Break>(user);
        let is_alone = m.users(carried).all(|user| is_own(user) || leaves(user));
        (is_alone && update.component.is_some() && m.ty(carried) != Type::I1).then_some(update)
    }

    fn add(&mut self, m: &Module, lp: Loop, value: Value, shapes: &Shapes) -> Option<()> {
        let in_body = |&op: &Op| m.parent_op(op) == Some(lp.0);
        let term = if value == self.carried {
            Term::Carried
        } else if shapes.is_uniform(value) {
            Term::Uniform(value)
        } else if let Some(extract) = m.defined_by::<Extract>(value) {
            let load = m.defined_by::<Load>(extract.vector(m))?;
            let site = Site::of(m, load.0).filter(|_| in_body(&load.0))?;
            let pattern = AccessPattern::of(shapes.get(site.address), site.ty, false);
            let component = (m.constant_int(extract.lane(m))?, site.ty.lanes());
            let fits = matches!(pattern, AccessPattern::Span { step } if is_slab(site, step))
                && site.ty == m.ty(load.result(m))
                && *self.component.get_or_insert(component) == component;
            fits.then_some(Term::Loaded(load.result(m)))?
        } else {
            let op = m.defining_op(value).filter(in_body)?;
            let fits = is_elementwise(m, op)
                && m.users(value).count() == 1
                && shapes.get(value) == Shape::Varying
                && self.ops < MAX_OPS;
            fits.then_some(())?;
            self.ops += 1;
            (m.operands(op).iter()).try_for_each(|&operand| self.add(m, lp, operand, shapes))?;
            Term::Op(op)
        };
        self.terms.push(term);
        Some(())
    }

    fn is_like(&self, m: &Module, other: &Update) -> bool {
        let are_alike = |pair| match pair {
            (&Term::Carried, &Term::Carried) => true,
            (&Term::Uniform(a), &Term::Uniform(b)) | (&Term::Loaded(a), &Term::Loaded(b)) => a == b,
            (&Term::Op(a), &Term::Op(b)) => does_alike(m, a, b),
            _ => false,
        };
        self.terms.len() == other.terms.len() && self.terms.iter().zip(&other.terms).all(are_alike)
    }
}

/// The updates of each bundle, by component.
fn find(m: &Module, lp: Loop, shapes: &Shapes) -> Vec<Vec<Update>> {
    let Some(latch) = latch(m, lp).filter(|_| lp.carried(m).len() <= MAX_UPDATES) else {
        return Vec::new();
    };
    let pairs = lp.carried(m).iter().zip(latch.values(m));
    let updates = pairs.filter_map(|(&carried, &next)| Update::of(m, lp, carried, next, shapes));
    let mut bundles: Vec<Vec<Update>> = Vec::new();
    for update in updates {
        let has_room = |bundle: &&mut Vec<Update>| {
            bundle[0].is_like(m, &update)
                && bundle.iter().all(|it| it.component != update.component)
        };
        match bundles.iter_mut().find(has_room) {
            Some(bundle) => bundle.push(update),
            None => bundles.push(vec![update]),
        }
    }
    bundles.retain_mut(|bundle| {
        bundle.sort_by_key(|update| update.component);
        let parts = bundle.len() as u32;
        (0..)
            .zip(&*bundle)
            .all(|(at, update)| update.component == Some((at, parts)))
    });
    bundles
}

impl Vectorizer<'_> {
    /// For a loop that all lanes run together, before its copy. `variables` hold the first values.
    pub(super) fn start_bundles(&mut self, lp: Loop, variables: &[Variable]) -> Vec<Bundle> {
        let found = find(&self.b, lp, self.shapes);
        let start = |mut updates: Vec<Update>| {
            let carried = Vec::from_iter(updates.iter().map(|update| update.carried));
            let firsts = Vec::from_iter(carried.iter().map(|value| {
                let position = lp.carried(&self.b).iter().position(|it| it == value);
                self.get(variables[position.expect("the loop carries it")])
            }));
            let first = self.zipped(&firsts);
            let slab = self.variable(self.b.ty(first));
            self.set(slab, first);
            let terms = updates.swap_remove(0).terms;
            Bundle {
                carried,
                terms,
                slab,
            }
        };
        found.into_iter().map(start).collect()
    }

    /// At the start of a round. Only what leaves the loop takes the components from there, so all
    /// else that the round does with them is removed later.
    pub(super) fn bind_bundles(&mut self, bundles: &[Bundle]) {
        for bundle in bundles {
            let slab = self.get(bundle.slab);
            for (&value, part) in bundle.carried.iter().zip(self.unzipped(slab)) {
                self.lanes.insert(value, Lanes::Vector(part));
            }
        }
    }

    /// Before `latch`, the end of the loop's copy.
    pub(super) fn update_bundles(&mut self, bundles: &[Bundle], latch: Op) {
        self.b.point = InsertPoint::Before(latch);
        for bundle in bundles {
            let (mut stack, length) = (Vec::new(), bundle.slab.ty.lanes());
            for &term in &bundle.terms {
                let slab = match term {
                    Term::Carried => self.get(bundle.slab),
                    Term::Uniform(value) => {
                        let scalar = self.first(value);
                        let ty = self.b.ty(scalar).vector(length);
                        Splat::build(&mut self.b, scalar, ty)
                    }
                    Term::Loaded(value) => {
                        let parts = self.parts(value);
                        let loaded = self.loaded_slabs.get(&parts).copied();
                        loaded.unwrap_or_else(|| self.zipped(&parts))
                    }
                    Term::Op(op) => on_slabs(&mut self.b, op, &mut stack, length),
                };
                stack.push(slab);
            }
            self.set(bundle.slab, stack[0]);
        }
    }
}

/// A copy of `op` that takes its operands off `stack`.
fn on_slabs(b: &mut Builder, op: Op, stack: &mut Vec<Value>, length: u32) -> Value {
    b.location = b.span(op);
    let mut state = OpState::like(b, op);
    let operands = stack.split_off(stack.len() - state.operands.len());
    state.operands = operands.into();
    state.result_types[0] = state.result_types[0].vector(length);
    let copy = b.insert(state);
    b.result(copy)
}
