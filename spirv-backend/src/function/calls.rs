//! Calls of functions, built-ins and LLVM's intrinsics.

use kiln_dialects::llvm::{Call, CallIntrinsic, NARROWING_FUNCTIONS};
use kiln_ir::{Type, Value};
use rspirv::spirv::{Op, OpenclStd100Op as Std, StorageClass};
use smallvec::SmallVec;

use super::Function;
use crate::Outcome;
use crate::binary::{Id, Val};
use crate::builtins::Argument;

/// Intrinsics that only tell an optimiser something.
const HINTS: &[&str] = &["assume", "lifetime", "experimental.noalias.scope.decl"];

/// Intrinsics on floats that OpenCL.std has, with the number of operands.
const FLOAT_INTRINSICS: &[(&str, Std, usize)] = &[
    ("fmuladd", Std::mad, 3),
    ("fma", Std::fma, 3),
    ("fabs", Std::fabs, 1),
    ("sqrt", Std::sqrt, 1),
    ("floor", Std::floor, 1),
    ("ceil", Std::ceil, 1),
    ("trunc", Std::trunc, 1),
    ("round", Std::round, 1),
    ("rint", Std::rint, 1),
    ("nearbyint", Std::rint, 1),
    ("roundeven", Std::rint, 1),
    ("copysign", Std::copysign, 2),
    ("minnum", Std::fmin, 2),
    ("maxnum", Std::fmax, 2),
];

/// The same on integers. Any further operand says only what is poison.
const INTEGER_INTRINSICS: &[(&str, Std, usize)] = &[
    ("abs", Std::s_abs, 1),
    ("ctlz", Std::clz, 1),
    ("cttz", Std::ctz, 1),
    ("ctpop", Std::popcount, 1),
    ("smin", Std::s_min, 2),
    ("smax", Std::s_max, 2),
    ("umin", Std::u_min, 2),
    ("umax", Std::u_max, 2),
    ("sadd.sat", Std::s_add_sat, 2),
    ("uadd.sat", Std::u_add_sat, 2),
    ("ssub.sat", Std::s_sub_sat, 2),
    ("usub.sat", Std::u_sub_sat, 2),
];

/// Whether `name` is that of the intrinsic `stem`, with or without a suffix for the types.
fn is_intrinsic(name: &str, stem: &str) -> bool {
    let suffix = name
        .strip_prefix("llvm.")
        .and_then(|name| name.strip_prefix(stem));
    suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
}

impl Function<'_, '_> {
    fn ids(&mut self, values: &[Value]) -> Outcome<SmallVec<[Id; 6]>> {
        values
            .iter()
            .map(|&value| Ok(self.val(value)?.id))
            .collect()
    }

    pub(super) fn call(&mut self, op: Call) -> Outcome<Option<Val>> {
        let module = self.module;
        let (symbol, name) = (op.callee(module), module.str(op.callee(module)));
        let args = op.args(module).iter().map(|&arg| self.argument(arg));
        let args = args.collect::<Outcome<SmallVec<[Argument; 5]>>>()?;
        let result = if let Some(callee) = self.program.functions.get(&symbol) {
            let mut operands = vec![callee.id];
            for (arg, param) in args.iter().zip(&callee.params) {
                operands.push(self.code.cast(arg.val, param.ty).id);
            }
            Some(self.code.value(Op::FunctionCall, callee.result, &operands))
        } else if let Some(overload) = self.program.builtins.get(&symbol) {
            self.code.call_builtin(overload, &args)?
        } else if name == "printf" {
            Some(self.printf(&args)?)
        } else if NARROWING_FUNCTIONS.iter().any(|row| row.0 == name) {
            Some(self.narrow(op)?)
        } else {
            return Err(format!("a call to `{name}`, which is not defined"));
        };
        if let &[expected] = op.results(module)
            && result.map(|val| val.ty) != Some(self.convert(module.ty(expected))?)
        {
            return Err(format!("a call to `{name}` with another result type"));
        }
        Ok(result)
    }

