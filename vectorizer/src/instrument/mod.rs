//! Makes a kernel check its own accesses, for `--check`.
//!
//! This comes before every optimisation that could drop or merge an access. Each pointer gets its
//! `origins`: the object that it was derived from, and its offset there. The `guards` compare
//! those with the object's size, and tell the checker's shadow memory what work-items share.
//! `definedness` follows values that were never set.

mod builtins;
mod definedness;
mod guards;
mod hooks;
mod origins;
mod prepare;
mod sites;

use kiln_abi::check::Plan;
use kiln_dialects::cir::Func;
use kiln_ir::{Builder, Module, Report};

pub use self::builtins::announce_copies;
use self::definedness::{Marks, Suspects};
use self::guards::Guards;
use self::hooks::Hooks;
use self::origins::Origins;
pub use self::prepare::{flatten_for_checking, trust_pointers_in};
use self::sites::AccessSites;

/// Instruments a kernel that [`flatten_for_checking`] has made ready. With `disjoint`, the code is
/// only right for launches whose buffers do not overlap. Unless it `follows_buffers`, it takes all
/// their bytes to be written.
pub fn instrument(
    module: &mut Module,
    kernel: Func,
    disjoint: bool,
    follows_buffers: bool,
) -> Result<Plan, Report> {
    let ops = module.nested_ops(kernel.0);
    let access_sites = AccessSites::of(module, kernel, &ops, disjoint);
    let suspects = Suspects::of(module, &ops, follows_buffers);
    let body = kernel.block(module).expect("a kernel has a body");
    let (start, span) = (module.start_of(body), module.span(kernel.0));
    let b = &mut Builder::new(module, start, span);
    let mut hooks = Hooks::new(b);
    let mut origins = Origins::follow(b, kernel, &ops, &mut hooks, suspects.in_local_memory);
    Marks::new(&suspects, &mut origins, &mut hooks).follow(b, &ops);
    let arguments = kernel.param_types(b).len();
    Guards::new(&mut origins, &mut hooks, arguments).place(b, &ops, access_sites);
    builtins::watch_builtins(b, kernel, &ops, &origins, &mut hooks);
    let (name, sites) = (kernel.name(module), hooks.sites);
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
