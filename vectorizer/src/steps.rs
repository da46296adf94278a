//! What each pass of the vectoriser does. All that one leaves for the next is in the IR.

use kiln_abi::host::{LaunchFacts, Lean, MIN_PACKING_ROWS, SCALAR_ITEMS};
use kiln_dialects::cir::{self, Func, Scope};
use kiln_ir::{Attr, Builder, Module, Name};
use kiln_optimizer::alias::{Aliases, assume_disjoint};
use kiln_optimizer::{dce, licm, remove_unused_symbols, simplify, unroll};

use crate::attributes::flag;
use crate::barriers::{Crowded, Cuts};
use crate::choices::{self, Choices};
use crate::cost::CostEstimate;
use crate::items::{FUSE_GROUPS, Items, flattened, lane_dimension};
use crate::launch::{self, LAUNCH, Launch};
use crate::own_vectors::OWN_VECTORS;
use crate::plan::{self, Goal, Obstacle, Plan};
use crate::prepare::scalarize_for_host;
use crate::remarks::{self, Remarks};
use crate::shape::{Shapes, speculation, speculation_sites};
use crate::storage::Storage;
use crate::vectorize::VectorForms;
use crate::{
    atomics, barriers, callees, calls, copies, entry, hints, interleave, item_loops, jam, layout,
    lockstep, merge, private, ranges, row_loops, segments, sink, specialize, strips, sub_groups,
    volatiles,
};

/// See [`Goal::is_large`].
const LARGE: Name = Name("kiln.large");
/// Marks the scope that holds the kernel's body, until that is cut into segments.
const BODY: Name = Name("kiln.body");

/// The function that a pass works on: the kernel at first, and then the group function.
pub struct Subject<'a> {
    pub m: &'a mut Module,
    pub function: Func,
    pub launch: Launch,
    pub remarks: Option<&'a mut Remarks>,
}

