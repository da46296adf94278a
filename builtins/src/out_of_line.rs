//! The built-ins that host code calls, as inlining so seldom-used code would double compile time.

use kiln_abi::host::OUT_OF_LINE_SUFFIX;
use kiln_abi::target::{AddressBits, Target};
use kiln_dialects::builtin::Overload;
use kiln_dialects::cir::Func;
use kiln_frontend::Options;
use kiln_ir::{Module, Report};

use crate::link::link_whole;

/// A module whose function `(T *lanes, int count)` applies a scalar overload to each lane in place.
pub fn for_each_lane(overload: &Overload, target: Target) -> Result<(Module, Func), Report> {
    let Overload { name, gentype, .. } = overload;
    let text = format!(
        "void each({gentype} *lanes, int count) {{
            #pragma clang loop vectorize(disable) unroll(disable)
            for (int i = 0; i < count; i++)
                lanes[i] = {name}(lanes[i]);
        }}"
    );
    let mut module = kiln_frontend::compile("built-ins", &text, &Options::default())?.module;
    link_whole(&mut module, target).map_err(|error| Report::new(&module.sources, [*error]))?;
    let function = Func(module.lookup("each").expect("the text defines it"));
    let name = module.symbol(&(overload.mangle(AddressBits::Bits64) + OUT_OF_LINE_SUFFIX));
    function.set_sym_name(&mut module, name);
    Ok((module, function))
}
