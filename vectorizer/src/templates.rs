//! What a call with a vector form carries: its cost, and the name of its callee's *template*. That is a
//! copy with its vectors split and its body in one scope, as a segment's is.

use kiln_dialects::cir::{Call, Func, Scope};
use kiln_ir::{Module, Name, Op};

use crate::attributes::Fields;

pub const COST: Name = Name("kiln.call_cost");

/// The part of a cost estimate that a call passes on.
pub struct CallCost {
    pub scalar: f32,
    pub vector: f32,
    pub scattered: f32,
    pub scattered_elements: u32,
}

impl CallCost {
    /// `None` unless `op` is a call that has a vector form.
    pub fn of(m: &Module, op: Op) -> Option<CallCost> {
        let fields = Fields::of(m, m.cast::<Call>(op)?.0, COST).ok()?;
        let get = |key| fields.number(key).ok();
        Some(CallCost {
            scalar: get("scalar")? as f32,
            vector: get("vector")? as f32,
            scattered: get("scattered")? as f32,
            scattered_elements: get("elements")? as u32,
        })
    }
}

pub fn template_name(m: &Module, call: Call) -> String {
    format!("{}.template", m.str(call.callee(m)))
}

/// The scope that is a template's body.
pub fn scope_of(m: &Module, template: Func) -> Option<Scope> {
    m.cast(m.ops(template.block(m)?).next()?)
}