    fn printf(&mut self, args: &[Argument]) -> Outcome<Val> {
        let (byte, int) = (self.convert(Type::I8)?, self.convert(Type::I32)?);
        let class = |arg: &Argument| Some(self.code.writer.as_pointer(arg.val.ty)?.0);
        if args.first().and_then(class) != Some(StorageClass::UniformConstant) {
            return Err("a `printf` whose format is not in `constant` memory".into());
        }
        let operand = |arg: &Argument| self.code.point_to(arg.val, byte).id;
        let operands: Vec<Id> = args.iter().map(operand).collect();
        Ok(self.code.extended(Std::printf as u32, int, &operands))
    }

    /// `to_global` and its kin.
    fn narrow(&mut self, op: Call) -> Outcome<Val> {
        let mismatch = "a call to `to_global` or its kin with other types";
        let (&[pointer], &[result]) = (op.args(self.module), op.results(self.module)) else {
            return Err(mismatch.into());
        };
        let (pointer, ty) = (self.val(pointer)?, self.convert(self.module.ty(result))?);
        let writer = &self.code.writer;
        let (Some((StorageClass::Generic, _)), Some((class, pointee))) =
            (writer.as_pointer(pointer.ty), writer.as_pointer(ty))
        else {
            return Err(mismatch.into());
        };
        // Intel's compiler for GPUs crashes on this cast of a constant.
        if pointer.id == self.code.writer.zero(pointer.ty).id {
            return Ok(self.code.writer.zero(ty));
        }
        let pointer = self.code.point_to(pointer, pointee);
        Ok(self.code.value(
            Op::GenericCastToPtrExplicit,
            ty,
            &[pointer.id, class as u32],
        ))
    }

    pub(super) fn intrinsic(&mut self, op: CallIntrinsic) -> Outcome<Option<Val>> {
        let module = self.module;
        let (name, args) = (op.name(module), op.args(module));
        let is = |stem: &&str| is_intrinsic(name, stem);
        let refusal = || format!("this call to the intrinsic `{name}`");
        let &[result] = op.results(module) else {
            return HINTS.iter().any(is).then_some(None).ok_or_else(refusal);
        };
        let ty = module.ty(result);
        // The first `count` operands, if they have the result's type.
        let operands = |count| {
            let alike = |args: &&[Value]| args.iter().all(|&arg| module.ty(arg) == ty);
            args.get(..count).filter(alike).ok_or_else(refusal)
        };
        let table = if ty.is_float() {
            FLOAT_INTRINSICS
        } else if ty.is_integer() && ty.element() != Type::I1 {
            if is(&"fshl") || is(&"fshr") {
                return self.funnel_shift(operands(3)?, is(&"fshl")).map(Some);
            }
            INTEGER_INTRINSICS
        } else {
            &[]
        };
        let &(_, number, count) = table.iter().find(|row| is(&row.0)).ok_or_else(refusal)?;
        let (ty, operands) = (self.convert(ty)?, self.ids(operands(count)?)?);
        Ok(Some(self.code.extended(number as u32, ty, &operands)))
    }

    /// Shifts the first two operands as one number, and keeps the half that they move toward.
    fn funnel_shift(&mut self, args: &[Value], is_left: bool) -> Outcome<Val> {
        let last_bit = u64::from(self.module.ty(args[0]).element_bits(0)) - 1;
        let (high, low, count) = (self.val(args[0])?, self.val(args[1])?, self.val(args[2])?);
        let (kept, toward, spilled, away) = if is_left {
            (high, Op::ShiftLeftLogical, low, Op::ShiftRightLogical)
        } else {
            (low, Op::ShiftRightLogical, high, Op::ShiftLeftLogical)
        };
        let code = &mut self.code;
        let count = code.binary_with(Op::BitwiseAnd, count, last_bit);
        let kept = code.binary(toward, kept, count);
        // In two steps, because a shift by the whole width is undefined.
        let rest = code.binary_with(Op::BitwiseXor, count, last_bit);
        let spilled = code.binary_with(away, spilled, 1);
        let spilled = code.binary(away, spilled, rest);
        Ok(code.binary(Op::BitwiseOr, kept, spilled))
    }
}
