//! Types, and the definitions of the named structs among them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use kiln_dialects::builtin::Base;
use kiln_dialects::llvm;
use kiln_ir::{AddressSpace, Module, Type, TypeData, TypeKind};

use super::spelling::{commas, quoted, when};

pub struct Types<'m> {
    module: &'m Module,
    gpu_image_type: Option<&'m str>,
    constant_is_global: bool,
    /// The named structs that have been mentioned.
    named: RefCell<BTreeSet<Type>>,
}

impl<'m> Types<'m> {
    pub fn new(
        module: &'m Module,
        gpu_image_type: Option<&'m str>,
        constant_is_global: bool,
    ) -> Self {
        Types {
            module,
            gpu_image_type,
            constant_is_global,
            named: RefCell::default(),
        }
    }

    /// The target's number for one of SPIR's address spaces. On both NVIDIA and AMD, constant memory
    /// is 4, and generic pointers are the flat ones of space 0.
    pub fn space(&self, number: u32) -> u32 {
        match AddressSpace::from_number(number).filter(|_| self.gpu_image_type.is_some()) {
            Some(AddressSpace::Constant) if self.constant_is_global => AddressSpace::Global as u32,
            Some(AddressSpace::Constant) => 4,
            Some(AddressSpace::Generic) => 0,
            _ => number,
        }
    }

    pub fn name(&self, ty: Type) -> impl Display {
        fmt::from_fn(move |f| self.write(f, ty))
    }

    /// Defines the structs named so far, and those that they name.
    pub fn definitions(&self) -> String {
        let (mut text, mut defined) = (String::new(), BTreeSet::new());
        while !self.named.borrow().is_empty() {
            for ty in self
                .named
                .take()
                .into_iter()
                .filter(|&ty| defined.insert(ty))
            {
                if let Some(TypeData::Struct { fields, packed, .. }) = self.module.type_data(ty) {
                    put!(
                        text,
                        "{} = type {}\n",
                        self.name(ty),
                        self.fields(fields, *packed)
                    );
                }
            }
        }
        text
    }

    fn fields(&self, fields: &[Type], packed: bool) -> String {
        let fields = commas(fields.iter().map(|&field| self.name(field)));
        format!("{}{{{fields}}}{}", when(packed, "<"), when(packed, ">"))
    }

    fn write(&self, f: &mut Formatter, ty: Type) -> fmt::Result {
        if ty.is_vector() {
            return write!(f, "<{} x {}>", ty.lanes(), self.name(ty.element()));
        }
        match (ty.kind(), self.module.type_data(ty)) {
            (_, Some(data)) => self.write_compound(f, ty, data),
            (TypeKind::Void, _) => f.write_str("void"),
            (TypeKind::Float(16), _) => f.write_str("half"),
            (TypeKind::Float(32), _) => f.write_str("float"),
            (TypeKind::Float(_), _) => f.write_str("double"),
            (TypeKind::LlvmPtr(0), _) => f.write_str("ptr"),
            (TypeKind::LlvmPtr(space), _) => write!(f, "ptr addrspace({})", self.space(space)),
            _ => write!(f, "{ty}"),
        }
    }

    fn write_compound(&self, f: &mut Formatter, ty: Type, data: &TypeData) -> fmt::Result {
        match (data, llvm::target_type(self.module, ty)) {
            (TypeData::Array { len, element }, _) => write!(f, "[{len} x {}]", self.name(*element)),
            (
                TypeData::Struct {
                    name: Some(name), ..
                },
                _,
            ) => {
                self.named.borrow_mut().insert(ty);
                write!(f, "%{}", quoted(name.as_bytes()))
            }
            (TypeData::Struct { fields, packed, .. }, _) => {
                f.write_str(&self.fields(fields, *packed))
            }
            (
                TypeData::LlvmFunction {
                    result,
                    params,
                    variadic,
                },
                _,
            ) => {
                let params = params.iter().map(|&param| self.name(param).to_string());
                write!(
                    f,
                    "{} ({})",
                    self.name(*result),
                    commas(params.chain(variadic.then(|| "...".into())))
                )
            }
            (_, Some(target)) if let Some(image) = self.gpu_image_type => {
                f.write_str(if target.handle() == Some(Base::Event) {
                    "ptr"
                } else {
                    image
                })
            }
            (_, Some(target)) => {
                write!(
                    f,
                    "target({}{}",
                    quoted(target.name.as_bytes()),
                    when(target.void_param, ", void")
                )?;
                target
                    .int_params
                    .iter()
                    .try_for_each(|number| write!(f, ", {number}"))?;
                f.write_str(")")
            }
            // Only an op of another dialect gives such a type, and that op is reported.
            _ => f.write_str(&self.module.type_text(ty)),
        }
    }
}
