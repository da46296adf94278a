//! A test mode: a launch runs under every variant that is right for it, each from the same memory,
//! and fails unless all leave the same bits.
//!
//! The variants are the usual one, and those that differ from it in one fact or one choice.
#![allow(unsafe_code)]

use std::sync::Arc;

use kiln_abi::host::LaunchFacts;
use kiln_abi::signature::KernelSignature;
use kiln_compiler::Alternative;
use kiln_dialects::builtin::Base;

use super::facts::{self, Grouping};
use super::snapshot::Snapshot;
use super::{Kernel, check_images, scalars};
use crate::variant::Variant;
use crate::{Arg, Error, Job, Result, Shape, pool};

/// One way to run the launch.
#[derive(Clone)]
struct Way {
    name: String,
    shape: Shape,
    facts: LaunchFacts,
    alternative: Option<Alternative>,
    /// The code is made for any local size, and not for that of `facts`.
    takes_any_size: bool,
}

impl Kernel {
    /// Runs the launch now under each variant, and leaves the memory that `args` name as it was.
    ///
    /// # Safety
    /// As for [`run`](crate::run), and nothing else may use that memory during the call.
    pub unsafe fn compare_variants(&self, args: &[Arg], shape: &Shape, cores: usize) -> Result<()> {
        check_images(args)?;
        // SAFETY: as the caller promises.
        self.for_each_part(args, shape, |kernel, args, shape| unsafe {
            kernel.compare_part(args, shape, cores)
        })
    }

    /// # Safety
    /// As for [`Kernel::compare_variants`].
    unsafe fn compare_part(&self, args: &[Arg], shape: &Shape, cores: usize) -> Result<()> {
        let signature = self.host.signature();
        let name = &signature.name;
        let before = match self.host.obstacle_to_comparing()? {
            Some(obstacle) => Err(obstacle),
            // SAFETY: the caller keeps the memory, and each job ends before the next look at it.
            None => unsafe { Snapshot::of(&signature, args) },
        };
        let Ok(before) = before.inspect_err(|obstacle| {
            eprintln!("kiln: the variants of `{name}` were not compared, as {obstacle}");
        }) else {
            return Ok(());
        };
        let ways = self.ways(&signature, args, shape);
        let mut usual = None;
        for way in &ways {
            let job = self.job_in(way, args, cores)?;
            // SAFETY: the job is new, and the caller keeps the memory.
            unsafe { pool::run(&job) };
            let difference = usual.get_or_insert_with(|| before.again()).difference();
            before.restore();
            if let Some(difference) = difference {
                let way = &way.name;
                return Err(Error::VariantsDiffer(format!(
                    "`{name}` {way}: {difference}"
                )));
            }
        }
        eprintln!("kiln: {} variants of `{name}` agree", ways.len());
        Ok(())
    }

    fn job_in(&self, way: &Way, args: &[Arg], cores: usize) -> Result<Arc<Job>> {
        let compiled = match way.alternative {
            Some(alternative) => self.host.compile_alternative(&way.facts, alternative)?,
            None if way.takes_any_size => self.host.compile(&way.facts.for_any_size())?,
            None => self.host.compile(&way.facts)?,
        };
        let code = Variant::optimised(&self.host, compiled)?;
        let job = self.job_for(code, args, &way.shape, way.facts.local_size, cores);
        pool::prepare(&job)?;
        Ok(Arc::new(job))
    }

    /// The usual way comes first.
    fn ways(&self, signature: &KernelSignature, args: &[Arg], shape: &Shape) -> Vec<Way> {
        let (turned, mut facts) = self.facts_but_scalars(args, shape);
        facts.scalars = scalars::worth_fixing(self.host.hints(), args);
        let usual = Way {
            name: "as usual".into(),
            shape: turned,
            facts,
            alternative: None,
            takes_any_size: false,
        };
        let mut ways = vec![usual.clone()];
        let others = self.other_facts(&usual, signature, args);
        for way in others.into_iter().chain(self.other_groups(&usual, args)) {
            if ways.iter().all(|known| known.facts != way.facts) {
                ways.push(way);
            }
        }
        ways.push(Way {
            name: "for any local size".into(),
            takes_any_size: true,
            ..usual.clone()
        });
        let alternatives = self.host.alternatives(&usual.facts).into_iter();
        ways.extend(alternatives.map(|alternative| Way {
            name: alternative.to_string(),
            alternative: Some(alternative),
            ..usual.clone()
        }));
        ways
    }

