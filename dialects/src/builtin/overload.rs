//! One function of a built-in's family, with every type known.

use std::fmt;

use kiln_ir::AddressSpace;
use smallvec::SmallVec;

use super::signature::{POWERS, Pattern, Signature};
use super::{Base, Builtin, CType, Emit, Name, Pointer, Rounding};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Overload {
    /// The name as a source file spells it.
    pub name: Name,
    /// What the specification calls `gentype`; for a conversion, the source type.
    pub gentype: CType,
    /// Where a scalar stands for a vector, as in `min(float4, float)`, this has the vector type.
    pub params: SmallVec<[CType; 5]>,
    pub result: CType,
}

/// The choices that turn a signature into an overload.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub name: Name,
    pub gentype: CType,
    pub mask_lanes: u8,
}

impl Choice {
    /// The type for a pattern. A pointer is in `space`, if the pattern allows that.
    pub fn apply(self, pattern: Pattern, space: Option<AddressSpace>) -> Option<CType> {
        let CType { base, lanes, .. } = self.gentype;
        let integer = |unsigned| base.same_width_integer(unsigned);
        let mask_lanes = || POWERS.contains(&self.mask_lanes).then_some(self.mask_lanes);
        Some(match pattern {
            Pattern::Gen => self.gentype,
            Pattern::Element => CType::scalar(base),
            Pattern::Scalar(base) => CType::scalar(base),
            Pattern::Vector(base, lanes) => CType::vector(base, lanes),
            Pattern::Lanes(base) => CType::vector(base, lanes),
            Pattern::Splat(vector) => self.apply(*vector, None)?,
            Pattern::Truth if lanes == 1 => CType::scalar(Base::Int),
            Pattern::Signed | Pattern::Truth => CType::vector(integer(false)?, lanes),
            Pattern::Unsigned => CType::vector(integer(true)?, lanes),
            Pattern::Wide => {
                CType::vector(Base::integer(base.bits()? * 2, base.is_unsigned())?, lanes)
            }
            Pattern::Named => CType::vector(self.name.base?, lanes),
            Pattern::Mask => CType::vector(integer(true)?, mask_lanes()?),
            Pattern::Shuffled => CType::vector(base, mask_lanes()?),
            Pattern::ImageThat(fits) => fits(base.image()?).then_some(self.gentype)?,
            Pattern::Coordinate(element) => {
                CType::vector(element, base.image()?.kind.axes().next_power_of_two())
            }
            Pattern::Texel(element) if base.image()?.kind.is_depth() => {
                (element == Base::Float).then_some(CType::scalar(element))?
            }
            Pattern::Texel(element) => CType::vector(element, 4),
            Pattern::Extent => CType::vector(
                Base::Int,
                base.image()?.kind.dimensions().next_power_of_two(),
            ),
            Pattern::Ptr(pointee, access) => {
                let pointer = Pointer {
                    space: space.filter(|space| access.spaces.contains(space))?,
                    is_const: access.is_const,
                    is_volatile: access.is_volatile,
                };
                CType {
                    pointer: Some(pointer),
                    ..self.apply(*pointee, None)?
                }
            }
        })
    }

    /// The overload whose pointers are in the address spaces given for each parameter.
    pub fn instantiate(
        self,
        signature: &Signature,
        space_of: impl Fn(usize) -> Option<AddressSpace>,
    ) -> Option<Overload> {
        let params = signature.params.iter().enumerate();
        Some(Overload {
            name: self.name,
            gentype: self.gentype,
            params: params
                .map(|(at, &pattern)| self.apply(pattern, space_of(at)))
                .collect::<Option<_>>()?,
            result: self.apply(signature.result, None)?,
        })
    }
}

impl Overload {
    /// Every overload of a name, but for those of `as_*`, which takes any type of the right size.
    pub fn all(name: Name) -> Vec<Overload> {
        let mut found = Vec::new();
        for signature in name.builtin.entry().signatures {
            if signature
                .params
                .iter()
                .any(|param| matches!(param, Pattern::Splat(_)))
            {
                continue;
            }
            let spaces = |at: usize| match signature.params[at] {
                Pattern::Ptr(_, access) => access.spaces,
                _ => &[],
            };
            let variants = match signature.result {
                Pattern::Shuffled => POWERS.len(),
                _ => (0..signature.params.len())
                    .map(|at| spaces(at).len())
                    .fold(1, usize::max),
            };
            let lanes = signature
                .lanes
                .iter()
                .filter(|&&lanes| !name.fixes_lanes() || lanes == name.lanes);
            for (&lanes, &base) in
                lanes.flat_map(|lanes| signature.elements.iter().map(move |base| (lanes, base)))
            {
                found.extend((0..variants).filter_map(|variant| {
                    let gentype = CType::vector(base, lanes);
                    let mask_lanes = POWERS.get(variant).copied().unwrap_or(1);
                    Choice {
                        name,
                        gentype,
                        mask_lanes,
                    }
                    .instantiate(signature, |at| spaces(at).get(variant).copied())
                }));
            }
        }
        found
    }

    pub fn builtin(&self) -> Builtin {
        self.name.builtin
    }

    /// The `unsigned` flag of the `cir.builtin`.
    pub fn is_unsigned(&self) -> bool {
        self.gentype.base.is_unsigned()
    }

    /// The `name` of the `cir.builtin`. An elementwise call has the same name at any width.
    pub fn op_name(&self) -> String {
        let mut name = self.name;
        if name.builtin.is_elementwise() {
            name.lanes = 1;
        } else if name.builtin.hides_element() {
            (name.base, name.lanes) = (Some(self.gentype.base), self.gentype.lanes);
        }
        name.to_string()
    }

    pub fn emit(&self) -> Emit {
        if self.builtin() == Builtin::Convert && self.converts_as_c_does() {
            return Emit::Cast;
        }
        self.builtin().entry().emit
    }

    fn converts_as_c_does(&self) -> bool {
        let (from, to) = (self.gentype.base, self.result.base);
        let widens = from.bits() < to.bits();
        let rounds = |default| self.name.rounding.is_none_or(|mode| mode == default);
        if from == to {
            true
        } else if to.is_float() {
            widens || rounds(Rounding::NearestEven)
        } else if from.is_float() {
            !self.name.saturate && rounds(Rounding::TowardZero)
        } else {
            !self.name.saturate || (widens && (from.is_unsigned() || !to.is_unsigned()))
        }
    }
}

/// The prototype, as in `float4 pown(float4, int4)`.
impl fmt::Display for Overload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}(", self.result, self.name)?;
        for (at, param) in self.params.iter().enumerate() {
            write!(f, "{}{param}", if at == 0 { "" } else { ", " })?;
        }
        f.write_str(")")
    }
}
