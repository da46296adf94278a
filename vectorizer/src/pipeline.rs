//! The vectoriser's passes by name, and their order.

use kiln_abi::host::{EntryLayout, LaunchFacts};
use kiln_abi::target::VectorIsa;
use kiln_dialects::cir::{self, AnyOp, Func};
use kiln_ir::{Diagnostic, Module, Name, Report};

use crate::launch::{self, Launch};
use crate::layout;
use crate::remarks::Remarks;
use crate::steps::Subject;
use kiln_optimizer::remark::Remark;

/// An attribute of the function, from the first pass to the last. Each needs the form that the one
/// before it leaves.
const NEXT_PASS: Name = Name("kiln.next_pass");

/// One pass of the vectoriser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Specialize,
    OptimizeForLaunch,
    MergeAccesses,
    FormGroups,
    LockstepLoops,
    SplitBarriers,
    PlanSegments,
    VectorizeSegments,
    CombineAtomics,
    FinishGroup,
}

impl Step {
    /// In the order in which they run.
    pub const ALL: [Step; 10] = [
        Step::Specialize,
        Step::OptimizeForLaunch,
        Step::MergeAccesses,
        Step::FormGroups,
        Step::LockstepLoops,
        Step::SplitBarriers,
        Step::PlanSegments,
        Step::VectorizeSegments,
        Step::CombineAtomics,
        Step::FinishGroup,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Step::Specialize => "specialize",
            Step::OptimizeForLaunch => "optimize-for-launch",
            Step::MergeAccesses => "merge-accesses",
            Step::FormGroups => "form-groups",
            Step::LockstepLoops => "lockstep-loops",
            Step::SplitBarriers => "split-barriers",
            Step::PlanSegments => "plan-segments",
            Step::VectorizeSegments => "vectorize-segments",
            Step::CombineAtomics => "combine-atomics",
            Step::FinishGroup => "finish-group",
        }
    }

    pub const fn summary(self) -> &'static str {
        match self {
            Step::Specialize => "Make the local size and the fixed arguments constants",
            Step::OptimizeForLaunch => "Simplify, unroll and hoist with what the launch facts add",
            Step::MergeAccesses => "Merge a work-item's neighbouring loads and stores",
            Step::FormGroups => "Replace the kernel by a function that runs work-groups",
            Step::LockstepLoops => "Give loops with long strides a barrier in each round",
            Step::SplitBarriers => "Cut the body at its barriers into segments",
            Step::PlanSegments => "Choose the vector widths and loop versions of each segment",
            Step::VectorizeSegments => "Replace each segment by loops over vectors of work-items",
            Step::CombineAtomics => {
                "Gather atomic sums in a table, and skip idle minima and maxima"
            }
            Step::FinishGroup => "Simplify the group function, and split it if it is very long",
        }
    }

    pub fn named(name: &str) -> Option<Step> {
        Step::ALL.into_iter().find(|step| step.name() == name)
    }

    /// The pass that `m` waits for, if the vectoriser has begun on it and not ended.
    pub fn pending(m: &Module) -> Option<Step> {
        pending(m).map(|(_, step)| step)
    }

    /// Runs it on a module that was read from text, and so may not be what the pass expects.
    pub fn run_checked(self, m: &mut Module) -> Result<(), String> {
        let (function, next) =
            pending(m).ok_or("no kernel waits for it: run `assume-launch` first")?;
        if next != self {
            return Err(format!("the pass that comes next is `{}`", next.name()));
        }
        let subject = &mut subject(m, function, None)?;
        self.check(subject)?;
        self.run(subject)
    }

    fn check(self, subject: &Subject) -> Result<(), String> {
        let (m, function) = (&*subject.m, subject.function);
        let takes_kernel = self <= Step::FormGroups;
        if function.block(m).is_none() || function.is_kernel(m) != takes_kernel {
            let wanted = if takes_kernel {
                "a kernel"
            } else {
                "a group function"
            };
            return Err(format!(
                "`{}` is not {wanted} with a body",
                function.name(m)
            ));
        }
        let symbols = m.symbol_table();
        let is_kept = |call: cir::Call| Func(symbols[&call.callee(m)]).no_inline(m);
        for op in m.nested_ops(function.0) {
            match AnyOp::of(m, op) {
                AnyOp::Call(call) if !is_kept(call) => {
                    return Err("the kernel has calls: run `prepare-for-host` first".into());
                }
                AnyOp::WorkItem(item)
                    if self > Step::Specialize
                        && !matches!(m.constant_int(item.dimension(m)), Some(0..3)) =>
                {
                    return Err(
                        "the dimension of each 'cir.work_item' must be the constant 0, 1 or 2"
                            .into(),
                    );
                }
                _ => {}
            }
        }
        match self {
            Step::VectorizeSegments => subject.check_plans(),
            _ => Ok(()),
        }
    }

    fn run(self, subject: &mut Subject) -> Result<(), String> {
        match self {
            Step::Specialize => subject.specialize()?,
            Step::OptimizeForLaunch => subject.optimize_for_launch(),
            Step::MergeAccesses => subject.merge_accesses(),
            Step::FormGroups => subject.form_groups(),
            Step::LockstepLoops => subject.lockstep_loops()?,
            Step::SplitBarriers => subject.split_barriers()?,
            Step::PlanSegments => subject.plan_segments()?,
            Step::VectorizeSegments => subject.vectorize_segments()?,
            Step::CombineAtomics => subject.combine_atomics()?,
            Step::FinishGroup => subject.finish_group(),
        }
        set_next(
            subject.m,
            subject.function,
            Step::ALL.get(self as usize + 1),
        );
        Ok(())
    }
}

