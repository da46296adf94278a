//! Variables at program scope, and their first values.

mod constants;
mod initializer;

use kiln_dialects::llvm::Global;
use rspirv::spirv::{Decoration, StorageClass};

pub use constants::attr_constant;

use crate::Located;
use crate::binary::{Val, Writer};
use crate::program::Program;
use crate::types::storage_class;
use constants::bytes_constant;
use initializer::Contents;

pub fn define(writer: &mut Writer, program: &mut Program, global: Global) -> Located<Val> {
    let module = program.module;
    let here = |what| (module.span(global.0), what);
    let name = global.name(module);
    let class = storage_class(global.addr_space(module)).map_err(here)?;
    let ty = program.types.stored(writer, global.global_type(module));
    let ty = ty.map_err(here)?;
    let align = global.alignment(module).unwrap_or(writer.align_of(ty));
    let initial = match (
        class,
        global.value(module),
        global.initializer_block(module),
    ) {
        (StorageClass::Workgroup, ..) => None,
        (StorageClass::Function | StorageClass::Generic, ..) => {
            return Err(here(format!("`{name}`, which is in no memory that lasts")));
        }
        (_, None, None) => return Err(here(format!("`{name}`, which is not defined"))),
        (_, Some(value), _) => Some(match module.attr_bytes(value) {
            Some(bytes) => bytes_constant(writer, bytes, align),
            None => attr_constant(writer, module, value, ty),
        }),
        (_, _, Some(block)) => {
            Some(match initializer::evaluate(writer, program, block)? {
                // It may be an empty string, which Mesa's `printf` takes only as an array.
                Contents::Zero if ty == writer.int_type(8) => bytes_constant(writer, &[0], align),
                contents => contents.write(writer, module, ty).map_err(here)?.val,
            })
        }
    };
    let ty = initial.map_or(ty, |initial| initial.ty);
    let variable = writer.variable(class, ty, initial.map(|initial| initial.id));
    writer.name(variable.id, name);
    writer.align(variable, align);
    if global.constant(module) {
        writer.decorate(variable.id, Decoration::Constant, &[]);
    }
    Ok(variable)
}
