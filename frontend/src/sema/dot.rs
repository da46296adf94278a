//! Dot products of four bytes. Each is the built-in that takes them packed in a word, as the IR's
//! types do not say which operand has a sign.

use kiln_dialects::builtin::Name;
use kiln_ir::Span;

use super::Sema;
use crate::tree::ExprId;
use crate::types::{Kind, Scalar};

impl Sema<'_> {
    /// `stem` is `dot` or `dot_acc_sat`. `None` unless the first two arguments are four bytes each.
    pub(super) fn byte_dot(
        &mut self,
        stem: &str,
        arguments: &[ExprId],
        span: Span,
    ) -> Option<ExprId> {
        let (&factors, rest) = arguments.split_first_chunk::<2>()?;
        let [first, second] = factors.map(|factor| match self.ty(factor).kind {
            Kind::Vector(Scalar::Char, 4) => Some('s'),
            Kind::Vector(Scalar::UChar, 4) => Some('u'),
            _ => None,
        });
        let signs = String::from_iter([first?, second?]);
        let result = if signs == "uu" { "uint" } else { "int" };
        let name = Name::parse(&format!("{stem}_4x8packed_{signs}_{result}"))?;
        let as_word = Name::parse("as_uint")?;
        let words = factors.map(|factor| self.call_builtin(as_word, &[factor], span));
        Some(self.call_builtin(name, &[&words, rest].concat(), span))
    }
}
