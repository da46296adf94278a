//! Brings a kernel into the form that the vectoriser takes. No fact of a launch is known yet.

use kiln_abi::target::VectorIsa;
use kiln_dialects::cir::Func;
use kiln_ir::{Attr, Module, Report};
use kiln_optimizer::{forget_fast_math, relax_arithmetic, simplify, split_until_settled};

use crate::own_vectors::{OWN_VECTORS, keeps_own_vectors};
use crate::tags::tag_generic_pointers;
use crate::{calls, partial_sums, sub_groups};

/// Leaves only `kernel` and the `no_inline` functions that it calls, simplified. The kernel is
/// mostly in the form of [`split_vectors`](kiln_optimizer::split_vectors()). Every choice that
/// affects rounding has then been made.
pub fn prepare_for_host(m: &mut Module, kernel: Func, isa: VectorIsa) -> Result<(), Report> {
    sub_groups::fix_size(m, kernel);
    calls::settle(m, kernel)?;
    let functions = calls::callees_first(m, kernel);
    for &function in &functions {
        if function == kernel {
            scalarize_for_host(m, kernel, isa);
            if partial_sums::make(m, kernel) {
                m.set_attr(kernel.0, OWN_VECTORS, Attr::Unit);
                simplify(m, kernel);
            }
        } else {
            simplify(m, function);
        }
        if relax_arithmetic(m, function) {
            simplify(m, function);
        }
        forget_fast_math(m, function);
    }
    tag_generic_pointers(m, &functions);
    Ok(())
}

/// Splits vectors into scalars, unless the kernel's own vectors serve better. Says whether they do
/// not.
pub(crate) fn scalarize_for_host(m: &mut Module, kernel: Func, isa: VectorIsa) -> bool {
    simplify(m, kernel);
    let splits = !keeps_own_vectors(m, kernel, isa.cpu());
    if splits {
        split_until_settled(m, kernel);
    }
    splits
}
