//! What a schedule or a trial may decide in place of the cost model. It is kept on the kernel until launch,
//! and yields there to what the local size allows and to what must stay scalar to be right.

use kiln_abi::host::Lean;
use kiln_dialects::cir::Func;
use kiln_ir::{Attr, Module, Name, Type};

use crate::attributes::{dictionary, flag};
use crate::items::MAX_WIDTH;

const VECTOR_WIDTH: Name = Name("kiln.vector_width");
const COARSENING: Name = Name("kiln.coarsening");
const NO_SPECULATION: Name = Name("kiln.no_speculation");
const LEANS: Name = Name("kiln.leans");

pub const ATTRIBUTES: [Name; 4] = [VECTOR_WIDTH, COARSENING, NO_SPECULATION, LEANS];

pub const MAX_COARSENING: u32 = 8;

#[derive(Clone, Copy)]
pub struct Choices {
    pub vector_width: Option<u32>,
    pub coarsening: Option<u32>,
    pub may_speculate: bool,
    leans: [bool; Lean::ALL.len()],
}

impl Choices {
    pub fn of(module: &Module, kernel: Func) -> Choices {
        let read = |name, most| {
            let value = module.attr(kernel.0, name)?.as_int()?;
            u32::try_from(value)
                .ok()
                .filter(|&value| is_allowed(value, most))
        };
        Choices {
            vector_width: read(VECTOR_WIDTH, MAX_WIDTH),
            coarsening: read(COARSENING, MAX_COARSENING),
            may_speculate: module.attr(kernel.0, NO_SPECULATION).is_none(),
            leans: Lean::ALL.map(|lean| {
                let leans = module.attr(kernel.0, LEANS);
                leans.is_some_and(|leans| module.attr_entry(leans, lean.name()).is_some())
            }),
        }
    }

    pub fn leans(self, lean: Lean) -> bool {
        self.leans[lean as usize]
    }
}

pub fn set_leans(module: &mut Module, kernel: Func, leans: &[Lean]) {
    let entries = Vec::from_iter(leans.iter().map(|lean| (lean.name(), flag(true))));
    let attr = (!leans.is_empty()).then(|| dictionary(module, &entries));
    module.set_attr(kernel.0, LEANS, attr);
}

/// How many neighbouring work-items share a vector; 1 for scalar code.
pub fn set_vector_width(module: &mut Module, kernel: Func, width: u32) -> Result<(), String> {
    set(module, kernel, VECTOR_WIDTH, "width", width, MAX_WIDTH)
}

/// How many rows of work-items along y run together; 1 for each alone.
pub fn set_coarsening(module: &mut Module, kernel: Func, factor: u32) -> Result<(), String> {
    set(module, kernel, COARSENING, "factor", factor, MAX_COARSENING)
}

/// Has every work-item take the most general vector code, which few do otherwise.
pub fn forbid_speculation(module: &mut Module, kernel: Func) {
    module.set_attr(kernel.0, NO_SPECULATION, Attr::Unit);
}

fn is_allowed(value: u32, most: u32) -> bool {
    value.is_power_of_two() && value <= most
}

fn set(
    module: &mut Module,
    kernel: Func,
    name: Name,
    what: &str,
    value: u32,
    most: u32,
) -> Result<(), String> {
    if !kernel.is_kernel(module) {
        return Err(format!("`{}` is not a kernel", kernel.name(module)));
    }
    if !is_allowed(value, most) {
        return Err(format!(
            "the {what} is {value}, but must be a power of two up to {most}"
        ));
    }
    module.set_attr(kernel.0, name, Attr::int(value.into(), Type::I32));
    Ok(())
}
