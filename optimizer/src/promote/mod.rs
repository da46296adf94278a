//! Turns private variables into SSA values.
//!
//! A variable qualifies if its address goes nowhere but into plain accesses at constant offsets.
//! Its copies and fills become loads and stores, it is cut into slots, and one walk of the
//! function gives each load the value last stored.

mod accesses;
mod copies;
mod rename;
mod slots;

use kiln_dialects::cir::{Alloca, Func};
use kiln_ir::Module;

use accesses::Variable;
use slots::Slots;

/// Replaces allocas by values, results and carried values.
pub fn promote(m: &mut Module, func: Func) -> bool {
    let allocas = m.nested_ops(func.0).into_iter();
    let allocas: Vec<Alloca> = allocas.filter_map(|op| m.cast(op)).collect();
    let find = |m: &Module| -> Vec<Variable> {
        allocas
            .iter()
            .filter_map(|&alloca| Variable::of(m, alloca))
            .collect()
    };
    let mut variables = find(m);
    let expanded = copies::expand(m, &variables);
    if expanded {
        variables = find(m);
    }
    let mut slots = Slots::default();
    variables.retain(|variable| slots.add(m, variable));
    let Some(body) = func.block(m).filter(|_| !variables.is_empty()) else {
        return expanded;
    };
    rename::rename(m, body, &slots);
    for variable in variables {
        for op in variable.addresses {
            m.erase(op);
        }
    }
    true
}
