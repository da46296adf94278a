//! Which accesses may touch the same bytes.
//!
//! Two do not if they are in different address spaces, in different objects, or a constant distance
//! apart. Types say nothing: kernels pun them freely.

use kiln_dialects::cir::{AnyOp, CastKind, Func, Loop, result_exits, store_size};
use kiln_ir::{AddressSpace, Attr, Module, Name, Op, Symbol, Value, ValueDef};
use smallvec::{SmallVec, smallvec};

use crate::address::Sum;
use crate::constructs::{exit_values, is_construct};

const DISJOINT: Name = Name("kiln.disjoint");

/// How many ops one question may look through, which keeps passes linear.
const SEARCH_LIMIT: usize = 32;

/// Records that no two pointer arguments of `kernel` reach the same memory.
pub fn assume_disjoint(m: &mut Module, kernel: Func) {
    m.set_attr(kernel.0, DISJOINT, Attr::Unit);
}

/// What a pointer points into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Object {
    Alloca(Op),
    Global(Symbol),
    Parameter { position: u32, is_restrict: bool },
    Unknown,
}

impl Object {
    fn may_be(self, other: Object) -> bool {
        use Object::*;
        match (self, other) {
            _ if self == other => true,
            (Unknown, _) | (_, Unknown) => true,
            (Alloca(_), _) | (_, Alloca(_)) | (Global(_), Global(_)) => false,
            (
                Parameter {
                    is_restrict: true, ..
                },
                _,
            )
            | (
                _,
                Parameter {
                    is_restrict: true, ..
                },
            ) => false,
            _ => true,
        }
    }
}

/// `size` bytes from `start`.
#[derive(Clone, PartialEq, Eq)]
pub struct Extent {
    pub start: Sum<i64>,
    pub size: u64,
}

/// The memory that an access may touch.
#[derive(Clone, PartialEq, Eq)]
pub struct Place {
    pub space: AddressSpace,
    pub object: Object,
    /// `None` for anywhere in the object.
    pub extent: Option<Extent>,
}

impl Place {
    /// Both must be seen from a point where the values that they share are the same.
    pub fn may_overlap(&self, other: &Place) -> bool {
        let extents = self.extent.as_ref().zip(other.extent.as_ref());
        let spaces_meet =
            self.space == other.space || [self.space, other.space].contains(&AddressSpace::Generic);
        spaces_meet
            && self.object.may_be(other.object)
            && !extents.is_some_and(|(a, b)| a.start.is_apart_from(a.size, &b.start, b.size))
    }
}

/// What is known of one function's pointers.
pub struct Aliases {
    restrict: Vec<bool>,
}

impl Aliases {
    pub fn of(m: &Module, func: Func) -> Aliases {
        let restrict = if m.attr(func.0, DISJOINT).is_some() {
            vec![true; func.param_types(m).len()]
        } else {
            let args = func
                .signature(m)
                .map(|signature| signature.args)
                .unwrap_or_default();
            args.iter()
                .map(|arg| arg.type_qualifiers.contains("restrict"))
                .collect()
        };
        Aliases { restrict }
    }

    /// Where `value` is loaded from or stored to, at `address`.
    pub fn place_of(&self, m: &Module, address: Value, value: Value) -> Place {
        self.place(m, address, Some(store_size(m, m.ty(value))))
    }

    pub fn place(&self, m: &Module, address: Value, size: Option<u64>) -> Place {
        let ty = m.ty(address);
        let space = ty
            .address_space()
            .map_or(AddressSpace::Generic, AddressSpace::memory);
        Place {
            space,
            object: self.object(m, address).unwrap_or(Object::Unknown),
            extent: size.filter(|_| !ty.is_vector()).map(|size| Extent {
                start: Sum::exact(m, address),
                size,
            }),
        }
    }

    /// The one object that every source of `pointer` points into.
    fn object(&self, m: &Module, pointer: Value) -> Option<Object> {
        let mut sources: Sources = smallvec![pointer];
        let (mut found, mut next) = (None, 0);
        while let Some(&value) = sources.get(next) {
            next += 1;
            if let Some(object) = self.origin(m, value) {
                found
                    .replace(object)
                    .is_none_or(|other| other == object)
                    .then_some(())?;
                continue;
            }
            for source in sources_of(m, value)? {
                if !sources.contains(&source) {
                    sources.push(source);
                }
                (sources.len() <= SEARCH_LIMIT).then_some(())?;
            }
        }
        found
    }

    fn origin(&self, m: &Module, pointer: Value) -> Option<Object> {
        match m.value_def(pointer) {
            ValueDef::Result(op, _) => match AnyOp::of(m, op) {
                AnyOp::Alloca(_) => Some(Object::Alloca(op)),
                AnyOp::AddressOf(op) => Some(Object::Global(op.global(m))),
                _ => None,
            },
            ValueDef::Argument(block, position) => m.is::<Func>(m.block_owner(block)?).then(|| {
                let is_restrict = self.restrict.get(position as usize) == Some(&true);
                Object::Parameter {
                    position,
                    is_restrict,
                }
            }),
        }
    }
}

type Sources = SmallVec<[Value; 8]>;

/// The pointers that `pointer` may be derived from, if they are all known.
fn sources_of(m: &Module, pointer: Value) -> Option<Sources> {
    let (op, position) = match m.value_def(pointer) {
        ValueDef::Result(op, position) => (op, position as usize),
        ValueDef::Argument(block, position) => {
            let (lp, position) = (
                m.cast::<Loop>(m.block_owner(block)?)?,
                position as usize - 1,
            );
            let nexts = lp
                .continues(m)
                .into_iter()
                .map(|exit| exit.values(m)[position]);
            return Some(nexts.chain([lp.inits(m)[position]]).collect());
        }
    };
    match AnyOp::of(m, op) {
        AnyOp::Offset(_) | AnyOp::Splat(_) | AnyOp::Extract(_) => {
            Some(smallvec![m.operands(op)[0]])
        }
        AnyOp::Cast(cast) if cast.kind(m) == CastKind::AddressSpace => {
            Some(smallvec![cast.input(m)])
        }
        AnyOp::Select(select) => Some(smallvec![select.if_true(m), select.if_false(m)]),
        _ if is_construct(m, op) => Some(
            result_exits(m, op)
                .into_iter()
                .map(|exit| exit_values(m, exit)[position])
                .collect(),
        ),
        _ => None,
    }
}
