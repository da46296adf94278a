//! Calls: of the program's functions, and of OpenCL's built-ins.

use cranelift_entity::EntityList;
use kiln_dialects::builtin::{
    self, Base, Builtin, CType, Emit, Features, Overload, Pointer, ResolveError,
};
use kiln_ir::{Diagnostic, Span};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::atomic::AtomicFunction;
use super::conversion::ConversionRank;
use super::intrinsic::{Intrinsic, intrinsic};
use super::spaces::SpaceFunction;
use super::sync::SyncFunction;
use super::{Entity, Name, Sema};
use crate::constant::Constant;
use crate::diagnostics::wrong_count;
use crate::extensions;
use crate::names::Symbol;
use crate::tree::{ExprId, ExprKind, FunctionId, OverloadId};
use crate::types::{Handle, Kind, Qualifiers, Scalar, Type};

/// The overload that each list of argument types has picked.
pub type Resolved = FxHashMap<(builtin::Name, SmallVec<[CType; 4]>), OverloadId>;

/// A function whose types the table of built-ins cannot describe.
enum CustomBuiltin {
    Intrinsic(Intrinsic),
    Atomic(AtomicFunction),
    Sync(SyncFunction),
    WorkGroupBarrier,
    SaturatingDot,
    Space(SpaceFunction),
}

impl CustomBuiltin {
    fn named(name: &str) -> Option<CustomBuiltin> {
        (intrinsic(name).map(CustomBuiltin::Intrinsic))
            .or_else(|| AtomicFunction::named(name).map(CustomBuiltin::Atomic))
            .or_else(|| SyncFunction::named(name).map(CustomBuiltin::Sync))
            .or(match name {
                "work_group_barrier" => Some(CustomBuiltin::WorkGroupBarrier),
                "dot_acc_sat" => Some(CustomBuiltin::SaturatingDot),
                _ => None,
            })
            .or_else(|| SpaceFunction::named(name).map(CustomBuiltin::Space))
    }
}

