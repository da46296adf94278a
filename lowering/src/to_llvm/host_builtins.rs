//! The built-ins that stay in host code: LLVM's intrinsics, and SLEEF's functions.

use kiln_dialects::builtin::{Base, HostForm, Intrinsic, SleefFunction};
use kiln_dialects::cir::CallBuiltin;
use kiln_dialects::llvm::{Build, CallIntrinsic, FloatPredicate, ShuffleVector};
use kiln_dialects::target::VectorIsa;
use kiln_ir::{Type, Value};

use super::functions::Behaviour;
use super::host_floats::{extreme, multiply_add};
use super::{Lowered, Lowering, Values};

/// The narrowest register that SLEEF has functions for.
const LEAST_REGISTER_BITS: u32 = 128;

/// One of SLEEF's functions, for one element type and processor.
#[derive(Clone, Copy)]
struct Sleef {
    function: SleefFunction,
    element: Base,
    isa: VectorIsa,
}

impl Lowering<'_> {
    pub(super) fn host_builtin(
        &mut self,
        op: CallBuiltin,
        args: &[Value],
        result: Option<Type>,
        isa: VectorIsa,
    ) -> Lowered<Value> {
        let ty = result.filter(|&ty| args.iter().all(|&arg| self.b.ty(arg) == ty));
        let form = op.lane_overload(self.src).and_then(|overload| {
            let element = overload.gentype.base;
            Some((overload.builtin().host_form(element)?, element))
        });
        match form.zip(ty) {
            Some(((HostForm::Intrinsic(intrinsic), _), _)) => {
                Ok(self.intrinsic(intrinsic, args, isa))
            }
            Some(((HostForm::Sleef(function), element), ty)) => self.sleef(
                Sleef {
                    function,
                    element,
                    isa,
                },
                args,
                ty,
            ),
            None => {
                let name = self.src.str(op.name(self.src));
                Err(self.error(format!("host code has no `{name}` for these operands")))
            }
        }
    }

    /// Only the host's register allocator and block layout want the hint.
    pub(super) fn unlikely(&mut self, condition: Value) -> Value {
        if !self.is_host() {
            return condition;
        }
        let usual = self.zero(Type::I1);
        self.b
            .intrinsic("llvm.expect", &[condition, usual], Type::I1)
    }

    pub(super) fn prefetch(&mut self, address: Value) {
        if self.is_host() {
            // For reading, into the second level of the cache, as data.
            let [kind, level, cache] = [0, 2, 1].map(|number| self.int(number, Type::I32));
            let name = self.b.symbol("llvm.prefetch");
            CallIntrinsic::build(&mut self.b, &[address, kind, level, cache], name, &[]);
        }
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], isa: VectorIsa) -> Value {
        let ty = self.b.ty(args[0]);
        let mut args = Values::from(args);
        match intrinsic {
            Intrinsic::Abs | Intrinsic::Ctlz => args.push(self.zero(Type::I1)),
            Intrinsic::RotateLeft => args.insert(0, args[0]),
            _ => {}
        }
        let b = &mut self.b;
        match intrinsic {
            Intrinsic::FMulAdd => multiply_add(b, [args[0], args[1], args[2]], isa),
            Intrinsic::MinNum => extreme(b, FloatPredicate::Olt, args[0], args[1]),
            Intrinsic::MaxNum => extreme(b, FloatPredicate::Ogt, args[0], args[1]),
            _ => b.intrinsic(intrinsic.name(), &args, ty),
        }
    }

    /// Calls for one register at a time, and fills the last with copies of the last lane.
    fn sleef(&mut self, sleef: Sleef, args: &[Value], ty: Type) -> Lowered<Value> {
        let (lanes, bits) = (i64::from(ty.lanes()), ty.element_bits(0));
        let register = (ty.lanes().next_power_of_two() * bits)
            .clamp(LEAST_REGISTER_BITS, sleef.isa.register_bits());
        let width = i64::from(register / bits);
        if !ty.is_vector() || width == lanes {
            return self.call_sleef(sleef, args);
        }
        let mut whole = args[0];
        for part in (0..lanes)
            .step_by(width as usize)
            .map(|start| start..start + width)
        {
            let picks: Vec<i64> = part.clone().map(|lane| lane.min(lanes - 1)).collect();
            let pick = |&arg: &Value| ShuffleVector::build(&mut self.b, arg, arg, &picks);
            let args: Values = args.iter().map(pick).collect();
            let answer = self.call_sleef(sleef, &args)?;
            let (spread, blend): (Vec<i64>, Vec<i64>) = (0..lanes)
                .map(|lane| {
                    if part.contains(&lane) {
                        (lane - part.start, lanes + lane)
                    } else {
                        (-1, lane)
                    }
                })
                .unzip();
            let spread = ShuffleVector::build(&mut self.b, answer, answer, &spread);
            whole = ShuffleVector::build(&mut self.b, whole, spread, &blend);
        }
        Ok(whole)
    }

    fn call_sleef(&mut self, sleef: Sleef, args: &[Value]) -> Lowered<Value> {
        let ty = self.b.ty(args[0]);
        let name = sleef.function.symbol(sleef.element, ty.lanes(), sleef.isa);
        let name = name.expect("there is one for a scalar and for each register");
        let answer = self.call_external(name, args, Some(ty), Behaviour::PURE)?;
        Ok(answer.expect("a result was asked for"))
    }
}
