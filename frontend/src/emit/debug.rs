//! Describes variables and their types for a debugger.

use kiln_abi::debug::{self, Declaration, Encoding, Member, VARIABLE};
use kiln_dialects::cir::{Alloca, Build};
use kiln_ir::{Attr, Span, Type as IrType};

use super::Emitter;
use crate::names::Symbol;
use crate::tree::{Function, Storage, VariableId};
use crate::types::{Kind, Scalar, Type};

impl Emitter<'_> {
    /// At the start of the function, once its parameters have their memory.
    pub(super) fn describe_variables(&mut self, function: &Function) {
        let parameters = function.parameters.iter().zip((1..).map(Some));
        for (&id, argument) in parameters.chain(function.locals.iter().map(|id| (id, None))) {
            self.describe(id, argument);
        }
    }

    fn describe(&mut self, id: VariableId, argument: Option<u32>) {
        let variable = &self.tree.variables[id];
        let is_in_memory = matches!(variable.storage, Storage::Automatic | Storage::Group);
        if variable.name == Symbol::EMPTY
            || matches!(variable.ty.kind, Kind::Handle(_))
            || !is_in_memory
        {
            return;
        }
        self.b.location = Span::UNKNOWN;
        let address = self.variable(id).address;
        let own = self.b.defined_by::<Alloca>(address);
        let alloca = own.unwrap_or_else(|| {
            self.b.location = variable.span;
            let slot = self.prologue(|b| Alloca::build(b, 8, 8));
            self.b.location = Span::UNKNOWN;
            self.b.store(slot, address, 8);
            self.b.defined_by(slot).expect("it was just built")
        });
        let number = Attr::int(self.declarations.variables.len() as i64, IrType::I32);
        self.b.set_attr(alloca.0, VARIABLE, number);
        let ty = self.debug_type(variable.ty);
        self.declarations.variables.push(Declaration {
            name: self.names.get(variable.name).into(),
            ty,
            argument,
            scope_end: variable.scope_end,
            is_indirect: own.is_none(),
        });
    }

    fn debug_type(&mut self, ty: Type) -> u32 {
        if let Some(&known) = self.debug_types.get(&ty.kind) {
            return known;
        }
        // A struct may point to itself, so its number comes first.
        let number = self.declarations.types.len();
        self.declarations.types.push(debug::Type::Pointer(None));
        self.debug_types.insert(ty.kind, number as u32);
        self.declarations.types[number] = kiln_ir::with_stack(|| self.new_debug_type(ty));
        number as u32
    }

    fn new_debug_type(&mut self, ty: Type) -> debug::Type {
        let types = &self.tree.types;
        let size = |ty| types.layout(ty).map_or(0, |layout| layout.size);
        let (bytes, name) = (size(ty), types.kind_name(ty.kind, self.names));
        let mut array = |element, length, is_vector| debug::Type::Array {
            element: self.debug_type(element),
            length,
            bytes,
            is_vector,
        };
        match (ty.kind, types.array(ty)) {
            (_, Some((element, length))) => array(element, length.unwrap_or(0), false),
            (Kind::Vector(scalar, lanes), _) => {
                array(scalar.into(), u64::from(lanes).next_power_of_two(), true)
            }
            (Kind::Scalar(scalar), _) => {
                let encoding = match scalar {
                    Scalar::Bool => Encoding::Boolean,
                    _ if scalar.is_float() => Encoding::Float,
                    _ if scalar.is_signed() => Encoding::Signed,
                    _ => Encoding::Unsigned,
                };
                debug::Type::Number {
                    name,
                    bytes,
                    encoding,
                }
            }
            (Kind::Record(id), _) => {
                let record = &types.records[id];
                let members = record.fields.iter().map(|field| Member {
                    name: self.names.get(field.name).into(),
                    ty: self.debug_type(field.ty),
                    offset: field.offset,
                    bytes: size(field.ty),
                });
                debug::Type::Record {
                    name: name.rsplit(' ').next().unwrap_or_default().into(),
                    bytes,
                    is_union: record.is_union,
                    members: members.collect(),
                }
            }
            _ => {
                let pointee = types.pointee(ty).filter(|pointee| !pointee.is_void());
                debug::Type::Pointer(pointee.map(|pointee| self.debug_type(pointee)))
            }
        }
    }
}