impl Subject<'_> {
    fn has(&self, name: Name) -> bool {
        self.m.attr(self.function.0, name).is_some()
    }

    fn set(&mut self, name: Name, is_set: bool) {
        self.m.set_attr(self.function.0, name, flag(is_set));
    }

    fn goal(&self) -> Option<Goal> {
        self.launch.cpu.map(|isa| Goal {
            isa,
            fits_30_bits: self.launch.facts.fits_30_bits,
            choices: Choices::of(self.m, self.function),
            few_lanes: self.launch.facts.few_lanes,
            is_large: self.has(LARGE),
            keeps_own_vectors: self.has(OWN_VECTORS),
        })
    }

    fn items(&self) -> Items {
        Items::of(self.m, self.function, self.launch.facts.local_size)
    }

    fn body(&self) -> Result<Scope, String> {
        let mut ops = self.m.nested_ops(self.function.0).into_iter();
        let body = ops.find_map(|op| self.m.cast(op).filter(|_| self.m.attr(op, BODY).is_some()));
        body.ok_or_else(|| format!("no 'cir.scope' has the attribute '{BODY}'"))
    }

    pub fn specialize(&mut self) -> Result<(), String> {
        let (facts, count) = (&self.launch.facts, self.function.param_types(self.m).len());
        if let Some((position, _)) = facts.scalars.iter().find(|scalar| scalar.0 >= count) {
            return Err(format!(
                "'{LAUNCH}' fixes argument {position}, but the kernel has {count}"
            ));
        }
        let fuse_groups = !facts.lockstep && !hints::observes_groups(self.m, self.function);
        specialize::apply(self.m, self.function, facts);
        self.set(FUSE_GROUPS, fuse_groups);
        Ok(())
    }

    pub fn optimize_for_launch(&mut self) {
        let (goal, facts) = (self.goal(), &self.launch.facts);
        let keeps_own_vectors =
            goal.is_some_and(|goal| optimize(self.m, self.function, facts, goal));
        self.set(OWN_VECTORS, keeps_own_vectors);
    }

    pub fn merge_accesses(&mut self) {
        let (facts, fuse_groups) = (&self.launch.facts, self.has(FUSE_GROUPS));
        // Scalar code would only take apart what is merged.
        let is_scalar = self.has(OWN_VECTORS)
            || facts.few_lanes
            || Choices::of(self.m, self.function).leans(Lean::Scalar);
        if self.launch.cpu.is_none() || is_scalar || !facts.fits_30_bits {
            return;
        }
        let (m, kernel) = (&mut *self.m, self.function);
        let dimension = lane_dimension(facts.local_size, fuse_groups);
        let mut shapes = Shapes::of_kernel(m, kernel, dimension);
        // Where rows share a pack, gathers cost little.
        let packs = fuse_groups && facts.local_size[1] >= MIN_PACKING_ROWS;
        if !packs && row_loops::take_blocks(m, kernel, &shapes) {
            simplify(m, kernel);
            shapes = Shapes::of_kernel(m, kernel, dimension);
        }
        merge::merge_neighbours(m, kernel.0, &Aliases::of(m, kernel), &shapes);
    }

    pub fn form_groups(&mut self) {
        let is_large = self.launch.cpu.is_some() && plan::is_large(self.m, self.function);
        self.set(LARGE, is_large);
        let (goal, fuse_groups) = (self.goal(), self.has(FUSE_GROUPS));
        let (m, kernel, facts) = (&mut *self.m, self.function, &self.launch.facts);
        if let Some(remarks) = &mut self.remarks {
            remarks.of_kernel(m, kernel, facts, goal);
        }
        let inherited = [FUSE_GROUPS, OWN_VECTORS, LARGE]
            .into_iter()
            .chain(choices::ATTRIBUTES);
        let inherited = Vec::from_iter(inherited.map(|name| (name, m.attr(kernel.0, name))));
        let size = match goal.filter(|_| !fuse_groups && !facts.any_size) {
            Some(goal) => {
                let [row, rest @ ..] = facts.local_size;
                let waits = || {
                    let shapes = Shapes::of_kernel(m, kernel, 0);
                    CostEstimate::of(m, kernel.0, &shapes, None, None, goal.isa.cpu()).waits()
                };
                let may_gain = row <= goal.native_width() && rest != [1, 1];
                flattened(facts.local_size, goal.narrow_row(|| may_gain && waits()))
            }
            None => facts.local_size,
        };
        let entry = entry::wrap(m, kernel, facts, size, fuse_groups);
        self.function = entry.function;
        for (name, attr) in inherited {
            m.set_attr(entry.function.0, name, attr);
        }
        let facts = LaunchFacts {
            local_size: entry.items.size,
            ..facts.clone()
        };
        launch::attach(m, entry.function, &facts, self.launch.cpu);
        m.set_attr(entry.body.0, BODY, Attr::Unit);
        entry.items.mark_extents(m, Some(Attr::Unit));
        entry.storage.attach(m, entry.function);
        layout::attach_arguments(m, &entry);
    }

    pub fn lockstep_loops(&mut self) -> Result<(), String> {
        if self.launch.facts.lockstep && !sub_groups::has_ops(self.m, self.function.0) {
            let (body, items) = (self.body()?, self.items());
            lockstep::apply(self.m, body, &items);
        }
        Ok(())
    }

    pub fn split_barriers(&mut self) -> Result<(), String> {
        let (body, items, goal) = (self.body()?, self.items(), self.goal());
        let mut storage = Storage::of(self.m, self.function)?;
        let b = &mut Builder::before(self.m, self.function.0);
        b.set_attr(body.0, BODY, None);
        let first = (self.launch.cpu).and_then(|_| barriers::hoist(b, body, &items, &mut storage));
        if first.is_some() {
            dce(b, self.function);
        }
        let mut segments = Vec::from_iter(first);
        for segment in barriers::split(b, body, Cuts::Barriers, &items, &mut storage) {
            let suits_lanes = |goal| {
                private::allows_vectors(b, segment, &storage)
                    && plan::suits_lanes(b, segment, &items, goal)
            };
            if !sub_groups::has_ops(b, segment.0) || goal.is_some_and(suits_lanes) {
                segments.push(segment);
            } else {
                segments.extend(barriers::split(
                    b,
                    segment,
                    Cuts::SubGroupOps,
                    &items,
                    &mut storage,
                ));
            }
        }
        segments::mark(b, &segments);
        Crowded::mark(b, &segments);
        storage.attach(b, self.function);
        Ok(())
    }

    pub fn plan_segments(&mut self) -> Result<(), String> {
        let (goal, items) = (self.goal(), self.items());
        let storage = Storage::of(self.m, self.function)?;
        if let Some(goal) = goal.filter(|goal| !goal.keeps_own_vectors && !goal.few_lanes) {
            callees::offer_vector_forms(self.m, self.function, goal, &items);
        }
        for segment in segments::of(self.m, self.function) {
            let plan = goal.and_then(|goal| {
                speculation_sites::hoist_shared(self.m, segment.0, goal.fits_30_bits);
                if !goal.is_large {
                    speculation_sites::hoist_above_writes(self.m, segment.0, goal.fits_30_bits);
                }
                match choose(self.m, segment, &items, &storage, goal) {
                    Ok(plan) => Some(plan),
                    Err(Obstacle::Loses | Obstacle::OwnVectors) => {
                        interleave::plan(self.m, segment, &items, goal)
                    }
                    Err(_) => None,
                }
            });
            segments::attach_plan(self.m, segment, plan.as_ref());
        }
        Ok(())
    }

    /// Refuses a plan, written by hand, for a segment that has no vector form.
    pub fn check_plans(&self) -> Result<(), String> {
        let (m, items) = (&*self.m, self.items());
        let Some(mut goal) = self.goal() else {
            return Ok(());
        };
        // With a width given, the cost model has no say.
        goal.choices.vector_width = Some(2);
        for (number, segment) in segments::of(m, self.function).into_iter().enumerate() {
            if segments::plan_of(m, segment, &items, goal)?.is_some_and(|plan| !plan.is_scalar())
                && plan::choose(m, segment, &items, goal).is_err()
            {
                return Err(format!(
                    "segment {number} has no vector form, so its plan must be `{{scalar}}`"
                ));
            }
        }
        Ok(())
    }

    pub fn vectorize_segments(&mut self) -> Result<(), String> {
        let (goal, items, mut widest) = (self.goal(), self.items(), 1);
        let mut storage = Storage::of(self.m, self.function)?;
        let forms = &mut VectorForms::of(self.m);
        let b = &mut Builder::before(self.m, self.function.0);
        let (mut scalar_ops, mut all_ops) = (0, 0);
        for segment in segments::of(b, self.function) {
            let mut plan = None;
            if let Some(goal) = goal {
                // The arrays of the segments before this one may have filled the arena.
                plan = segments::plan_of(b, segment, &items, goal)?
                    .filter(|_| private::allows_vectors(b, segment, &storage));
                if let Some(remarks) = &mut self.remarks {
                    // The IR does not say why a segment is scalar.
                    let obstacle = || choose(b, segment, &items, &storage, goal).err();
                    let outcome = match plan.as_ref().filter(|plan| !plan.is_scalar()) {
                        Some(plan) => Ok(plan),
                        None => Err(obstacle().unwrap_or(Obstacle::Loses)),
                    };
                    let together = plan.as_ref().map_or(1, Plan::neighbours);
                    remarks::describe_segment(remarks, b, segment, &items, goal, outcome, together);
                }
            }
            if sub_groups::has_ops(b, segment.0)
                && !plan.as_ref().is_some_and(|plan| plan.runs_by_row(&items))
            {
                return Err(
                    "a segment with ops of sub-groups needs vectors of exactly their size".into(),
                );
            }
            all_ops += b.nested_ops(segment.0).len();
            widest = plan.as_ref().map_or(1, Plan::neighbours).max(widest);
            segments::unmark(b, segment);
            scalar_ops += item_loops::expand(
                b,
                segment,
                plan.as_ref(),
                &items,
                goal.is_some(),
                &mut storage,
                forms,
            );
        }
        if let Some(goal) =
            goal.filter(|goal| goal.fits_30_bits && (goal.few_lanes || goal.keeps_own_vectors))
        {
            strips::lane_loops::vectorize_all(b, self.function, goal, &mut storage, forms);
        }
        // LLVM's search for vectors in scalar code takes long over code that has them already.
        if goal.is_some() && 3 * scalar_ops > all_ops {
            let root = b.root();
            b.set_attr(root, SCALAR_ITEMS, Attr::Unit);
        }
        if cir::functions(b).len() > 1 {
            remove_unused_symbols(b, &[self.function]);
        }
        items.mark_extents(b, None);
        storage.attach(b, self.function);
        layout::attach_run_length(b, self.function, &items, widest);
        Ok(())
    }

    pub fn combine_atomics(&mut self) -> Result<(), String> {
        if self.launch.cpu.is_some() {
            let mut storage = Storage::of(self.m, self.function)?;
            atomics::spare(self.m, self.function, &mut storage);
            storage.attach(self.m, self.function);
        }
        Ok(())
    }

    pub fn finish_group(&mut self) {
        for function in calls::callees_first(self.m, self.function) {
            // A scalar callee has been simplified already.
            if !function.no_inline(self.m) {
                simplify(self.m, function);
            }
        }
        Crowded::take(self.m, self.function).outline(self.m, self.function);
    }
}