fn pending(m: &Module) -> Option<(Func, Step)> {
    cir::functions(m).into_iter().find_map(|function| {
        let name = m.attr_str(m.attr(function.0, NEXT_PASS)?)?;
        Some((function, Step::named(name)?))
    })
}

fn set_next(m: &mut Module, function: Func, step: Option<&Step>) {
    let name = step.map(|step| m.string_attr(step.name()));
    m.set_attr(function.0, NEXT_PASS, name);
}

fn subject<'a>(
    m: &'a mut Module,
    function: Func,
    remarks: Option<&'a mut Remarks>,
) -> Result<Subject<'a>, String> {
    let launch = Launch::of(m, function)?;
    Ok(Subject {
        m,
        function,
        launch,
        remarks,
    })
}

/// Records on `kernel` what it is to be compiled for, which makes it ready for the first [`Step`].
/// With no `cpu` the code is left scalar, and as plain as it can be.
pub fn assume_launch(m: &mut Module, kernel: Func, cpu: Option<VectorIsa>, facts: &LaunchFacts) {
    launch::attach(m, kernel, facts, cpu);
    set_next(m, kernel, Step::ALL.first());
}

/// Runs every [`Step`] on `kernel`, which has been through [`assume_launch`]. That replaces it by a
/// [`GroupFunction`](kiln_abi::host::GroupFunction). `after_step` is shown what each one leaves.
pub fn build_group_function(
    m: &mut Module,
    kernel: Func,
    after_step: &mut dyn FnMut(Step, &Module),
) -> Result<EntryLayout, Report> {
    build(m, kernel, None, after_step)
}

/// Does the same, and tells what it decides.
pub fn explain(m: &mut Module, kernel: Func) -> Result<Vec<Remark>, Report> {
    let mut remarks = Remarks::default();
    build(m, kernel, Some(&mut remarks), &mut |_, _| {})?;
    Ok(remarks.finish())
}

fn build(
    m: &mut Module,
    mut function: Func,
    mut remarks: Option<&mut Remarks>,
    after_step: &mut dyn FnMut(Step, &Module),
) -> Result<EntryLayout, Report> {
    let span = m.span(function.0);
    let mut run_all = || {
        for step in Step::ALL {
            let subject = &mut subject(m, function, remarks.as_deref_mut())?;
            step.run(subject)?;
            function = subject.function;
            after_step(step, m);
        }
        layout::of(m, function)
    };
    run_all().map_err(|message| Report::new(&m.sources, [Diagnostic::error(span, message)]))
}
