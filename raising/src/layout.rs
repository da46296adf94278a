//! Where the parts of LLVM's types lie on a SPIR target, and what they become in cir.
//!
//! cir has no aggregates, so a value of one becomes its *leaves*: its scalars and vectors, in order.

use kiln_dialects::{cir, llvm};
use kiln_ir::{AddressSpace, Builder, Module, Type, TypeData, TypeKind, with_stack};
use rustc_hash::FxHashMap;

use crate::{Outcome, unsupported};

/// Of one value. Memory may hold an aggregate of any size.
const MAX_LEAVES: u64 = 1 << 14;

#[derive(Clone, Copy)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
    pub leaves: u64,
}

/// A member of an aggregate, with the bytes and the leaves that come before it.
#[derive(Clone, Copy)]
pub struct Member {
    pub ty: Type,
    pub offset: u64,
    pub first_leaf: u64,
}

pub struct Layout<'s> {
    pub source: &'s Module,
    pub address_bits: u32,
    known: FxHashMap<Type, (Extent, Vec<Member>)>,
}

impl<'s> Layout<'s> {
    pub fn new(source: &'s Module) -> Layout<'s> {
        Layout {
            source,
            address_bits: llvm::address_bits(source).bits(),
            known: FxHashMap::default(),
        }
    }

    pub fn extent(&mut self, ty: Type) -> Extent {
        if let Some(known) = self.known.get(&ty) {
            return known.0;
        }
        let mut members = Vec::new();
        let extent = match self.source.type_data(ty) {
            Some(&TypeData::Array { len, element }) => {
                let each = with_stack(|| self.extent(element));
                Extent {
                    size: each.size.saturating_mul(len),
                    leaves: each.leaves.saturating_mul(len),
                    ..each
                }
            }
            Some(TypeData::Struct { fields, packed, .. }) => {
                let round =
                    |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
                let (mut size, mut align, mut leaves) = (0, 1, 0u64);
                for &ty in fields {
                    let field = with_stack(|| self.extent(ty));
                    let field_align = if *packed { 1 } else { field.align };
                    let offset = round(size, field_align);
                    members.push(Member {
                        ty,
                        offset,
                        first_leaf: leaves,
                    });
                    (size, align) = (offset.saturating_add(field.size), align.max(field_align));
                    leaves = leaves.saturating_add(field.leaves);
                }
                Extent {
                    size: round(size, align),
                    align,
                    leaves,
                }
            }
            other => {
                let bits = match ty.kind() {
                    TypeKind::Int(bits) | TypeKind::Float(bits) if other.is_none() => bits,
                    _ => self.address_bits,
                };
                let size =
                    (u64::from(bits.div_ceil(8)) * u64::from(ty.lanes())).next_power_of_two();
                Extent {
                    size,
                    align: size,
                    leaves: 1,
                }
            }
        };
        self.known.insert(ty, (extent, members));
        extent
    }

    /// The verifier has checked that a struct has the member.
    pub fn member(&mut self, ty: Type, index: i64) -> Member {
        self.extent(ty);
        let element = match self.source.type_data(ty) {
            Some(TypeData::Struct { .. }) => return self.known[&ty].1[index as usize],
            Some(&TypeData::Array { element, .. }) => element,
            _ => ty.element(),
        };
        let each = self.extent(element);
        Member {
            ty: element,
            offset: each.size.wrapping_mul(index as u64),
            first_leaf: each.leaves.wrapping_mul(index as u64),
        }
    }

    pub fn member_at(&mut self, ty: Type, position: &[i64]) -> Member {
        let whole = Member {
            ty,
            offset: 0,
            first_leaf: 0,
        };
        position.iter().fold(whole, |outer, &index| {
            let inner = self.member(outer.ty, index);
            Member {
                ty: inner.ty,
                offset: outer.offset.wrapping_add(inner.offset),
                first_leaf: outer.first_leaf.wrapping_add(inner.first_leaf),
            }
        })
    }

    /// The offset of each leaf, and its type in cir.
    pub fn leaves(&mut self, b: &mut Builder, ty: Type) -> Outcome<Vec<(u64, Type)>> {
        let count = match self.source.type_data(ty) {
            _ if self.extent(ty).leaves > MAX_LEAVES => {
                let what = format!("a value of more than {MAX_LEAVES} members");
                return Err(unsupported(b.location, &what));
            }
            _ if self.extent(ty).leaves == 0 => 0,
            Some(TypeData::Struct { fields, .. }) => fields.len() as i64,
            Some(&TypeData::Array { len, .. }) => len as i64,
            _ => return Ok(vec![(0, self.leaf_type(b, ty)?)]),
        };
        let mut all = Vec::new();
        for index in 0..count {
            let member = self.member(ty, index);
            let leaves = with_stack(|| self.leaves(b, member.ty))?;
            all.extend(
                leaves
                    .into_iter()
                    .map(|(offset, ty)| (member.offset + offset, ty)),
            );
        }
        Ok(all)
    }

    pub fn leaf_types(&mut self, b: &mut Builder, types: &[Type]) -> Outcome<Vec<Type>> {
        let mut all = Vec::new();
        for &ty in types {
            all.extend(self.leaves(b, ty)?.into_iter().map(|leaf| leaf.1));
        }
        Ok(all)
    }

    pub fn leaf_type(&self, b: &mut Builder, ty: Type) -> Outcome<Type> {
        let handle = || llvm::target_type(self.source, ty)?.handle();
        let raised = match ty.kind() {
            TypeKind::Int(1 | 8 | 16 | 32 | 64) | TypeKind::Float(16 | 32 | 64) => Some(ty),
            TypeKind::LlvmPtr(space) => {
                AddressSpace::from_number(space).map(|space| ty.with_element(Type::ptr(space)))
            }
            _ => handle().map(|base| cir::handle_type(b, base)),
        };
        raised.ok_or_else(|| {
            unsupported(
                b.location,
                &format!("the type {}", self.source.type_text(ty)),
            )
        })
    }
}
