//! The built-ins that stay in host code, which are LLVM's intrinsics.

use kiln_abi::target::VectorIsa;
use kiln_dialects::builtin::{Builtin, Intrinsic};
use kiln_dialects::cir::CallBuiltin;
use kiln_dialects::llvm::{
    BinaryKind, Build, CallIntrinsic, ExtractElement, FloatPredicate, InsertElement, ShuffleVector,
};
use kiln_ir::{Type, Value};

use super::host_floats::{extreme, multiply_add};
use super::x86::{dot_bytes, estimate};
use super::{Lowered, Lowering, Values};

impl Lowering<'_> {
    pub(super) fn host_builtin(
        &mut self,
        op: CallBuiltin,
        args: &[Value],
        result: Option<Type>,
        isa: VectorIsa,
    ) -> Lowered<Value> {
        if let (Some(Builtin::Shuffle2), &[low, high, picks]) = (op.builtin(self.src), args)
            && result == Some(self.b.ty(low))
            && result == Some(self.b.ty(high))
            && self.b.ty(picks) == Type::I32.vector(self.b.ty(low).lanes())
        {
            return Ok(self.look_up([low, high], picks, isa));
        }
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

    /// The vectoriser's look-up in a table of two vectors.
    fn look_up(&mut self, [low, high]: [Value; 2], picks: Value, isa: VectorIsa) -> Value {
        let (ty, b) = (self.b.ty(low), &mut self.b);
        let words = 2 * ty.lanes();
        if isa.cpu().table_words == Some(words) && matches!(ty.element(), Type::I32 | Type::F32) {
            let kind = if ty.is_float() { "ps" } else { "d" };
            let name = format!("llvm.x86.avx512.vpermi2var.{kind}.512");
            return b.intrinsic(&name, &[low, picks, high], ty);
        }
        let table = ShuffleVector::build(b, low, high, &Vec::from_iter(0..words.into()));
        let last = b.int(i64::from(words) - 1, b.ty(picks));
        let picks = b.binary(BinaryKind::And, picks, last);
        (0..ty.lanes()).fold(low, |found, lane| {
            let lane = b.int(lane.into(), Type::I32);
            let pick = ExtractElement::build(b, picks, lane);
            let element = ExtractElement::build(b, table, pick);
            InsertElement::build(b, found, element, lane)
        })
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
            Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz => args.push(self.zero(Type::I1)),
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
            Intrinsic::Scale | Intrinsic::Exponent | Intrinsic::Significand => {
                super::exponents::primitive(b, intrinsic, &args, isa)
            }
            Intrinsic::DotBytes => dot_bytes(b, [args[0], args[1]], isa),
            _ => b.intrinsic(intrinsic.name(), &args, ty),
        }
    }
}