    fn other_facts(&self, usual: &Way, signature: &KernelSignature, args: &[Arg]) -> Vec<Way> {
        let with = |name: &str, change: &dyn Fn(&mut LaunchFacts)| {
            let mut way = usual.clone();
            way.name = name.into();
            change(&mut way.facts);
            way
        };
        let is_integer = |name: &str| {
            let mut bases = Base::ELEMENTS.into_iter();
            bases.any(|base| base.name() == name && !base.is_float())
        };
        let integers: Vec<_> = (signature.args.iter().zip(args).enumerate())
            .filter(|(_, (parameter, _))| is_integer(&parameter.base_type_name))
            .filter_map(|(position, (_, arg))| Some((position, arg.integer()?)))
            .collect();
        let mut ways = vec![
            with("not known to fit 30 bits", &|facts| {
                facts.fits_30_bits = false
            }),
            with("not known to be disjoint", &|facts| facts.disjoint = false),
            with("with many lanes and short loops", &|facts| {
                (facts.few_lanes, facts.long_loops) = (false, false)
            }),
            with("with few lanes", &|facts| {
                (facts.few_lanes, facts.long_loops) = (true, false)
            }),
            with("for any image", &|facts| facts.handles.clear()),
            with("with no argument fixed", &|facts| facts.scalars.clear()),
        ];
        if !self.host.flushes_denormals() {
            let fix_all = |facts: &mut LaunchFacts| facts.scalars.clone_from(&integers);
            ways.push(with("with all integers fixed", &fix_all));
        }
        ways
    }

    /// Lanes along each dimension, each grouping that the kernel cannot tell apart, and lockstep loops.
    fn other_groups(&self, usual: &Way, args: &[Arg]) -> Vec<Way> {
        let mut shape = usual.shape;
        let groupings: &[Grouping] = if self.grouping == Grouping::Given {
            // The kernel would see another choice of local size.
            shape.local = Some(usual.facts.local_size.map(|size| size as usize));
            &[Grouping::Given]
        } else {
            &[Grouping::Free, Grouping::Tall]
        };
        let shape = facts::swap(&shape, usual.facts.lane_dimension);
        let way = |name: String, shape: &Shape, lane_dimension, grouping, lockstep| {
            let shape = facts::swap(shape, lane_dimension);
            let LaunchFacts {
                local_size, ragged, ..
            } = facts::of_launch(&shape, args, grouping);
            Way {
                name: format!("{name} in groups of {local_size:?}"),
                shape,
                facts: LaunchFacts {
                    lane_dimension,
                    local_size,
                    ragged,
                    lockstep,
                    ..usual.facts.clone()
                },
                ..usual.clone()
            }
        };
        let mut ways = Vec::new();
        for dimension in (0..3).filter(|&d| d == 0 || shape.global[d] > 1) {
            let name = || format!("with lanes along dimension {dimension}");
            let regrouped = |&grouping| way(name(), &shape, dimension, grouping, false);
            ways.extend(groupings.iter().map(regrouped));
        }
        if self.host.hints().lockstep {
            let mut shape = shape;
            if self.grouping != Grouping::Given {
                let mut widths = (1..=*facts::LOCKSTEP_WIDTHS.end()).rev();
                let width = widths.find(|&width| shape.global[0].is_multiple_of(width));
                shape.local = width.map(|width| [width, 1, 1]);
            }
            ways.push(way(
                "with lockstep loops".into(),
                &shape,
                0,
                Grouping::Given,
                true,
            ));
        }
        ways
    }
}
