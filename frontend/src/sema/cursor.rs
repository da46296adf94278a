//! Walks the elements of an aggregate, as the values and designators of an initialiser name them.

use kiln_ir::Span;

use super::{Name, Sema};
use crate::limits;
use crate::types::{Kind, RecordId, Type};

/// The element that the next value in a pair of braces is for.
pub struct Cursor {
    /// From the aggregate in the braces, down through those whose braces were left out.
    levels: Vec<Level>,
    /// How many elements of the outermost aggregate have been reached.
    pub reached: u64,
}

#[derive(Clone, Copy)]
struct Level {
    ty: Type,
    offset: u64,
    position: u64,
}

impl Cursor {
    pub fn new(ty: Type, offset: u64) -> Cursor {
        Cursor {
            levels: vec![Level {
                ty,
                offset,
                position: 0,
            }],
            reached: 0,
        }
    }

    /// Returns to the outermost aggregate, as a designator does.
    pub fn restart(&mut self) {
        self.levels.truncate(1);
    }

    /// What the current element is a part of.
    pub fn whole(&self) -> Type {
        self.levels[self.levels.len() - 1].ty
    }

    fn innermost(&mut self) -> &mut Level {
        let last = self.levels.len() - 1;
        &mut self.levels[last]
    }
}

impl Sema<'_> {
    /// The type and offset of the current element, or `None` past the last.
    pub fn current(&self, cursor: &Cursor) -> Option<(Type, u64)> {
        let &Level {
            ty,
            offset,
            position,
        } = cursor.levels.last()?;
        if let Kind::Record(id) = ty.kind {
            let field = self.tree.types.records[id]
                .fields
                .get(usize::try_from(position).ok()?)?;
            return Some((field.ty, offset + field.offset));
        }
        let (element, length) = self.tree.types.array(ty)?;
        let is_inside = position < length.unwrap_or(limits::TYPE_BYTES);
        is_inside.then(|| (element, offset + position * self.tree.types.size(element)))
    }

    pub fn advance(&self, cursor: &mut Cursor) {
        cursor.reached = cursor
            .reached
            .max(cursor.levels[0].position.saturating_add(1));
        loop {
            let level = cursor.innermost();
            level.position = match level.ty.kind {
                Kind::Record(id) if self.tree.types.records[id].is_union => u64::MAX,
                _ => level.position.saturating_add(1),
            };
            if cursor.levels.len() == 1 || self.current(cursor).is_some() {
                return;
            }
            cursor.levels.pop();
        }
    }

    /// Each union that the current element lies in, as its offset and type, with the member.
    pub fn unions_around(&self, cursor: &Cursor) -> Vec<((u64, RecordId), u64)> {
        let records = &self.tree.types.records;
        let union = |level: &Level| match level.ty.kind {
            Kind::Record(id) if records[id].is_union => Some(((level.offset, id), level.position)),
            _ => None,
        };
        cursor.levels.iter().filter_map(union).collect()
    }

    /// Moves into the current element. False if there is none.
    pub fn descend(&self, cursor: &mut Cursor) -> bool {
        let current = self.current(cursor);
        cursor.levels.extend(current.map(|(ty, offset)| Level {
            ty,
            offset,
            position: 0,
        }));
        current.is_some()
    }

    /// `.name`. False after an error.
    pub fn designate_member(&mut self, cursor: &mut Cursor, name: Name) -> bool {
        let whole = cursor.whole();
        let Some(path) = self.tree.types.member_path(whole, name.symbol) else {
            self.type_error(
                name.span,
                whole,
                &format!("{{}} has no member `{}`", self.names.get(name.symbol)),
            );
            return false;
        };
        for (step, &(position, _)) in path.iter().enumerate() {
            if step > 0 {
                self.descend(cursor);
            }
            cursor.innermost().position = position as u64;
        }
        true
    }

    /// `[index]`. False after an error.
    pub fn designate_element(&mut self, cursor: &mut Cursor, index: i128, span: Span) -> bool {
        let level = cursor.innermost();
        let whole = level.ty;
        level.position = u64::try_from(index).unwrap_or(u64::MAX);
        let exists = matches!(whole.kind, Kind::Array(_)) && self.current(cursor).is_some();
        if !exists {
            self.type_error(span, whole, &format!("{{}} has no element {index}"));
        }
        exists
    }
}
