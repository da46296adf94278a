//! Variants of one kernel for a device, each made into a program of its own.

use std::hash::Hash;

use kiln_abi::host::LaunchFacts;
use kiln_abi::variant::{DeviceTraits, Variant};
use kiln_dialects::cir::Func;
use kiln_gpu_passes::{Usage, assume_facts, harmless_facts, is_variant_chosen, make_variant};
use kiln_ir::{Module, Report};
use kiln_optimizer::has_fast_math;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Program;
use crate::Schedule;
use crate::stages::{self, Stage};
use crate::trace::Trace;

/// Those that are worth a trial, and what a trial must know.
#[derive(Default, Serialize, Deserialize)]
pub struct Variants {
    pub list: Vec<Variant>,
    /// For each argument, whether the kernel may write through it.
    pub written: Vec<bool>,
    /// Two runs of one code may leave different bits.
    pub depends_on_order: bool,
}

impl Program {
    /// For launches with these facts, and of about this size. `None` if a variant could change
    /// results or the user's choices, would take long to build, or could not be tried unseen.
    pub fn variants(
        &self,
        kernel: &str,
        facts: &LaunchFacts,
        global: [usize; 3],
        device: DeviceTraits,
    ) -> Option<Variants> {
        self.options.leaves_choices_to_kiln().then_some(())?;
        if device.takes_fast_math {
            (!has_fast_math(&stages::isolate(&self.module, kernel).ok()?.0)).then_some(())?;
        }
        let (mut module, kernel) = self.alone(kernel).ok()?;
        let facts = &harmless_facts(&module, kernel, facts);
        let any_size = LaunchFacts {
            local_size: LaunchFacts::ANY_LOCAL_SIZE,
            ..facts.clone()
        };
        assume_facts(&mut module, kernel, &any_size);
        let usage = Some(Usage::of(&module, kernel)).filter(|usage| !usage.has_other_effects)?;
        Some(Variants {
            list: kiln_gpu_passes::variants(&module, kernel, facts, global, device),
            written: usage.written,
            depends_on_order: usage.depends_on_order,
        })
    }

    /// What the cache has kept of [`Program::remember`], for this program and `subject`.
    pub fn recall<T: DeserializeOwned>(&self, subject: impl Hash) -> Option<T> {
        self.key().and(subject).get()
    }

    pub fn remember<T: Serialize>(&self, subject: impl Hash, value: &T) {
        self.key().and(subject).put(value);
    }

    pub fn has_scheduled_variant(&self, kernel: &str) -> bool {
        let is_chosen = |(module, kernel)| is_variant_chosen(&module, kernel);
        self.options.schedule.is_some() && self.alone(kernel).is_ok_and(is_chosen)
    }

    /// The one that the schedule asks for, if the kernel and the sizes of the launch allow it.
    pub fn scheduled_variant(
        &self,
        kernel: &str,
        facts: &LaunchFacts,
        global: [usize; 3],
    ) -> Result<Option<Variant>, Report> {
        let (module, kernel) = self.alone(kernel)?;
        Ok(kiln_gpu_passes::chosen_variant(
            &module, kernel, facts, global,
        ))
    }

    pub fn with_variant(&self, name: &str, variant: &Variant) -> Result<Program, Report> {
        let (mut module, kernel) = self.alone(name)?;
        let trace = Trace::start(&self.options.settings);
        make_variant(&mut module, kernel, variant).map_err(|why| {
            Report::message(format!(
                "kernel `{name}` has no variant with {variant}, as it {why}"
            ))
        })?;
        trace.finish("variant", &module)?;
        let kernels = Vec::from_iter(kernel.signature(&module));
        let mut part = self.part(module, kernels);
        // It has run.
        part.options.schedule = None;
        part.options.takes_all_registers = variant.unrolling > Variant::LIGHT_UNROLLING;
        Ok(part)
    }

    /// As [`Program::inlined`] makes it, if it may have variants.
    fn alone(&self, name: &str) -> Result<(Module, Func), Report> {
        let source = self.require_stage(Stage::Cir, "a variant")?;
        let (module, kernel) = stages::isolate(source, name)?;
        let refuse = |why| {
            Err(Report::message(format!(
                "kernel `{name}` has no variants, as {why}"
            )))
        };
        if !matches!(self.variables(), Ok(None)) {
            return refuse("a second program would have variables of its own");
        }
        if kiln_optimizer::inlined_size(&module, kernel) > kiln_optimizer::HUGE {
            return refuse("it is too large");
        }
        // What is fused depends on what is inlined, which must then be as for the plain code.
        match has_fast_math(&module) {
            true => self.inlined(source.clone(), name),
            false => self.inlined(module, name),
        }
    }

    /// The kernel after the schedule, with all its calls inlined.
    pub(super) fn inlined(&self, mut module: Module, name: &str) -> Result<(Module, Func), Report> {
        let schedule = self
            .options
            .schedule
            .as_ref()
            .unwrap_or(Schedule::standard());
        stages::optimize(&mut module, schedule, &self.options)?;
        kiln_optimizer::settle_fast_math_for_gpu(&mut module);
        let (mut module, kernel) = stages::isolate(&module, name)?;
        kiln_optimizer::inline_all(&mut module, kernel, kiln_optimizer::simplify)?;
        kiln_optimizer::simplify(&mut module, kernel);
        Ok((module, kernel))
    }
}
