//! Computes what folding leaves: constant vectors, addresses, and the bytes of static variables.

use smallvec::{SmallVec, smallvec};

use super::Sema;
use crate::constant::{Constant, call};
use crate::operator::Comparison;
use crate::tree::{
    Expr, ExprId, ExprKind, Initialiser, Part, StaticData, Storage, Tree, VariableId,
};
use crate::types::{Handle, Kind, Qualifiers, Scalar, Type};

/// The lanes of a vector, or one scalar.
type Numbers = SmallVec<[Constant; 4]>;

/// A byte offset into a static variable or, without one, from the null pointer.
type Address = (Option<VariableId>, i64);

impl Sema<'_> {
    /// The value of what must be an integer constant, or `None` after an error about `what`.
    pub fn integer_constant(&mut self, expr: ExprId, what: &str) -> Option<i128> {
        let value = self.value(expr);
        let numbers = self
            .tree
            .numbers(value)
            .filter(|_| self.ty(value).is_integer());
        if numbers.is_none() {
            self.type_error(
                self.span(value),
                self.ty(value),
                &format!("{what} must be an integer constant"),
            );
        }
        Some(numbers?[0].integer())
    }

    /// `value` as a constant expression, if it is a scalar that can be computed now.
    pub(super) fn folded(&mut self, value: ExprId) -> ExprId {
        match self
            .ty(value)
            .scalar()
            .and_then(|scalar| Some((scalar, self.tree.numbers(value)?)))
        {
            Some((scalar, numbers)) => self.add_constant(numbers[0], scalar, self.span(value)),
            None => value,
        }
    }

    pub fn is_constant(&self, value: ExprId) -> bool {
        self.tree.numbers(value).is_some() || self.tree.pointer(value).is_some()
    }

    /// The contents of a static variable, or the first part that is not constant.
    pub(super) fn static_data(&self, size: u64, parts: &Initialiser) -> Result<StaticData, ExprId> {
        let bytes = vec![0; size as usize];
        let mut data = StaticData {
            bytes,
            ..StaticData::default()
        };
        for &(offset, part) in parts {
            match part {
                Part::Zeros(ty) => clear(&mut data, offset, self.tree.types.size(ty)),
                Part::Value(value) => self.tree.write(&mut data, offset, value).ok_or(value)?,
            }
        }
        Ok(data)
    }
}

fn clear(data: &mut StaticData, offset: u64, size: u64) {
    data.bytes[offset as usize..][..size as usize].fill(0);
    while let Some((&stale, _)) = data.pointers.range(offset..offset + size).next() {
        data.pointers.remove(&stale);
    }
}

fn encode(numbers: &[Constant]) -> impl Iterator<Item = u8> {
    let bytes = |number: &Constant| {
        number
            .bits()
            .to_le_bytes()
            .into_iter()
            .take(number.scalar.fixed_bits() as usize / 8)
    };
    numbers.iter().flat_map(bytes)
}

impl Tree {
    fn write(&self, data: &mut StaticData, offset: u64, value: ExprId) -> Option<()> {
        let Expr { kind, ty, .. } = self.exprs[value];
        if ty.is_invalid() {
            return None;
        }
        let size = self.types.size(ty);
        clear(data, offset, size);
        let numbers = match (ty.kind, kind) {
            (Kind::Record(_) | Kind::Pointer(_), ExprKind::Load(place)) => {
                let (source, start) = self.contents(place)?;
                let bytes = source.bytes.get(start as usize..)?.get(..size as usize)?;
                data.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
                let pointers = source.pointers.range(start..start + size);
                data.pointers
                    .extend(pointers.map(|(at, &target)| (at - start + offset, target)));
                return Some(());
            }
            (Kind::Pointer(_), _) => match self.pointer(value)? {
                (Some(variable), addend) => {
                    data.pointers.insert(offset, (variable, addend));
                    return Some(());
                }
                (None, address) => smallvec![Constant::from_bits(
                    self.types.fixed(Scalar::Size),
                    address as u128
                )],
            },
            (Kind::Handle(Handle::Sampler), ExprKind::Convert(flags)) => self.numbers(flags)?,
            _ => self.numbers(value)?,
        };
        let room = &mut data.bytes[offset as usize..][..size as usize];
        room.iter_mut()
            .zip(encode(&numbers))
            .for_each(|(slot, byte)| *slot = byte);
        Some(())
    }

