//! Initialisers, as flat lists of values at byte offsets, and the variables that they define.

use kiln_ir::{AddressSpace, Span};

use super::{Name, Sema, StorageClass};
use crate::limits;
use crate::names::Symbol;
use crate::tree::{
    ExprId, ExprKind, Initialiser, Part, StaticData, StmtId, StmtKind, Storage, VariableId,
};
use crate::types::{Kind, Qualifiers, Scalar, Type};
use crate::warning::Warning;

/// With more constant parts than this, copying a table is shorter than storing each.
const MOST_STORES: usize = 32;

impl Sema<'_> {
    /// Whether a string literal can fill an object of this type.
    pub fn takes_string(&self, ty: Type) -> bool {
        let element = self
            .tree
            .types
            .array(ty)
            .and_then(|(element, _)| element.scalar());
        matches!(element, Some(Scalar::Char | Scalar::UChar))
    }

    /// Whether `value` is for a whole object of type `ty`, and not for its first element.
    pub fn initialises_whole(&self, ty: Type, value: ExprId) -> bool {
        !ty.is_aggregate()
            || self.string_literal(value).is_some() && self.takes_string(ty)
            || matches!(ty.kind, Kind::Record(_)) && self.tree.types.compatible(ty, self.ty(value))
    }

    fn string_literal(&self, value: ExprId) -> Option<&[u8]> {
        let ExprKind::Variable(id) = self.kind(value) else {
            return None;
        };
        let variable = &self.tree.variables[id];
        let is_string = variable.name == Symbol::EMPTY && self.takes_string(variable.ty);
        match &variable.storage {
            Storage::Static(data) if is_string => Some(&data.bytes),
            _ => None,
        }
    }

    /// Records that `value` is for the object at `offset`. Gives how many elements a string filled.
    pub fn add_part(
        &mut self,
        parts: &mut Initialiser,
        ty: Type,
        offset: u64,
        value: ExprId,
    ) -> u64 {
        let span = self.span(value);
        let Some((element, length)) = self.tree.types.array(ty) else {
            parts.push((offset, Part::Value(self.assigned(value, ty))));
            return 1;
        };
        let Some(bytes) = self
            .string_literal(value)
            .filter(|_| self.takes_string(ty))
            .map(<[u8]>::to_vec)
        else {
            self.type_error(span, self.ty(value), "an array needs its values in braces");
            return 1;
        };
        let length = length.unwrap_or(bytes.len() as u64);
        if bytes.len() as u64 > length + 1 {
            self.diagnostics.warning(
                Warning::ExcessInitialisers,
                span,
                format!("this string is cut to fit {}", self.show(ty)),
            );
        }
        for (at, &byte) in (offset..offset + length).zip(&bytes) {
            let character =
                self.integer(byte.into(), element.scalar().unwrap_or(Scalar::Char), span);
            parts.push((at, Part::Value(character)));
        }
        length
    }

    /// `ty`, with `length` if it is an array that had none.
    pub fn completed(&mut self, ty: Type, length: u64, span: Span) -> Type {
        match self.tree.types.array(ty) {
            Some((element, None)) => self.array_type(element, Some(length), span),
            _ => ty,
        }
    }

    pub(super) fn require_size(&mut self, id: VariableId) {
        let (ty, span) = (self.tree.variables[id].ty, self.tree.variables[id].span);
        if self.tree.types.layout(ty).is_none() {
            self.tree.variables[id].ty =
                self.bad_type(span, ty, "a variable cannot have the incomplete type {}");
        } else if matches!(
            self.tree.variables[id].storage,
            Storage::Automatic | Storage::Group
        ) && self.tree.types.size(ty) > limits::VARIABLE_BYTES
        {
            let (space, limit) = (ty.address_space().keyword(), limits::VARIABLE_BYTES >> 20);
            let message = format!("this `{space}` variable is too large: the limit is {limit} MiB");
            self.diagnostics.fatal(span, message);
        }
    }

    /// Counts the bytes of a static variable against the limit. False if they pass it.
    pub(super) fn reserve_static(&mut self, size: u64, span: Span) -> bool {
        self.static_bytes += size;
        let fits = self.static_bytes <= limits::INITIALISED_BYTES;
        if !fits {
            let limit = limits::INITIALISED_BYTES >> 20;
            self.diagnostics.fatal(
                span,
                format!("too much constant and static data: the limit is {limit} MiB"),
            );
        }
        fits
    }

    /// Counts values that a range of elements repeats against the limit. False if they pass it.
    pub fn reserve_parts(&mut self, count: u64, span: Span) -> bool {
        self.repeated_parts = self.repeated_parts.saturating_add(count);
        let limit = limits::REPEATED_VALUES;
        let what = "values in ranges of elements";
        // A driver takes such a value as lightly as a token.
        if self.repeated_parts > limits::TOKENS as u64 {
            self.diagnostics.refuse_growth(span, what, limit as usize);
        } else if self.repeated_parts > limit {
            self.diagnostics.refuse(span, what, limit as usize);
        }
        self.repeated_parts <= limit
    }

    /// Ends a declaration that has no initialiser.
    pub fn leave_uninitialised(&mut self, id: VariableId, class: Option<StorageClass>, span: Span) {
        if class == Some(StorageClass::Extern) {
            return;
        }
        self.require_size(id);
        let variable = &self.tree.variables[id];
        match variable.storage {
            Storage::External if variable.ty.space == Some(AddressSpace::Constant) => {
                self.type_error(
                    span,
                    variable.ty,
                    "a `constant` variable needs an initialiser",
                );
            }
            Storage::External => self.define_static(id, &Vec::new()),
            _ => {}
        }
    }

    /// Ends a declaration with its initialiser, and gives what must happen at run time.
    pub fn initialise(
        &mut self,
        id: VariableId,
        ty: Type,
        parts: Initialiser,
        name: Name,
    ) -> Option<StmtKind> {
        self.tree.variables[id].ty = ty;
        self.require_size(id);
        let is_fixed =
            ty.qualifiers.contains(Qualifiers::CONST) || ty.space == Some(AddressSpace::Constant);
        if is_fixed
            && !ty.is_volatile()
            && ty.scalar().is_some()
            && let [(_, Part::Value(value))] = parts[..]
        {
            let value = self.folded(value);
            self.tree.variables[id].constant = self.tree.constant(value);
        }
        match self.tree.variables[id].storage {
            Storage::Automatic => return Some(self.fill_automatic(id, parts)),
            Storage::External => self.define_static(id, &parts),
            Storage::Group => self
                .diagnostics
                .error(name.span, "a `local` variable cannot have an initialiser"),
            Storage::Static(_) => {
                self.redefinition(name, self.tree.variables[id].span, "defined twice")
            }
        }
        None
    }

    fn fill_automatic(&mut self, id: VariableId, parts: Initialiser) -> StmtKind {
        let (ty, span) = (self.tree.variables[id].ty, self.tree.variables[id].span);
        let is_dense = !ty.is_invalid() && self.tree.types.size(ty) <= 128 * parts.len() as u64;
        if parts.len() > MOST_STORES
            && is_dense
            && let Ok(data) = self.static_data(self.tree.types.size(ty), &parts)
        {
            let table = Type::from(ty.kind).in_space(AddressSpace::Constant);
            return StmtKind::Copy {
                to: id,
                from: self.unnamed_variable(table, Storage::Static(data), span),
            };
        }
        StmtKind::Initialise(id, parts)
    }

    /// The size of `ty`, with room for the elements that `parts` give a flexible member.
    fn static_size(&self, ty: Type, parts: &Initialiser) -> u64 {
        let types = &self.tree.types;
        let Kind::Record(id) = ty.kind else {
            return types.size(ty);
        };
        let last = types.records[id].fields.last();
        let Some((start, (element, None))) =
            last.and_then(|last| Some((last.offset, types.array(last.ty)?)))
        else {
            return types.size(ty);
        };
        let ends = parts.iter().map(|&(offset, part)| match part {
            Part::Value(value) => offset + types.size(self.ty(value)),
            Part::Zeros(ty) => offset + types.size(ty),
        });
        let filled = ends.fold(start, u64::max) - start;
        types
            .size(ty)
            .max(start + filled.next_multiple_of(types.size(element).max(1)))
    }

    fn define_static(&mut self, id: VariableId, parts: &Initialiser) {
        let (ty, span) = (self.tree.variables[id].ty, self.tree.variables[id].span);
        let size = self.static_size(ty, parts);
        if !self.reserve_static(size, span)
            || self.tree.types.layout(ty).is_none()
            || ty.is_invalid()
        {
            return;
        }
        let data = self.static_data(size, parts).unwrap_or_else(|value| {
            self.type_error(
                self.span(value),
                self.ty(value),
                "this initialiser is not a constant",
            );
            StaticData {
                bytes: vec![0; size as usize],
                ..StaticData::default()
            }
        });
        self.tree.variables[id].storage = Storage::Static(data);
    }

    /// `(type){ … }`
    pub fn compound_literal(
        &mut self,
        ty: Type,
        parts: Initialiser,
        span: Span,
        first_mark: u32,
    ) -> ExprId {
        let (space, storage) = match (self.function, ty.space) {
            (None, _) | (_, Some(AddressSpace::Constant)) => {
                (AddressSpace::Constant, Storage::External)
            }
            _ => (AddressSpace::Private, Storage::Automatic),
        };
        let ty = ty.in_space(space);
        let id = self.unnamed_variable(ty, storage, span);
        let name = Name {
            symbol: Symbol::EMPTY,
            span,
        };
        let fill: Option<StmtId> = self
            .initialise(id, ty, parts, name)
            .map(|kind| self.statement(kind, span, first_mark));
        let kind = fill.map_or(ExprKind::Variable(id), |fill| ExprKind::Literal(id, fill));
        self.add(kind, self.tree.variables[id].ty, span)
    }
}
