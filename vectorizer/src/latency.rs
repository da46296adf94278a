//! Estimates how long a round of a loop takes if only its chains of dependent instructions count.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{self, AnyOp, BinaryKind, CastKind, Loop, Store};
use kiln_ir::{Module, Op, Trait, Value};
use rustc_hash::FxHashMap;

use crate::row_loops::{Recurrence, RowLoop};

/// A processor looks this many instructions ahead for some that it can start.
const WINDOW: f32 = 96.0;
/// A load of what was just stored takes so many cycles more than another.
const FORWARDING: f32 = 4.0;

/// The cycles of a round's chains. They are zero for a loop around another, which has those that matter.
#[derive(Default)]
pub struct Round {
    /// What must wait for the round before.
    recurrence: f32,
    /// The longest chain within the round.
    path: f32,
    ops: f32,
}

impl Round {
    /// `root` is a loop, or code that a loop will be put around.
    pub fn of(m: &Module, root: Op) -> Round {
        let ops = m.nested_ops(root);
        if ops.iter().any(|&op| m.is::<Loop>(op)) {
            return Round::default();
        }
        // When each value is ready. From the second round on, only the chains between rounds add to that.
        let mut ready = FxHashMap::default();
        let row_loop = m.cast(root).and_then(|lp| RowLoop::of(m, lp));
        let mut recurrences = row_loop.map_or(Vec::new(), |it| it.recurrences(m));
        // A longer one leaves room for several rounds at once.
        recurrences.retain(|it| it.rounds == 1);
        let [path, second, third] = [(); 3].map(|()| run_round(m, &ops, &recurrences, &mut ready));
        Round {
            recurrence: third - second,
            path,
            ops: ops.len() as f32,
        }
    }

    /// If rounds overlap only where several fit the window.
    pub fn likely(&self) -> f32 {
        (self.recurrence).max(self.path * (self.ops / WINDOW).min(1.0))
    }

    /// If a whole window of the next round overlaps each.
    pub fn least(&self) -> f32 {
        (self.recurrence).max(self.path * (1.0 - WINDOW / self.ops.max(WINDOW)))
    }
}

/// Gives the time at which the last value is ready.
fn run_round(
    m: &Module,
    ops: &[Op],
    recurrences: &[Recurrence],
    ready: &mut FxHashMap<Value, f32>,
) -> f32 {
    let stored =
        |it: &Recurrence| Some((it.load, ready.get(&Store(it.store).value(m))? + FORWARDING));
    let forwarded = FxHashMap::from_iter(recurrences.iter().filter_map(stored));
    let mut last = 0f32;
    for &op in ops {
        let time = |value: &Value| ready.get(value).copied().unwrap_or(0.0);
        let arrivals: Vec<(Value, f32)> = match cir::exit_of(m, op) {
            Some((target, values)) => {
                let receivers = cir::receivers_of(m, op, target).iter();
                let later = |(to, from)| (Value::clone(to), time(to).max(time(from)));
                receivers.zip(values).map(later).collect()
            }
            None => {
                let end = m
                    .operands(op)
                    .iter()
                    .map(time)
                    .fold(forwarded.get(&op).copied().unwrap_or(0.0), f32::max)
                    + cycles(m, op);
                m.results(op).iter().map(|&result| (result, end)).collect()
            }
        };
        last = arrivals.iter().fold(last, |last, it| last.max(it.1));
        ready.extend(arrivals);
    }
    last
}

/// For how many simple instructions `op` counts, where nothing waits for it.
pub fn weight(m: &Module, op: Op) -> f32 {
    match cycles(m, op) {
        _ if m.has_trait(op, Trait::Terminator) => 0.0,
        // A divider takes a new operation only every few cycles.
        12.0.. => 4.0,
        cycles => cycles.min(1.0),
    }
}

fn cycles(m: &Module, op: Op) -> f32 {
    use BinaryKind::*;
    match AnyOp::of(m, op) {
        AnyOp::Constant(_) | AnyOp::Offset(_) | AnyOp::Extract(_) | AnyOp::Vector(_) => 0.0,
        AnyOp::Load(_) => 6.0,
        AnyOp::Binary(binary) => match binary.kind(m) {
            FDiv | SDiv | UDiv | SRem | URem => 12.0,
            kind if kind.is_float() || kind == Mul => 3.0,
            _ => 1.0,
        },
        AnyOp::Cast(cast) => match cast.kind(m) {
            CastKind::SExt | CastKind::ZExt | CastKind::Trunc | CastKind::Bitcast => 0.0,
            _ => 4.0,
        },
        AnyOp::CallBuiltin(call) => match call.builtin(m) {
            Some(Builtin::Sqrt) => 14.0,
            _ if m.results(op).iter().any(|&value| m.ty(value).is_float()) => 4.0,
            _ => 1.0,
        },
        _ => 1.0,
    }
}
