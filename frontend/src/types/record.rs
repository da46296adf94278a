//! Structs and unions, and where their members lie.

use kiln_ir::AddressSpace;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Kind, Layout, RecordId, Type, Types};
use crate::limits;
use crate::names::Symbol;

pub struct Record {
    pub is_union: bool,
    /// Such as `struct S`; without a tag, the first typedef's name, or empty.
    pub name: Symbol,
    pub fields: Vec<Field>,
    /// The field that is, or holds, the member of each name.
    pub positions: FxHashMap<Symbol, usize>,
    /// `None` until the closing brace.
    pub layout: Option<Layout>,
    holds_offsets: bool,
}

#[derive(Clone, Copy)]
pub struct Field {
    /// Empty for a struct or union whose members count as this one's.
    pub name: Symbol,
    pub ty: Type,
    pub offset: u64,
}

pub struct FieldDeclaration {
    pub name: Symbol,
    pub ty: Type,
    pub packed: bool,
    pub align: Option<u64>,
}

impl Types {
    pub fn new_record(&mut self, is_union: bool, name: Symbol) -> RecordId {
        let positions = FxHashMap::default();
        self.records.push(Record {
            is_union,
            name,
            fields: Vec::new(),
            positions,
            layout: None,
            holds_offsets: false,
        })
    }

    /// Whether it is, or holds, a pointer to `local` or `private` memory. On a GPU that is an offset,
    /// for which zero may be a good value.
    pub fn holds_offsets(&self, mut ty: Type) -> bool {
        while let Some((element, Some(1..))) = self.array(ty) {
            ty = element;
        }
        match ty.kind {
            Kind::Record(id) => self.records[id].holds_offsets,
            _ => self.pointee(ty).is_some_and(|pointee| {
                matches!(
                    pointee.address_space(),
                    AddressSpace::Local | AddressSpace::Private
                )
            }),
        }
    }

    /// Places the members, none aligned to more than `pack`, and gives the size.
    pub fn lay_out(
        &mut self,
        id: RecordId,
        members: &[FieldDeclaration],
        mut align: u64,
        pack: Option<u64>,
    ) -> u64 {
        let mut end = 0u64;
        for member in members {
            let natural = if member.packed {
                1
            } else {
                self.align(member.ty)
            };
            let wanted = natural
                .max(member.align.unwrap_or(1))
                .min(pack.unwrap_or(u64::MAX));
            let offset = if self.records[id].is_union {
                0
            } else {
                end.next_multiple_of(wanted)
            };
            end = end.max(offset + self.layout(member.ty).map_or(0, |layout| layout.size));
            align = align.max(wanted);
            self.records[id].holds_offsets |= self.holds_offsets(member.ty);
            self.records[id].fields.push(Field {
                name: member.name,
                ty: member.ty,
                offset,
            });
        }
        let size = end.next_multiple_of(align);
        self.records[id].layout = Some(Layout {
            size: size.min(limits::TYPE_BYTES),
            align,
        });
        size
    }

    /// The fields that lead to a member, through anonymous ones, each with its position.
    pub fn member_path(&self, mut ty: Type, name: Symbol) -> Option<SmallVec<[(usize, Field); 2]>> {
        let mut path = SmallVec::new();
        while let Kind::Record(id) = ty.kind {
            let position = *self.records[id].positions.get(&name)?;
            let field = *self.records[id].fields.get(position)?;
            path.push((position, field));
            if field.name == name {
                return Some(path);
            }
            ty = field.ty;
        }
        None
    }
}
