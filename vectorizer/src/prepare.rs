//! Brings a kernel into the form that the vectoriser takes. No fact of a launch is known yet.

use kiln_dialects::cir::Func;
use kiln_ir::{Module, Report};
use kiln_optimizer::{
    forget_fast_math, inline_all, relax_arithmetic, simplify, split_until_settled,
};

use crate::own_vectors::keeps_own_vectors;
use crate::tags::tag_generic_pointers;

/// Makes `kernel` the module's only definition of a function, with no calls to others, simplified
/// and mostly in the form of [`split_vectors`](kiln_optimizer::split_vectors()).
pub fn prepare_for_host(m: &mut Module, kernel: Func) -> Result<(), Report> {
    inline_all(m, kernel, simplify)?;
    scalarize_for_host(m, kernel);
    if relax_arithmetic(m, kernel) {
        simplify(m, kernel);
    }
    forget_fast_math(m, kernel);
    tag_generic_pointers(m, kernel);
    Ok(())
}

/// Splits vectors into scalars, unless the kernel's own vectors serve better. Says whether they do
/// not.
pub(crate) fn scalarize_for_host(m: &mut Module, kernel: Func) -> bool {
    simplify(m, kernel);
    let splits = !keeps_own_vectors(m, kernel);
    if splits {
        split_until_settled(m, kernel);
    }
    splits
}
