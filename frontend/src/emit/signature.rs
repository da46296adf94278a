//! A kernel's arguments, spelled as in clang's `kernel_arg_*` metadata.

use kiln_abi::signature::{KernelArg, KernelSignature};
use kiln_ir::AddressSpace;

use crate::names::Names;
use crate::tree::{Function, Tree, Variable};
use crate::types::{Handle, Kind, Qualifiers, Type, Types};

pub fn of_kernel(tree: &Tree, kernel: &Function, names: &Names) -> KernelSignature {
    let speller = TypePrinter {
        types: &tree.types,
        names,
    };
    let hints = [
        (kernel.hints.local_size).map(|[x, y, z]| format!("work_group_size_hint({x},{y},{z})")),
        (kernel.hints.vector_type)
            .map(|ty| format!("vec_type_hint({})", tree.types.kind_name(ty.kind, names))),
    ];
    KernelSignature {
        name: names.get(kernel.name).into(),
        args: kernel
            .parameters
            .iter()
            .map(|&id| speller.argument(&tree.variables[id]))
            .collect(),
        required_local_size: kernel.required_local_size,
        required_sub_group_size: kernel.required_sub_group_size,
        hints: hints.into_iter().flatten().collect::<Vec<_>>().join(" "),
    }
}

/// A type's name with no typedefs, and with the qualifiers and address space of whatever it points to.
pub fn resolved(tree: &Tree, ty: Type, names: &Names) -> String {
    let types = &tree.types;
    match types.pointee(ty) {
        Some(pointee) => format!(
            "{}{} {}*",
            pointee.qualifiers.keywords().collect::<String>(),
            pointee.address_space().keyword(),
            resolved(tree, pointee, names)
        ),
        None => TypePrinter { types, names }.resolved(ty),
    }
}

struct TypePrinter<'a> {
    types: &'a Types,
    names: &'a Names,
}

impl TypePrinter<'_> {
    fn argument(&self, parameter: &Variable) -> KernelArg {
        let pointee = self.types.pointee(parameter.ty);
        let described = pointee.unwrap_or(parameter.ty);
        let star = if pointee.is_some() { "*" } else { "" };
        let (address_space, access) = match parameter.ty.kind {
            Kind::Handle(Handle::Image(_, access)) => (AddressSpace::Global, access.keyword()),
            _ => {
                let declared = pointee.and(parameter.declared_space);
                (declared.unwrap_or(described.address_space()), "none")
            }
        };
        let mut qualifiers = pointee.map_or(Qualifiers::NONE, |pointee| pointee.qualifiers);
        if address_space == AddressSpace::Constant {
            qualifiers = qualifiers | Qualifiers::CONST;
        }
        if parameter.ty.qualifiers.contains(Qualifiers::RESTRICT) {
            qualifiers = qualifiers | Qualifiers::RESTRICT;
        }
        KernelArg {
            name: self.names.get(parameter.name).into(),
            address_space,
            access_qualifier: access.into(),
            type_name: self.written(described) + star,
            base_type_name: self.resolved(described) + star,
            type_qualifiers: qualifiers.keywords().collect::<Vec<_>>().join(" "),
            size: self.types.layout(described).map_or(0, |layout| layout.size),
            align: self.types.align(described),
        }
    }

    /// The innermost element of an array, and the brackets that lead to it.
    fn dimensions(&self, mut ty: Type) -> (Type, String) {
        let mut brackets = String::new();
        while let Some((element, length)) = self.types.array(ty) {
            brackets += &format!(
                "[{}]",
                length.map_or(String::new(), |length| length.to_string())
            );
            ty = element;
        }
        (ty, brackets)
    }

    /// With typedefs kept, but for those that must go when the qualifiers do.
    fn written(&self, mut ty: Type) -> String {
        while let Some(alias) = ty
            .alias
            .expand()
            .map(|id| &self.types.aliases[id])
            .filter(|alias| alias.qualified)
        {
            ty.alias = alias.inner.into();
        }
        let (element, brackets) = self.dimensions(ty);
        let plain = self.types.display(element, self.names);
        match self.types.alias_name(ty) {
            Some(name) => self.names.get(name).into(),
            None if brackets.is_empty() => plain,
            // An array keeps its qualifiers, and then clang does not shorten `unsigned`.
            None => {
                let qualifiers: String = ty
                    .qualifiers
                    .keywords()
                    .flat_map(|word| [word, " "])
                    .collect();
                let unsigned = plain
                    .strip_prefix('u')
                    .filter(|_| element.is_integer() && element.alias.is_none());
                let name = unsigned.map_or(plain.clone(), |rest| format!("unsigned {rest}"));
                format!(
                    "{qualifiers}__{} {name}{brackets}",
                    ty.address_space().keyword()
                )
            }
        }
    }

    fn resolved(&self, ty: Type) -> String {
        let (mut element, brackets) = self.dimensions(ty);
        element.alias = element
            .alias
            .expand()
            .and_then(|id| self.types.aliases[id].enumeration)
            .into();
        match element.kind {
            Kind::Vector(scalar, lanes) => {
                format!(
                    "{}{brackets} __attribute__((ext_vector_type({lanes})))",
                    scalar.name()
                )
            }
            Kind::Scalar(scalar) if element.alias.is_none() => {
                self.types.fixed(scalar).name().to_owned() + &brackets
            }
            _ => self.types.display(element, self.names) + &brackets,
        }
    }
}
