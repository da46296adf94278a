//! The built-ins that stay in host code, which are LLVM's intrinsics.

use kiln_abi::target::VectorIsa;
use kiln_dialects::builtin::Intrinsic;
use kiln_dialects::cir::CallBuiltin;
use kiln_dialects::llvm::{Build, CallIntrinsic, FloatPredicate};
use kiln_ir::{Type, Value};

use super::host_floats::{estimate, extreme, multiply_add};
use super::{Lowered, Lowering, Values};

impl Lowering<'_> {
    pub(super) fn host_builtin(
        &mut self,
        op: CallBuiltin,
        args: &[Value],
        result: Option<Type>,
        isa: VectorIsa,
    ) -> Lowered<Value> {
        let ty = result.filter(|&ty| args.iter().all(|&arg| self.b.ty(arg) == ty));
        let overload = op.lane_overload(self.src).filter(|_| ty.is_some());
        match overload.and_then(|overload| overload.builtin().intrinsic(overload.gentype.base)) {
            Some(intrinsic) => Ok(self.intrinsic(intrinsic, args, isa)),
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
            Intrinsic::EstimateRecip | Intrinsic::EstimateRsqrt => {
                estimate(b, intrinsic.name(), args[0], isa)
            }
            _ => b.intrinsic(intrinsic.name(), &args, ty),
        }
    }
}