/// Says whether the kernel has vectors of its own, from its source or from strips.
fn optimize(m: &mut Module, kernel: Func, facts: &LaunchFacts, goal: Goal) -> bool {
    if facts.disjoint {
        assume_disjoint(m, kernel);
    }
    volatiles::forget(m, kernel);
    simplify(m, kernel);
    unroll(m, kernel);
    licm(m, kernel);
    copies::expand(m, kernel);
    if sink::stores(m, kernel) {
        simplify(m, kernel);
    }
    if !scalarize_for_host(m, kernel, goal.isa) {
        return true;
    }
    specialize::see_through_narrowed_ids(m, kernel, facts);
    if ranges::simplify_by_ranges(m, kernel, facts) {
        simplify(m, kernel);
    }
    speculation::forbid_short_periods(m, kernel.0, goal.native_width());
    if facts.few_lanes && within_work_items(m, kernel, goal) {
        simplify(m, kernel);
    }
    let runs_alone = facts.long_loops && strips::beat_lanes(m, kernel, goal);
    if runs_alone && strips::distribute(m, kernel, goal) {
        simplify(m, kernel);
    }
    atomics::mark_deferrable(m, kernel);
    if facts.lockstep {
        lockstep::mark(m, kernel);
    }
    runs_alone
}

/// Finds work for the lanes, and against latency, in a work-item's own loops. Says whether it has.
fn within_work_items(m: &mut Module, kernel: Func, goal: Goal) -> bool {
    let choices = goal.choices;
    let has_strips = !choices.leans(Lean::Scalar) && strips::distribute(m, kernel, goal);
    let has_jammed = !choices.leans(Lean::Flat) && jam::rows(m, kernel);
    has_strips || has_jammed
}

fn choose(
    m: &Module,
    segment: Scope,
    items: &Items,
    storage: &Storage,
    goal: Goal,
) -> Result<Plan, Obstacle> {
    match private::allows_vectors(m, segment, storage) {
        true => plan::choose(m, segment, items, goal),
        false => Err(Obstacle::LargeArrays),
    }
}