impl Sema<'_> {
    /// What a call of this name would need that Kiln lacks.
    pub fn foreign_function(&mut self, callee: Name) -> Option<String> {
        let is_declared = self.lookup(callee.symbol).is_some();
        let name = Some(self.names.get(callee.symbol)).filter(|_| !is_declared)?;
        extensions::foreign_function(name).filter(|_| !self.is_builtin(callee.symbol))
    }

    /// Reports that `callee` got `given` arguments.
    pub(super) fn miscounted(
        &mut self,
        callee: Name,
        expected: usize,
        given: usize,
        span: Span,
    ) -> ExprId {
        let callee = format!("`{}`", self.names.get(callee.symbol));
        self.error(span, wrong_count(&callee, expected, given))
    }

    pub fn call(&mut self, callee: Name, arguments: &mut [ExprId], span: Span) -> ExprId {
        for argument in arguments.iter_mut() {
            *argument = self.value(*argument);
        }
        let entity = self.lookup(callee.symbol);
        let name = self.names.get(callee.symbol);
        let has_invalid = arguments.iter().any(|&value| self.ty(value).is_invalid());
        match entity {
            Some(Entity::Unknown) => self.invalid(span),
            Some(_) if has_invalid => self.invalid(span),
            Some(Entity::Function(id)) => match &self.tree.functions[id] {
                only if only.overloads.is_none() && !only.is_overloadable => {
                    self.call_function(id, arguments, span)
                }
                _ => self.call_overloaded(id, arguments, span),
            },
            Some(Entity::Builtin(name)) => self.call_in_table(name, arguments, span),
            Some(_) => self.error(callee.span, format!("`{name}` is not a function")),
            None if has_invalid && CustomBuiltin::named(name).is_some() => self.invalid(span),
            None => self.call_predefined(callee, arguments, span),
        }
    }

    pub(super) fn is_builtin(&self, name: Symbol) -> bool {
        let name = self.names.get(name);
        builtin::Name::parse(name).is_some() || CustomBuiltin::named(name).is_some()
    }

    /// Calls what the name means if the program does not declare it.
    pub(super) fn call_predefined(
        &mut self,
        callee: Name,
        arguments: &mut [ExprId],
        span: Span,
    ) -> ExprId {
        let name = self.names.get(callee.symbol);
        if let Some(name) = builtin::Name::parse(name) {
            return self.call_in_table(name, arguments, span);
        }
        match CustomBuiltin::named(name) {
            Some(CustomBuiltin::Intrinsic(intrinsic)) => {
                self.call_intrinsic(intrinsic, arguments, span)
            }
            Some(CustomBuiltin::Atomic(function)) => {
                self.call_atomic(function, callee, arguments, span)
            }
            Some(CustomBuiltin::Sync(function)) => {
                self.call_sync(function, callee, arguments, span)
            }
            Some(CustomBuiltin::WorkGroupBarrier) if !matches!(arguments.len(), 1 | 2) => {
                self.miscounted(callee, 1, arguments.len(), span)
            }
            Some(CustomBuiltin::WorkGroupBarrier) => {
                self.barrier(Builtin::Barrier, arguments, span)
            }
            Some(CustomBuiltin::SaturatingDot) => (self.byte_dot("dot_acc_sat", arguments, span))
                .unwrap_or_else(|| {
                    self.error(
                        span,
                        "`dot_acc_sat` takes two of `char4` or `uchar4`, and an integer",
                    )
                }),
            Some(CustomBuiltin::Space(function)) => {
                self.call_space(function, callee, arguments, span)
            }
            None => self.unknown(callee, format!("there is no function `{name}`")),
        }
    }

    fn call_in_table(&mut self, name: builtin::Name, arguments: &[ExprId], span: Span) -> ExprId {
        match name.builtin {
            Builtin::WorkGroupBroadcast => self.broadcast(arguments, span),
            Builtin::SubGroupBarrier => self.barrier(name.builtin, arguments, span),
            Builtin::Dot if let Some(product) = self.byte_dot("dot", arguments, span) => product,
            _ => self.call_builtin(name, arguments, span),
        }
    }

    fn call_function(&mut self, id: FunctionId, arguments: &[ExprId], span: Span) -> ExprId {
        let function = &self.tree.functions[id];
        let result = function.result;
        if arguments.len() != function.parameters.len() {
            let callee = format!("`{}`", self.names.get(function.name));
            let message = wrong_count(&callee, function.parameters.len(), arguments.len());
            self.diagnostics
                .push(Diagnostic::error(span, message).with_label(function.span, "declared here"));
            return self.invalid(span);
        }
        if !result.is_void() && self.tree.types.layout(result).is_none() {
            return self.type_error(span, result, "this call returns the incomplete type {}");
        }
        let mut list = EntityList::new();
        for (position, &argument) in arguments.iter().enumerate() {
            let parameter = self.tree.functions[id].parameters[position];
            let argument = self.assigned(argument, self.tree.variables[parameter].ty);
            list.push(argument, &mut self.tree.lists);
        }
        self.add(ExprKind::Call(id, list), result, span)
    }

    /// How each argument fits its parameter, if all of them do.
    fn fits(&self, id: FunctionId, arguments: &[ExprId]) -> Option<Vec<ConversionRank>> {
        let parameters = &self.tree.functions[id].parameters;
        let fit = |(&value, &to)| self.fit(value, self.tree.variables[to].ty);
        let fits: Vec<ConversionRank> = arguments.iter().zip(parameters).map(fit).collect();
        let all_fit = fits.iter().all(|&fit| fit < ConversionRank::OtherSpace);
        (all_fit && parameters.len() == arguments.len()).then_some(fits)
    }

    fn call_overloaded(
        &mut self,
        last: FunctionId,
        arguments: &mut [ExprId],
        span: Span,
    ) -> ExprId {
        let functions = &self.tree.functions;
        let overloads = std::iter::successors(Some(last), |&id| functions[id].overloads);
        let mut candidates: Vec<_> = overloads
            .filter_map(|id| Some((id, self.fits(id, arguments)?)))
            .collect();
        // A pointer that fits outweighs the other arguments.
        let warnings = |fits: &[ConversionRank]| {
            fits.iter()
                .filter(|&&fit| fit >= ConversionRank::DropsQualifier)
                .count()
        };
        let fewest = candidates.iter().map(|(_, fits)| warnings(fits)).min();
        candidates.retain(|(_, fits)| Some(warnings(fits)) == fewest);
        let beats = |a: &[ConversionRank], b: &[ConversionRank]| {
            a != b && a.iter().zip(b).all(|(a, b)| a <= b)
        };
        let best = candidates
            .iter()
            .min_by_key(|(_, fits)| fits)
            .filter(|(best, fits)| {
                candidates
                    .iter()
                    .all(|(other, theirs)| other == best || beats(fits, theirs))
            });
        // A program may add overloads to a built-in. Its own wins unless the built-in fits better.
        let symbol = functions[last].name;
        let best = best.map(|(id, fits)| {
            (
                *id,
                fits.iter().copied().max().unwrap_or(ConversionRank::Exact),
            )
        });
        let is_builtin = self.is_builtin(symbol);
        match best {
            Some((id, fit)) if !is_builtin || fit == ConversionRank::Exact => {
                self.call_function(id, arguments, span)
            }
            Some((id, fit)) if !self.suits_builtin(symbol, arguments, fit) => {
                self.call_function(id, arguments, span)
            }
            _ if is_builtin => self.call_predefined(Name { symbol, span }, arguments, span),
            _ => {
                let name = self.names.get(symbol).to_owned();
                self.no_overload(&name, arguments, !candidates.is_empty(), span)
            }
        }
    }

    /// Whether the table has a form whose worst argument fits better than `rival`.
    fn suits_builtin(&mut self, name: Symbol, arguments: &[ExprId], rival: ConversionRank) -> bool {
        let name = builtin::Name::parse(self.names.get(name));
        let Some(id) = name.and_then(|name| self.resolve(name, arguments).ok()) else {
            return false;
        };
        let parameters = self.tree.overloads[id].params.clone();
        arguments
            .iter()
            .zip(parameters)
            .all(|(&argument, parameter)| {
                let parameter = self.type_from_table(parameter);
                self.fit(argument, parameter) < rival
            })
    }

    fn no_overload(
        &mut self,
        name: &str,
        arguments: &[ExprId],
        is_ambiguous: bool,
        span: Span,
    ) -> ExprId {
        let types: Vec<String> = arguments
            .iter()
            .map(|&argument| self.show(self.ty(argument)))
            .collect();
        let types = types.join(", ");
        let message = if is_ambiguous {
            format!(
                "more than one form of `{name}` could take ({types}); convert the arguments to one type"
            )
        } else {
            format!("no form of `{name}` takes ({types})")
        };
        self.error(span, message)
    }

    pub(super) fn call_builtin(
        &mut self,
        name: builtin::Name,
        arguments: &[ExprId],
        span: Span,
    ) -> ExprId {
        let id = match self.resolve(name, arguments) {
            Ok(id) => id,
            Err(ResolveError::ArgumentCount { expected }) => {
                return self.error(
                    span,
                    wrong_count(&format!("`{name}`"), expected, arguments.len()),
                );
            }
            Err(error) => {
                return self.no_overload(
                    &name.to_string(),
                    arguments,
                    error != ResolveError::NoMatch,
                    span,
                );
            }
        };
        let result = self.type_from_table(self.tree.overloads[id].result);
        match self.tree.overloads[id].emit() {
            Emit::Reinterpret => return self.reinterpret(arguments[0], result, span),
            Emit::Cast => {
                let source = self.type_from_table(self.tree.overloads[id].params[0]);
                let value = self.assigned(arguments[0], source);
                return self.convert(value, result);
            }
            _ => {}
        }
        let mut list = EntityList::new();
        for (position, &argument) in arguments.iter().enumerate() {
            let argument = match self.tree.overloads[id].params.get(position) {
                Some(&parameter) => {
                    let parameter = self.type_from_table(parameter);
                    self.assigned(argument, parameter)
                }
                None => self.printed(argument),
            };
            list.push(argument, &mut self.tree.lists);
        }
        if name.builtin == Builtin::Printf {
            self.check_format(arguments);
        }
        self.add(ExprKind::Builtin(id, list), result, span)
    }

    fn resolve(
        &mut self,
        name: builtin::Name,
        arguments: &[ExprId],
    ) -> Result<OverloadId, ResolveError> {
        let types = arguments.iter().map(|&argument| {
            let ty = match self.ty(argument) {
                ty if ty.is_wide() => self.instead_of_wide(name, argument, arguments)?,
                ty => ty,
            };
            Ok(self.type_for_table(ty))
        });
        let key = (name, types.collect::<Result<_, ResolveError>>()?);
        if let Some(&id) = self.resolved.get(&key) {
            return Ok(id);
        }
        let features = Features {
            address_bits: self.options.address_bits,
            fp16: self.has_half,
            fp64: self.has_double,
        };
        let id = self
            .tree
            .overloads
            .push(Overload::resolve(name, &key.1, features)?);
        self.resolved.insert(key, id);
        Ok(id)
    }

    /// No built-in takes `long long`, so the other arguments choose the overload.
    fn instead_of_wide(
        &self,
        name: builtin::Name,
        wide: ExprId,
        arguments: &[ExprId],
    ) -> Result<Type, ResolveError> {
        let types = arguments.iter().map(|&argument| self.ty(argument));
        let mut others = types.filter(|ty| !ty.is_wide());
        let is_integral = |ty: &Type| ty.element().is_some() && !ty.has_floats();
        let fits_long = |value: Constant| value.convert(Scalar::Long).bits() == value.bits();
        match others.clone().find(is_integral).and_then(Type::element) {
            _ if name.builtin == Builtin::As => Ok(Type::with_lanes(Scalar::ULong, 2)),
            Some(element) => Ok(element.into()),
            None if others.next().is_some() || self.tree.constant(wide).is_some_and(fits_long) => {
                Ok(Scalar::Long.into())
            }
            None => Err(ResolveError::NoMatch),
        }
    }

    fn type_for_table(&self, ty: Type) -> CType {
        let pointee = self.tree.types.pointee(ty);
        let inner = pointee.unwrap_or(ty);
        let base = match inner.kind {
            Kind::Void => Base::Void,
            _ if inner.is_wide() => Base::Other,
            Kind::Handle(handle) => handle.base(),
            _ => inner.element().map_or(Base::Other, Scalar::base),
        };
        let pointer = pointee.map(|pointee| Pointer {
            space: pointee.address_space(),
            is_const: pointee.qualifiers.contains(Qualifiers::CONST),
            is_volatile: pointee.is_volatile(),
        });
        CType {
            base,
            lanes: inner.lanes(),
            pointer,
        }
    }

    fn type_from_table(&mut self, ty: CType) -> Type {
        let mut inner = match Scalar::from_base(ty.base) {
            Some(scalar) => Type::with_lanes(scalar, ty.lanes),
            None => Handle::from_base(ty.base)
                .map_or(Kind::Void, Kind::Handle)
                .into(),
        };
        let Some(pointer) = ty.pointer else {
            return inner;
        };
        let when = |present, qualifier| if present { qualifier } else { Qualifiers::NONE };
        inner.qualifiers = when(pointer.is_const, Qualifiers::CONST)
            | when(pointer.is_volatile, Qualifiers::VOLATILE);
        self.tree.types.pointer_to(inner.in_space(pointer.space))
    }
}
