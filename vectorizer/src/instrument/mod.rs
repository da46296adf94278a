//! Makes a kernel check its own accesses, for `--check`.
//!
//! This comes before every optimisation that could drop or merge an access. Each pointer gets its
//! `origins`: the object that it was derived from, and its offset there. The `guards` compare
//! those with the object's size, and tell the checker's shadow memory what work-items share.

mod guards;
mod hooks;
mod origins;
mod prepare;
mod sites;

use kiln_abi::check::Plan;
use kiln_dialects::cir::Func;
use kiln_ir::{Builder, Module, Report};

use self::guards::Guards;
use self::hooks::Hooks;
use self::origins::Origins;
pub use self::prepare::{flatten_for_checking, trust_pointers_in};
use self::sites::AccessSites;

/// Instruments a kernel that [`flatten_for_checking`] has made ready. With `disjoint`, the code is
/// only right for launches whose buffers do not overlap.
pub fn instrument(module: &mut Module, kernel: Func, disjoint: bool) -> Result<Plan, Report> {
    let ops = module.nested_ops(kernel.0);
    let access_sites = AccessSites::of(module, kernel, &ops, disjoint);
    let body = kernel.block(module).expect("a kernel has a body");
    let (start, span) = (module.start_of(body), module.span(kernel.0));
    let b = &mut Builder::new(module, start, span);
    let mut hooks = Hooks::new(b);
    let origins = Origins::follow(b, kernel, &ops, &mut hooks);
    let arguments = kernel.param_types(b).len();
    let sites = Guards::new(&origins, &mut hooks, arguments).place(b, &ops, access_sites);
    let name = kernel.name(module);
    if sites.len() > Plan::MAX_SITES {
        return Err(Report::message(format!(
            "kernel `{name}` has {} accesses to check; the limit is {}",
            sites.len(),
            Plan::MAX_SITES
        )));
    }
    Ok(Plan {
        kernel: name.to_owned(),
        objects: origins.objects,
        arguments,
        sites,
    })
}
