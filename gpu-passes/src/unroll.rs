//! Asks a device's back end to unroll inner loops. A warp issues its instructions in order, so
//! rounds overlap, and their loads are under way at once, only if they lie in one block.

use kiln_abi::variant::Variant;
use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{self, AnyOp, Continue, Loop, Return};
use kiln_dialects::llvm::Unroll;
use kiln_ir::{Module, Op, Trait, Type};
use kiln_optimizer::constructs::speculation_cost;
use kiln_optimizer::induction::trip_count;

use crate::facts::reaches_approximation;

/// The instructions that a loop may become. More would not stay in a processor's cache for them.
const MOST_INSTRUCTIONS: u32 = 2048;

/// LLVM unrolls a shorter loop by itself and `ptxas` goes on, which it would not after a request.
const FEW_INSTRUCTIONS: u32 = 20;

/// What NVIDIA's compiler does with a loop of up to so many instructions.
const PLAIN: (u32, u32) = (4, 128);

/// A longer loop is not expected to have rounds with a known counter.
const MOST_KNOWN_ROUNDS: usize = 4096;

/// For code that has had no trial.
pub fn unroll_plainly(m: &mut Module) {
    let (factor, most) = PLAIN;
    for inner in inner_loops(m, m.root()) {
        if (FEW_INSTRUCTIONS..=most).contains(&inner.size) && !inner.has_early_exit {
            Unroll::Count(factor).attach(m, inner.lp.0);
        }
    }
}

/// By the largest power of two that fits, up to `most`.
pub(crate) fn unroll(m: &mut Module, function: Op, most: u32) {
    for inner in inner_loops(m, function) {
        let mut factor = most.min(MOST_INSTRUCTIONS / inner.size);
        if inner.has_early_exit {
            // Its rounds stay apart, so only their branches are saved.
            factor = factor.min(Variant::LIGHT_UNROLLING);
        }
        if factor > 1 {
            Unroll::Count(1 << factor.ilog2()).attach(m, inner.lp.0);
        }
    }
}

pub(crate) struct InnerLoop {
    lp: Loop,
    /// In instructions.
    size: u32,
    has_early_exit: bool,
}

/// Those for which nothing has been chosen yet.
pub(crate) fn inner_loops(m: &Module, within: Op) -> Vec<InnerLoop> {
    let loops = m.nested_ops(within).into_iter();
    let loops = loops.filter_map(|op| m.cast::<Loop>(op));
    let open = loops.filter(|lp| Unroll::of(m, lp.0).is_none());
    open.filter_map(|lp| InnerLoop::of(m, lp)).collect()
}

impl InnerLoop {
    fn of(m: &Module, lp: Loop) -> Option<InnerLoop> {
        let ops = m.nested_ops(lp.0);
        let size =
            (ops.iter()).try_fold(1, |sum: u32, &op| sum.checked_add(instructions(m, op)?))?;
        let (mut latches, mut exits) = (0, 0);
        for &op in &ops {
            match cir::exit_of(m, op) {
                Some((target, _)) if target == lp.0 && m.is::<Continue>(op) => latches += 1,
                Some((target, _)) if m.ancestors(target).any(|it| it == lp.0) => {}
                Some(_) => exits += 1,
                None => exits += usize::from(m.is::<Return>(op)),
            }
        }
        // LLVM makes a nest of a loop that repeats from several places, as an outer one may once
        // exits have been copied. Each new loop inherits the request, without end.
        let is_nested = m.ancestors(lp.0).any(|op| m.is::<Loop>(op));
        let is_simple = latches == 1 && (exits == 1 || !is_nested);
        (is_simple && keeps_bits(m, lp)).then_some(InnerLoop {
            lp,
            size,
            has_early_exit: exits > 1,
        })
    }
}

/// A rough count. `None` for an op that makes its loop no inner one, or not worth unrolling.
fn instructions(m: &Module, op: Op) -> Option<u32> {
    use Builtin::{Cos, Pow, Powr, Sin, Sincos, Tan};
    let lanes = m.results(op).first().map_or(1, |&it| m.ty(it).lanes());
    let each = match AnyOp::of(m, op) {
        AnyOp::Loop(_) | AnyOp::Call(_) => return None,
        _ if cir::is_convergent(m, op) => return None,
        AnyOp::CallBuiltin(call) if speculation_cost(m, op).is_none() => match call.builtin(m)? {
            Cos | Pow | Powr | Sin | Sincos | Tan => 100,
            builtin if builtin.name().starts_with("native_") => 1,
            _ => 12,
        },
        AnyOp::Offset(_) | AnyOp::Extract(_) | AnyOp::Insert(_) | AnyOp::Shuffle(_) => 0,
        _ if m.has_trait(op, Trait::Terminator)
            || m.types_of(m.results(op))[..] == [Type::INDEX] =>
        {
            0
        }
        _ => speculation_cost(m, op).unwrap_or(1),
    };
    Some(each * lanes)
}

/// In a copy of a round the counter may be a constant, and a compiler would then work out exactly
/// what the device approximates.
fn keeps_bits(m: &Module, lp: Loop) -> bool {
    let mut counters = lp.carried(m).iter().zip(lp.inits(m));
    !counters.any(|(&it, &start)| m.constant_int(start).is_some() && reaches_approximation(m, it))
        || trip_count(m, lp, MOST_KNOWN_ROUNDS).is_none()
}
