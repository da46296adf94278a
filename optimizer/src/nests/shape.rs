//! One counted loop, or two that are perfectly nested and make a rectangle of rounds.

use kiln_dialects::cir::{Alloca, Loop};
use kiln_ir::{Effect, Module, Op, Value};
use rustc_hash::FxHashSet;

use crate::constructs::{is_construct, only_computes};
use crate::induction::Counted;

/// The values of a loop that may differ from round to round.
pub(super) struct Changing(FxHashSet<Value>);

impl Changing {
    fn of(m: &Module, lp: Loop) -> Changing {
        let mut values: FxHashSet<Value> = m.args(lp.block(m)).iter().copied().collect();
        for op in m.nested_ops(lp.0) {
            let is_pure = !is_construct(m, op) && m.effect(op) == Effect::Pure;
            if !is_pure || m.operands(op).iter().any(|value| values.contains(value)) {
                values.extend(m.results(op));
                values.extend(m.inner_blocks(op).flat_map(|block| m.args(block)));
            }
        }
        Changing(values)
    }

    pub fn contains(&self, value: Value) -> bool {
        self.0.contains(&value)
    }
}

/// A value other than a counter that goes from each innermost round to the next.
pub(super) struct Threaded {
    /// Where the outermost loop carries it.
    pub outer: usize,
    /// Where the innermost loop carries it.
    pub inner: usize,
}

pub(super) struct Nest {
    /// From the outside in.
    pub loops: Vec<Counted>,
    pub threaded: Vec<Threaded>,
    /// The ops of one innermost round, after those that the outer loop runs before the inner.
    pub body: Vec<Op>,
    pub changing: Changing,
}

impl Nest {
    pub fn single(m: &Module, lp: Loop) -> Result<Nest, String> {
        let changing = Changing::of(m, lp);
        let only = with_fixed_bound(m, lp, &changing).map_err(|why| format!("the loop {why}"))?;
        let threaded = only.others(m).into_iter().map(|position| Threaded {
            outer: position,
            inner: position,
        });
        Ok(Nest {
            loops: vec![only],
            threaded: threaded.collect(),
            body: work_before(m, &only, only.latch.0),
            changing,
        })
    }

    pub fn pair(m: &Module, lp: Loop) -> Result<Nest, String> {
        let Nest {
            loops, changing, ..
        } = Nest::single(m, lp)?;
        let outer = loops[0];
        let inner = inner_loop(m, lp)?;
        let inner = with_fixed_bound(m, inner, &Changing::of(m, inner))
            .map_err(|why| format!("the inner loop {why}"))?;
        if changing.contains(inner.start) || changing.contains(inner.bound) {
            let why = "the inner loop's bounds depend on the outer counter, or on memory";
            return Err(why.into());
        }
        let mut body = work_before(m, &outer, inner.lp.0);
        let may_repeat =
            |&op: &Op| !is_construct(m, op) && !m.is::<Alloca>(op) && m.effect(op) < Effect::Writes;
        let mut after = std::iter::successors(m.next_op(inner.lp.0), |&op| m.next_op(op));
        if !body.iter().all(may_repeat)
            || !after.all(|op| op == outer.latch.0 || only_computes(m, op))
        {
            return Err(format!(
                "{IMPERFECT}: the outer one does work beside the inner one"
            ));
        }
        body.extend(work_before(m, &inner, inner.latch.0));
        let threaded = thread(m, &outer, &inner).ok_or_else(|| {
            format!("{IMPERFECT}: they carry a value that does not just pass through both")
        })?;
        Ok(Nest {
            loops: vec![outer, inner],
            threaded,
            body,
            changing,
        })
    }

    pub fn outermost(&self) -> &Counted {
        &self.loops[0]
    }

    pub fn innermost(&self) -> &Counted {
        &self.loops[self.loops.len() - 1]
    }
}

const IMPERFECT: &str = "the loops are not perfectly nested";

fn with_fixed_bound(m: &Module, lp: Loop, changing: &Changing) -> Result<Counted, String> {
    let counted = Counted::of(m, lp)?;
    let is_known_after =
        |value: &Value| !changing.contains(*value) || lp.carried(m).contains(value);
    if changing.contains(counted.bound) {
        Err("is not a counted loop: its bound may change while it runs".into())
    } else if !counted.exit.values(m).iter().all(is_known_after) {
        Err("is not a counted loop: it works out a result in its test".into())
    } else {
        Ok(counted)
    }
}

fn inner_loop(m: &Module, lp: Loop) -> Result<Loop, String> {
    let mut loops = m.ops(lp.block(m)).filter_map(|op| m.cast(op));
    match (loops.next(), loops.next()) {
        (Some(only), None) => Ok(only),
        (None, _) => Err("the loop has no loop directly inside it".into()),
        _ => Err(format!("{IMPERFECT}: the outer one holds several")),
    }
}

/// The ops of the loop's block up to `end`, without its guard.
fn work_before(m: &Module, counted: &Counted, end: Op) -> Vec<Op> {
    let ops = m.ops(counted.lp.block(m)).take_while(|&op| op != end);
    ops.filter(|&op| op != counted.guard).collect()
}

/// Pairs the carried values, if the outer loop only hands each to the inner one and takes it back.
fn thread(m: &Module, outer: &Counted, inner: &Counted) -> Option<Vec<Threaded>> {
    let follow = |position: usize| {
        let carried = outer.lp.carried(m)[position];
        let mut uses = m.users(carried).filter(|&user| user != outer.exit.0);
        (uses.next() == Some(inner.lp.0) && uses.next().is_none()).then_some(())?;
        let inside = inner.lp.inits(m).iter().position(|&init| init == carried)?;
        let next = outer.latch.values(m)[position];
        let result = inner
            .lp
            .results(m)
            .iter()
            .position(|&result| result == next)?;
        (inner.exit.values(m)[result] == inner.lp.carried(m)[inside]).then_some(Threaded {
            outer: position,
            inner: inside,
        })
    };
    let threaded: Vec<Threaded> = outer
        .others(m)
        .into_iter()
        .map(follow)
        .collect::<Option<_>>()?;
    (threaded.len() == inner.others(m).len()).then_some(threaded)
}
