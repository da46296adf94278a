//! An op's operands and attributes, apart from the op.
//!
//! Each declared op has a typed adaptor over these. A lowering reads an op through one with the
//! operands that it has already converted, and one can be verified before any op is made.

use std::cmp::Ordering;
use std::ops::Range;

use super::{Arity, AttrDef, GroupDef, OpDef, SEGMENT_SIZES};
use crate::{Module, Name, NamedAttr, Op, Value};

/// What an adaptor views. The module that its methods take is the one that holds the attributes;
/// the operands may be of another.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    pub def: &'static OpDef,
    pub operands: &'a [Value],
    /// Sorted by name.
    pub attrs: &'a [NamedAttr],
}

impl Module {
    #[inline]
    pub fn parts(&self, op: Op) -> Parts<'_> {
        self.parts_with(op, self.operands(op))
    }

    /// `op`, as if it had `operands`.
    #[inline]
    pub fn parts_with<'a>(&'a self, op: Op, operands: &'a [Value]) -> Parts<'a> {
        Parts {
            def: self.def(op),
            operands,
            attrs: self.attrs(op),
        }
    }
}

impl<'a> Parts<'a> {
    /// The operands in group number `group`.
    #[inline]
    pub fn group(self, module: &Module, group: usize) -> &'a [Value] {
        &self.operands[self.range(module, group)]
    }

    pub(super) fn range(self, module: &Module, group: usize) -> Range<usize> {
        let (groups, is_fixed) = (self.def.operands, |group: &GroupDef| {
            group.arity == Arity::One
        });
        if groups[..=group].iter().all(is_fixed) {
            return group..group + 1;
        }
        if self.def.has_segments() {
            let sizes = self
                .segment_sizes(module)
                .expect("a verified op has its segment sizes");
            let start = sizes[..group].iter().sum::<i64>() as usize;
            return start..start + sizes[group] as usize;
        }
        let end = self.operands.len() + group + 1 - groups.len();
        if is_fixed(&groups[group]) {
            end - 1..end
        } else {
            group..end
        }
    }

    fn segment_sizes(self, module: &Module) -> Option<&[i64]> {
        let entry = self.attrs.iter().find(|entry| entry.0 == SEGMENT_SIZES)?;
        module.attr_dense_array(entry.1)
    }

    /// Checks all that the getters rely on: that the required attributes are there, then how the
    /// operands are split, then the attributes' constraints. The operands may have any types.
    pub fn verify(self, module: &Module) -> Result<(), String> {
        let unfit = self.first_unfit_attr(module)?;
        if self.def.has_segments() {
            self.check_segments(module)?;
        } else {
            self.check_operand_count()?;
        }
        unfit.map_or(Ok(()), |AttrDef { name, shape }| {
            Err(format!("attribute '{name}' must be {}", shape.description))
        })
    }

    /// Both lists are sorted, so one pass over them finds every declared attribute. It fails if a
    /// required one is missing.
    fn first_unfit_attr(self, module: &Module) -> Result<Option<&'static AttrDef>, String> {
        let (mut unfit, mut rest) = (None, self.attrs);
        'declared: for declared in self.def.attrs {
            while let Some((&(name, attr), later)) = rest.split_first() {
                match order(name, declared.name) {
                    Ordering::Less => rest = later,
                    Ordering::Equal => {
                        if !(declared.shape.allows)(module, attr) {
                            unfit.get_or_insert(declared);
                        }
                        rest = later;
                        continue 'declared;
                    }
                    Ordering::Greater => break,
                }
            }
            if declared.shape.required {
                return Err(format!("requires attribute '{}'", declared.name));
            }
        }
        Ok(unfit)
    }

    fn check_segments(self, module: &Module) -> Result<(), String> {
        let (groups, count) = (self.def.operands, self.operands.len() as i64);
        let sizes = self.segment_sizes(module);
        let sizes = sizes.ok_or_else(|| format!("requires attribute '{SEGMENT_SIZES}'"))?;
        let fits = |(group, &size): (&GroupDef, &i64)| {
            (0..=count).contains(&size) && (group.arity != Arity::One || size == 1)
        };
        if sizes.len() != groups.len()
            || !groups.iter().zip(sizes).all(fits)
            || sizes.iter().sum::<i64>() != count
        {
            return Err(format!(
                "has {count} operands, which '{SEGMENT_SIZES}' does not match"
            ));
        }
        Ok(())
    }

    fn check_operand_count(self) -> Result<(), String> {
        let (groups, count) = (self.def.operands, self.operands.len());
        let fixed = groups
            .iter()
            .filter(|group| group.arity == Arity::One)
            .count();
        if count < fixed || (count > fixed && fixed == groups.len()) {
            return Err(format!("expects {fixed} operands, but has {count}"));
        }
        Ok(())
    }
}

/// A declared name is nearly always the declaration's own string, and other names nearly always
/// start with another letter.
#[inline]
fn order(a: Name, b: Name) -> Ordering {
    if std::ptr::eq(a.0, b.0) {
        return Ordering::Equal;
    }
    let [first, other] = [a, b].map(|name| name.0.as_bytes().first());
    first.cmp(&other).then_with(|| a.cmp(&b))
}
