//! Works around built-ins that drivers get wrong.

use kiln_dialects::cir::{Build, Predicate};
use kiln_ir::{Builder, Module};

/// A saturating conversion of NaN must give zero, and some drivers give the least integer.
pub(crate) fn avoid_driver_faults(module: &mut Module) {
    for call in crate::calls_in(module, module.root()) {
        let overload = call.lane_overload(module);
        if overload
            .is_some_and(|overload| overload.name.saturate && overload.gentype.base.is_float())
        {
            let (input, ty) = (call.args(module)[0], module.ty(call.args(module)[0]));
            let builder = &mut Builder::before(module, call.0);
            let is_number = builder.compare(Predicate::Ord, input, input);
            let zero = builder.zero(ty);
            let number = builder.select(is_number, input, zero);
            module.set_operands(call.0, &[number]);
        }
    }
}