    /// The static data that a place lies in, if it never changes, and the offset there.
    fn contents(&self, place: ExprId) -> Option<(&StaticData, u64)> {
        let (variable, offset) = self.address(place)?;
        let variable = &self.variables[variable?];
        let is_fixed = variable.ty.space == Some(kiln_ir::AddressSpace::Constant)
            || variable.ty.qualifiers.contains(Qualifiers::CONST);
        match &variable.storage {
            Storage::Static(data) if is_fixed => Some((data, u64::try_from(offset).ok()?)),
            _ => None,
        }
    }

    fn address(&self, place: ExprId) -> Option<Address> {
        kiln_ir::with_stack(|| match self.exprs[place].kind {
            ExprKind::Variable(id) => matches!(
                self.variables[id].storage,
                Storage::Static(_) | Storage::External
            )
            .then_some((Some(id), 0)),
            ExprKind::Deref(pointer) => self.pointer(pointer),
            ExprKind::Member(whole, offset) => self
                .address(whole)
                .map(|(base, start)| (base, start.wrapping_add(offset as i64))),
            _ => None,
        })
    }

    fn pointer(&self, value: ExprId) -> Option<Address> {
        kiln_ir::with_stack(|| match self.exprs[value].kind {
            ExprKind::AddressOf(place) => self.address(place),
            ExprKind::Convert(inner) if self.ty(inner).is_pointer() => self.pointer(inner),
            ExprKind::Convert(inner) => Some((None, self.numbers(inner)?[0].bits() as i64)),
            ExprKind::Offset(pointer, count) => {
                let (base, start) = self.pointer(pointer)?;
                let size = self.types.size(self.types.pointee(self.ty(pointer))?) as i64;
                let count = self.numbers(count)?[0].convert(self.types.fixed(Scalar::PtrDiff));
                Some((
                    base,
                    start.wrapping_add(size.wrapping_mul(count.bits() as i64)),
                ))
            }
            ExprKind::Conditional {
                test,
                then,
                otherwise,
            } => self.pointer(if self.truth(test)? { then } else { otherwise }),
            _ => None,
        })
    }

    fn truth(&self, value: ExprId) -> Option<bool> {
        match self.ty(value).is_pointer() {
            true => self.pointer(value).map(|address| address != (None, 0)),
            false => Some(self.numbers(value)?[0].is_true()),
        }
    }

    fn compare_pointers(&self, comparison: Comparison, pointers: [ExprId; 2]) -> Option<bool> {
        let (left, right) = (self.pointer(pointers[0])?, self.pointer(pointers[1])?);
        let [a, b] = [left.1, right.1].map(|at| Constant::from_bits(Scalar::Long, at as u128));
        match comparison {
            _ if left.0 == right.0 => Some(a.compare(comparison, b)),
            Comparison::Equal | Comparison::NotEqual => Some(comparison == Comparison::NotEqual),
            _ => None,
        }
    }

