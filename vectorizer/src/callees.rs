//! Finds the called functions that can run a vector of work-items at a time, and what that costs.
//!
//! Each gets a [template](crate::templates), from which `vectorize` makes the vector functions.

use kiln_abi::cpu::Cpu;
use kiln_dialects::cir::{AnyOp, Break, Build, Func, Return, Scope};
use kiln_ir::{AddressSpace, Builder, InsertPoint, Module, Type, Value, ValueMap};
use kiln_optimizer::split_until_settled;
use rustc_hash::FxHashMap;

use crate::attributes::{dictionary, number};
use crate::calls::{callees_first, calls_in};
use crate::cost::CostEstimate;
use crate::items::Items;
use crate::plan::Goal;
use crate::scalar_arms;
use crate::shape::{LaneSet, Shape, Shapes};
use crate::structure::body_of;
use crate::templates::{COST, scope_of};

/// Vector copies of more ops than this would take LLVM minutes.
const MOST_OPS: usize = 20_000;

/// Costs may double with each level of calls, and must stay numbers.
const GREATEST_COST: f32 = 1e12;

pub fn offer_vector_forms(m: &mut Module, root: Func, goal: Goal, items: &Items) {
    let mut functions = callees_first(m, root);
    functions.pop();
    let sizes = functions
        .iter()
        .map(|function| m.nested_ops(function.0).len());
    if sizes.sum::<usize>() > MOST_OPS {
        return;
    }
    let mut costs = FxHashMap::default();
    for function in functions.into_iter().chain([root]) {
        for call in calls_in(m, function) {
            m.set_attr(call.0, COST, costs.get(&call.callee(m)).copied());
        }
        if function == root || function.block(m).is_none() {
            continue;
        }
        let template = make_template(m, function);
        let Some(estimate) = estimate(m, template, goal.lane_set(items), goal.isa.cpu()) else {
            continue;
        };
        scalar_arms::mark(m, &estimate.scalar_arms);
        let count = |cost: f32| Some(number(cost.min(GREATEST_COST) as u64));
        let entries = [
            ("scalar", count(estimate.scalar_cost)),
            ("vector", count(estimate.vector_cost)),
            ("scattered", count(estimate.scattered_cost)),
            ("elements", count(estimate.scattered_elements as f32)),
        ];
        costs.insert(function.sym_name(m), dictionary(m, &entries));
    }
}

fn make_template(m: &mut Module, function: Func) -> Func {
    let b = &mut Builder::before(m, function.0);
    let template = Func(b.clone_op(function.0, &mut ValueMap::default()));
    let name = format!("{}.template", function.name(b));
    let name = b.symbol(&name);
    template.set_sym_name(b, name);
    split_until_settled(b, template);

    let (top, results) = (body_of(b, template.0), template.result_types(b).to_vec());
    let parts = results
        .iter()
        .flat_map(|ty| vec![ty.element(); ty.lanes() as usize]);
    let (ops, params) = (b.op_list(top), template.param_types(b).to_vec());
    b.point = InsertPoint::End(top);
    let scope = Scope::create(b, &Vec::from_iter(parts));
    Return::build(b, &[]);
    let (ty, inside) = (
        b.function_type(&params, &[]),
        InsertPoint::End(scope.block(b)),
    );
    template.set_function_type(b, ty);
    for op in ops {
        b.move_op(op, inside);
    }
    for op in b.nested_ops(scope.0) {
        if b.is::<Return>(op) {
            b.point = InsertPoint::Before(op);
            let parts = b
                .operands(op)
                .first()
                .copied()
                .map(|value| components(b, value));
            let label = scope.label(b);
            Break::build(b, label, &parts.unwrap_or_default());
            b.erase(op);
        }
    }
    template
}

fn components(b: &mut Builder, value: Value) -> Vec<Value> {
    match b.ty(value) {
        ty if ty.is_vector() => (0..ty.lanes()).map(|lane| b.lane(value, lane)).collect(),
        _ => vec![value],
    }
}

/// `None` if the template has no vector form.
fn estimate(
    m: &Module,
    template: Func,
    lane_set: LaneSet,
    cpu: &'static Cpu,
) -> Option<CostEstimate> {
    let (scope, params) = (scope_of(m, template)?, m.args(body_of(m, template.0)));
    // A work-item might wait there for another of its vector.
    let may_wait = |op| match AnyOp::of(m, op) {
        AnyOp::Load(load) => load.volatile(m),
        other => matches!(other, AnyOp::Atomic(_) | AnyOp::CompareExchange(_)),
    };
    let with = |shape: &dyn Fn(Type) -> Shape| {
        let seeds = params.iter().map(|&param| (param, shape(m.ty(param))));
        CostEstimate::of(
            m,
            scope.0,
            &Shapes::seeded(m, scope.0, lane_set, seeds),
            None,
            None,
            cpu,
        )
    };
    let has_form = !m.nested_ops(scope.0).into_iter().any(may_wait)
        && with(&|_| Shape::Varying).must_be_scalar.is_none();
    has_form.then(|| {
        with(&|ty| match ty.address_space() {
            None | Some(AddressSpace::Private | AddressSpace::Generic) => Shape::Varying,
            Some(_) => Shape::UNIFORM,
        })
    })
}
