//! The arguments of `printf`, and whether they fit its format.

use kiln_abi::printf::{self, Class, Piece};

use super::Sema;
use crate::tree::{ExprId, ExprKind, Storage};
use crate::types::{Kind, Scalar, Type};
use crate::warning::Warning;

impl Sema<'_> {
    /// An argument after the format, promoted as C does. Vectors stay as they are.
    pub(super) fn printed(&mut self, argument: ExprId) -> ExprId {
        let ty = self.ty(argument);
        let promoted = match ty.kind {
            // No conversion prints more than 64 bits.
            Kind::Scalar(scalar) if scalar.is_wide() => Scalar::integer(64, scalar.is_signed()),
            Kind::Scalar(scalar) if !scalar.is_float() => scalar.promoted(),
            Kind::Scalar(_) if self.has_double => Scalar::Double,
            Kind::Scalar(_) => Scalar::Float,
            Kind::Vector(..) | Kind::Pointer(_) => return argument,
            _ => return self.type_error(self.span(argument), ty, "`printf` cannot print {}"),
        };
        self.convert(argument, promoted.into())
    }

    /// Warns of the first thing that is wrong, if the format is a literal.
    pub(super) fn check_format(&mut self, arguments: &[ExprId]) {
        let Some(format) = self.literal_bytes(arguments[0]) else {
            return;
        };
        if let Err((at, message)) = self.fit_format(format, arguments) {
            self.diagnostics
                .warning(Warning::Format, self.span(at), message);
        }
    }

    fn literal_bytes(&self, mut pointer: ExprId) -> Option<&[u8]> {
        while let ExprKind::Convert(inner) | ExprKind::AddressOf(inner) = self.kind(pointer) {
            pointer = inner;
        }
        let ExprKind::Variable(id) = self.kind(pointer) else {
            return None;
        };
        let variable = &self.tree.variables[id];
        match &variable.storage {
            Storage::Static(data) if variable.ty.is_aggregate() => Some(&data.bytes),
            _ => None,
        }
    }

    fn fit_format(&self, format: &[u8], arguments: &[ExprId]) -> Result<(), (ExprId, String)> {
        let in_format = |message| (arguments[0], message);
        let pieces = printf::parse(format)
            .map_err(|text| in_format(format!("`printf` has no conversion `{text}`")))?;
        let mut rest = arguments[1..].iter();
        for piece in pieces {
            let Piece::Conversion(conversion) = piece else {
                continue;
            };
            let stars = std::iter::repeat_n((Class::Signed, 1), conversion.stars());
            for (class, lanes) in stars.chain([(conversion.class(), conversion.lanes)]) {
                let missing = || in_format("this format needs more arguments".into());
                let &argument = rest.next().ok_or_else(missing)?;
                let ty = self.ty(argument);
                if !is_of_class(ty, class) || ty.lanes() != lanes {
                    let (wanted, given) = (description(class, lanes), self.show(ty));
                    return Err((
                        argument,
                        format!("the format takes {wanted} here, not {given}"),
                    ));
                }
            }
        }
        Ok(())
    }
}

fn is_of_class(ty: Type, class: Class) -> bool {
    match class {
        Class::String | Class::Pointer => ty.is_pointer(),
        _ => !ty.is_pointer() && ty.has_floats() == (class == Class::Float),
    }
}

fn description(class: Class, lanes: u8) -> String {
    let noun = match class {
        Class::String => "string",
        Class::Pointer => "pointer",
        Class::Float => "floating-point number",
        Class::Signed | Class::Unsigned | Class::Character => "whole number",
    };
    match lanes {
        1 => format!("a {noun}"),
        _ => format!("a vector of {lanes} {noun}s"),
    }
}
