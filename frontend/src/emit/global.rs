//! Variables in `constant`, `global` and `local` memory.

use kiln_dialects::cir::{AddressOf, Global, Relocation};
use kiln_ir::{InsertPoint, Symbol, Value};

use super::Emitter;
use crate::tree::{Storage, VariableId};

impl Emitter<'_> {
    pub(super) fn address_of_global(&mut self, id: VariableId) -> Value {
        let name = self.global_name(id);
        let ty = kiln_ir::Type::ptr(self.tree.variables[id].ty.address_space());
        AddressOf::build(&mut self.b, name, ty)
    }

    fn global_name(&mut self, id: VariableId) -> Symbol {
        self.globals[id].unwrap_or_else(|| {
            let variable = &self.tree.variables[id];
            let name = match variable.is_external && self.is_part() {
                true => self.names.get(variable.name).to_owned(),
                false => self.unique_name(variable.name),
            };
            let name = self.b.symbol(&name);
            self.globals[id] = Some(name);
            self.wanted_globals.push(id);
            name
        })
    }

    /// Defines those that have been named, and any that those point to, before the functions.
    pub(super) fn define_globals(&mut self) {
        let body = self.b.body();
        self.b.point = self
            .b
            .first_op(body)
            .map_or(InsertPoint::End(body), InsertPoint::Before);
        for (id, variable) in self.tree.variables.iter() {
            if variable.is_external && self.is_part() {
                self.global_name(id);
            }
        }
        let mut done = 0;
        while let Some(&id) = self.wanted_globals.get(done) {
            done += 1;
            self.define_global(id);
        }
    }

    fn define_global(&mut self, id: VariableId) {
        let variable = &self.tree.variables[id];
        let (mut bytes, mut relocations) = (None, Vec::new());
        let mut size = self.tree.types.size(variable.ty);
        match &variable.storage {
            Storage::Static(data) => {
                // The values of a flexible member lie beyond its type.
                size = data.bytes.len() as u64;
                let length = data
                    .bytes
                    .iter()
                    .rposition(|&byte| byte != 0)
                    .map_or(0, |last| last + 1);
                bytes = Some(self.b.bytes_attr(&data.bytes[..length]));
                for (&offset, &(target, addend)) in &data.pointers {
                    relocations.push(Relocation {
                        offset,
                        global: self.global_name(target),
                        addend,
                    });
                }
            }
            Storage::External if self.is_part() => return,
            Storage::External => {
                let message = format!(
                    "`{}` is used, but never defined",
                    self.names.get(variable.name)
                );
                self.diagnostics.error(variable.span, message);
            }
            Storage::Group | Storage::Automatic => {}
        }
        let (name, ty) = (
            self.global_name(id),
            kiln_ir::Type::ptr(variable.ty.address_space()),
        );
        let align = self.variable_align(id);
        self.b.location = variable.span;
        let global = Global::build(&mut self.b, name, ty, size, align, bytes);
        global.set_relocation_list(&mut self.b, &relocations);
    }
}