    /// Reads numbers of type `ty` from the start of `bytes`.
    fn decode(&self, ty: Type, bytes: &[u8]) -> Option<Numbers> {
        let scalar = self.types.fixed(ty.element()?);
        let size = scalar.fixed_bits() as usize / 8;
        let lane = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u128::from(byte))
        };
        let lanes = bytes.get(..size * usize::from(ty.lanes()))?.chunks(size);
        Some(
            lanes
                .map(|bytes| Constant::from_bits(scalar, lane(bytes)))
                .collect(),
        )
    }

    fn numbers(&self, value: ExprId) -> Option<Numbers> {
        let Expr { kind, ty, .. } = self.exprs[value];
        let scalar = self.types.fixed(ty.element()?);
        let pairs = |left, right| Some(self.numbers(left)?.into_iter().zip(self.numbers(right)?));
        let boolean = |truth: bool| Some(smallvec![Constant::from_bits(scalar, truth.into())]);
        kiln_ir::with_stack(|| match kind {
            ExprKind::Constant(constant) => Some(smallvec![constant]),
            ExprKind::Splat(lane) => Some(smallvec![self.numbers(lane)?[0]; ty.lanes().into()]),
            ExprKind::Vector(parts) => {
                self.list(parts)
                    .iter()
                    .try_fold(Numbers::new(), |mut all, &part| {
                        all.extend(self.numbers(part)?);
                        Some(all)
                    })
            }
            ExprKind::Swizzle(whole, lanes) => {
                let whole = self.numbers(whole)?;
                lanes
                    .take(ty.lanes())
                    .map(|lane| whole.get(usize::from(lane)).copied())
                    .collect()
            }
            ExprKind::Load(place) => self.numbers(place),
            ExprKind::Comma(first, last) => self.numbers(first).and_then(|_| self.numbers(last)),
            ExprKind::Distance(to, from) => {
                let size = self.types.size(self.types.pointee(self.ty(to))?) as i64;
                let (to, from) = (self.pointer(to)?, self.pointer(from)?);
                let count =
                    to.1.wrapping_sub(from.1)
                        .checked_div(size)
                        .filter(|_| to.0 == from.0)?;
                Some(smallvec![Constant::from_bits(scalar, count as u128)])
            }
            ExprKind::Variable(_) | ExprKind::Deref(_) | ExprKind::Member(..) => {
                let (data, offset) = self.contents(value)?;
                self.decode(ty, data.bytes.get(offset as usize..)?)
            }
            ExprKind::Convert(inner) if scalar == Scalar::Bool => boolean(self.truth(inner)?),
            ExprKind::Convert(pointer) if self.ty(pointer).is_pointer() => {
                match self.pointer(pointer)? {
                    (None, address) => Some(smallvec![
                        Constant::from_bits(Scalar::Long, address as u128).convert(scalar)
                    ]),
                    _ => None,
                }
            }
            ExprKind::Convert(inner) => Some(
                self.numbers(inner)?
                    .iter()
                    .map(|lane| lane.convert(scalar))
                    .collect(),
            ),
            ExprKind::Reinterpret(inner) => {
                let mut bytes: Vec<u8> = encode(&self.numbers(inner)?).collect();
                bytes.resize(self.types.size(ty) as usize, 0);
                self.decode(ty, &bytes)
            }
            ExprKind::Negate(inner) => Some(
                self.numbers(inner)?
                    .iter()
                    .map(|lane| lane.negate())
                    .collect(),
            ),
            ExprKind::Arithmetic {
                operator,
                left,
                right,
                ..
            } => pairs(left, right)?
                .map(|(a, b)| a.apply(operator, b))
                .collect(),
            ExprKind::Logical(logical, left, right) => match self.truth(left)? {
                left if left == logical.decided_by() => boolean(left),
                _ => boolean(self.truth(right)?),
            },
            ExprKind::Compare(comparison, left, right) if self.ty(left).is_pointer() => {
                boolean(self.compare_pointers(comparison, [left, right])?)
            }
            ExprKind::Compare(comparison, left, right) => {
                let truth = if ty.is_vector() { u128::MAX } else { 1 };
                let lane = |(a, b): (Constant, _)| {
                    Constant::from_bits(scalar, truth * u128::from(a.compare(comparison, b)))
                };
                Some(pairs(left, right)?.map(lane).collect())
            }
            ExprKind::Conditional {
                test,
                then,
                otherwise,
            } if !self.ty(test).is_vector() => {
                self.numbers(if self.truth(test)? { then } else { otherwise })
            }
            ExprKind::Builtin(id, arguments) => {
                let builtin = Some(self.overloads[id].builtin())
                    .filter(|builtin| builtin.is_elementwise() || !ty.is_vector())?;
                let arguments = self.list(arguments).iter().map(|&argument| {
                    self.numbers(argument)
                        .filter(|lanes| lanes.len() == ty.lanes().into())
                });
                let arguments = arguments.collect::<Option<Vec<_>>>()?;
                let lane = |at: usize| {
                    let arguments: Numbers = arguments.iter().map(|lanes| lanes[at]).collect();
                    call(builtin, &arguments, scalar)
                };
                (0..ty.lanes().into()).map(lane).collect()
            }
            _ => None,
        })
    }
}
