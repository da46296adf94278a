//! Which variants of a kernel are worth a trial. It goes by how full the launch keeps the device,
//! and by the loads that a variant would save.

use kiln_abi::host::LaunchFacts;
use kiln_abi::variant::{Coarsening, DeviceTraits, Variant};
use kiln_dialects::cir::{Barrier, Func, Loop};
use kiln_ir::{AddressSpace, Module, Op};

use crate::axes::{ALL, Axes, Dependence};
use crate::coarsen::{chosen_coarsening, coarsen, local_variables, return_at_end, without};
use crate::guards::Guards;
use crate::stage::{is_staging_chosen, stage};
use crate::unroll::{inner_loops, unroll};
use crate::{Usage, assume_facts};

const MOST_COARSENED: usize = 5;

/// With nothing to share, up to so many work-items still have more loads under way, in fewer groups.
const FEW_ITEMS: u32 = 8;

/// What a thread may keep from round to round of a loop. More would leave few threads to a
/// processor, or be spilled.
const MOST_REGISTERS: u64 = 48;
const MOST_OPS: usize = 4000;

/// What any GPU gives to one group.
const MOST_LOCAL_BYTES: u64 = 32 << 10;

/// A loop is taken to run this often.
const ROUNDS: f32 = 16.0;

/// A variant that keeps more of the loads than this is not tried for that reason.
const LEAST_GAIN: f32 = 0.8;

const WARP: u32 = 32;

/// A processor issues from so many warps at once.
const SCHEDULERS: usize = 4;

/// Coarsening leaves each processor at least so many threads.
const LEAST_THREADS: usize = 64;

/// How far loops are unrolled where other warps can hide a load's latency, and where none can.
const UNROLLING: [u32; 2] = [32, 128];

/// The threads in a group of Kiln's own choice, the best first.
const ROWS: [[u32; 2]; 5] = [[32, 4], [16, 8], [32, 2], [16, 4], [32, 1]];
const LINES: [[u32; 2]; 4] = [[256, 1], [128, 1], [64, 1], [32, 1]];

/// `kernel` has been given `facts`, but for the local size. `global` is the size of a typical launch.
pub fn variants(
    m: &Module,
    kernel: Func,
    facts: &LaunchFacts,
    global: [usize; 3],
    device: DeviceTraits,
) -> Vec<Variant> {
    let usage = &Usage::of(m, kernel);
    let launch = Launch {
        usage,
        facts,
        global,
    };
    let items = global.into_iter().fold(1, usize::saturating_mul);
    let warps = SCHEDULERS * device.processors;
    let is_small = items <= warps * WARP as usize;
    let (light, deep) = match inner_loops(m, kernel.0).is_empty() {
        true => (1, 1),
        false => (Variant::LIGHT_UNROLLING, UNROLLING[usize::from(is_small)]),
    };
    let unrolled = |unrolling, variant: Option<Variant>| {
        variant.map(|variant| Variant {
            unrolling,
            ..variant
        })
    };
    let regrouped = |shapes: &[[u32; 2]]| launch.in_groups_of(shapes, Coarsening::NONE);
    let mut all = vec![unrolled(deep, Some(launch.as_it_is()))];
    if usage.observes_groups {
        all.push(unrolled(light, Some(launch.as_it_is())));
    } else if is_small {
        // Warps that are partly empty reach all processors, and each has fewer lines to fetch.
        let up_to =
            |most: usize| Vec::from_iter((0..=most.max(1).ilog2()).rev().map(|n| [1 << n, 1]));
        let threads = items.div_ceil(warps).next_power_of_two();
        all.push(unrolled(deep, regrouped(&up_to(threads))));
        all.push(unrolled(light, regrouped(&up_to(threads / 2))));
    } else {
        // Work-items of a compact group go the same ways, and large groups take less time to start.
        all.push(unrolled(light, regrouped(&[[16, 8], [128, 1]])));
        all.push(unrolled(light, regrouped(&[[32, 16], [512, 1]])));
    }
    if usage.obstacle.is_none() {
        let has_room = |variant: &Variant| {
            (variant.threads(global)).is_some_and(|(_, [x, y, z])| x * y * z >= WARP as usize)
                && made(m, kernel, variant).is_some_and(|m| local_bytes(&m) <= MOST_LOCAL_BYTES)
        };
        let coarsened = launch.coarsened(&Model::of(m, kernel), device, has_room);
        all.extend((coarsened.into_iter()).map(|it| unrolled(deep.min(UNROLLING[0]), Some(it))));
        let staged = launch.with_factors(Coarsening::NONE).map(with_staging);
        all.push(staged.filter(has_room));
    }
    let mut list = Vec::new();
    for variant in all.into_iter().flatten() {
        let threads = variant.coarsening.threads(variant.facts.local_size);
        let fits = threads.is_none_or(|[x, y, z]| (x * y * z) as usize <= device.group_threads);
        if fits && !list.contains(&variant) {
            list.push(variant);
        }
    }
    list
}

struct Launch<'a> {
    usage: &'a Usage,
    facts: &'a LaunchFacts,
    global: [usize; 3],
}

impl Launch<'_> {
    fn as_it_is(&self) -> Variant {
        Variant {
            facts: self.facts.clone(),
            coarsening: Coarsening::NONE,
            stages: false,
            regroups: false,
            unrolling: 1,
        }
    }

    fn with_local_size(&self, local_size: [u32; 3], coarsening: Coarsening) -> Option<Variant> {
        let mut variant = Variant {
            coarsening,
            regroups: !self.usage.observes_groups,
            ..self.as_it_is()
        };
        variant.facts.local_size = local_size;
        variant.threads(self.global).map(|_| variant)
    }

    /// With the first of these shapes of threads that divides the launch.
    fn in_groups_of(&self, shapes: &[[u32; 2]], coarsening: Coarsening) -> Option<Variant> {
        (!self.usage.observes_groups).then_some(())?;
        let [across, down] = coarsening.items;
        let mut sizes = shapes.iter().map(|[x, y]| [x * across, y * down, 1]);
        sizes.find_map(|size| self.with_local_size(size, coarsening))
    }

    fn with_factors(&self, coarsening: Coarsening) -> Option<Variant> {
        (self.in_groups_of(&[&ROWS[..], &LINES].concat(), coarsening))
            .or_else(|| self.with_local_size(self.facts.local_size, coarsening))
    }

    /// Those that keep the fewest loads come first.
    fn coarsened(
        &self,
        model: &Model,
        device: DeviceTraits,
        has_room: impl Fn(&Variant) -> bool,
    ) -> Vec<Variant> {
        let items = self.global.into_iter().fold(1, usize::saturating_mul);
        let mut ranked =
            Vec::from_iter(choices(self.usage.observes_groups).filter_map(|factors| {
                let each = items / factors.count() as usize / device.processors;
                (each >= LEAST_THREADS).then_some(())?;
                // Where threads are few, small groups share them out more evenly.
                let small = (each < 8 * LEAST_THREADS)
                    .then(|| self.in_groups_of(&[[16, 4], [64, 1]], factors));
                let variant = small.flatten().or_else(|| self.with_factors(factors))?;
                model.loads_kept(factors).map(|kept| (kept, variant))
            }));
        ranked.sort_by(|(a, first), (b, second)| {
            a.total_cmp(b)
                .then(first.coarsening.count().cmp(&second.coarsening.count()))
        });
        // Only the device knows how many threads it needs, so each count of work-items gets one trial.
        // A pair gets two: from one group, and from two.
        let kind = |variant: &Variant| {
            let (count, groups) = (variant.coarsening.count(), variant.coarsening.groups);
            (count, count == 2 && groups != [1, 1])
        };
        let mut chosen: Vec<Variant> = Vec::new();
        for (kept, variant) in ranked {
            if (kept < LEAST_GAIN || variant.coarsening.count() <= FEW_ITEMS)
                && chosen.len() < MOST_COARSENED
                && chosen.iter().all(|it| kind(it) != kind(&variant))
                && has_room(&variant)
            {
                chosen.push(variant);
            }
        }
        chosen
    }
}

fn with_staging(variant: Variant) -> Variant {
    Variant {
        stages: true,
        ..variant
    }
}

/// Whether a schedule has said what to make of the kernel.
pub fn is_variant_chosen(m: &Module, kernel: Func) -> bool {
    chosen_coarsening(m, kernel).is_some() || is_staging_chosen(m, kernel)
}

/// That variant, if the kernel and the launch allow it.
pub fn chosen_variant(
    m: &Module,
    kernel: Func,
    facts: &LaunchFacts,
    global: [usize; 3],
) -> Option<Variant> {
    let factors = chosen_coarsening(m, kernel).unwrap_or(Coarsening::NONE);
    let usage = &Usage::of(m, kernel);
    let variant = Launch {
        usage,
        facts,
        global,
    }
    .with_factors(factors)?;
    let staged = is_staging_chosen(m, kernel).then(|| with_staging(variant.clone()));
    let unstaged = (factors != Coarsening::NONE).then_some(variant);
    (staged.into_iter().chain(unstaged)).find(|variant| {
        made(m, kernel, variant)
            .is_some_and(|m| !variant.stages || local_bytes(&m) <= MOST_LOCAL_BYTES)
    })
}

/// `kernel` is the module's only function. The error completes "the kernel …".
pub fn make_variant(m: &mut Module, kernel: Func, variant: &Variant) -> Result<(), &'static str> {
    assume_facts(m, kernel, &variant.facts);
    if variant.stages {
        stage(m, kernel, &variant.facts)?;
    }
    coarsen(m, kernel, variant.coarsening)?;
    if variant.unrolling > 1 {
        // With the facts, short loops have known ends, and those around them become inner ones.
        kiln_optimizer::unroll(m, kernel);
        unroll(m, kernel.0, variant.unrolling);
    }
    Ok(())
}

fn made(m: &Module, kernel: Func, variant: &Variant) -> Option<Module> {
    let mut made = m.clone();
    make_variant(&mut made, kernel, variant).ok().map(|()| made)
}

fn local_bytes(m: &Module) -> u64 {
    local_variables(m).iter().map(|it| it.size(m)).sum()
}

/// Of equals, the earlier is taken.
fn choices(observes_groups: bool) -> impl Iterator<Item = Coarsening> {
    let pairs = || {
        [1, 2, 4, 8]
            .into_iter()
            .flat_map(|x| [1, 2, 4, 8].map(|y| [x, y]))
    };
    let all =
        pairs().flat_map(move |groups| pairs().map(move |items| Coarsening { items, groups }));
    all.filter(move |factors| {
        (2..=32).contains(&factors.count()) && (observes_groups || factors.groups == [1, 1])
    })
}

/// What a work-item does that passes the guards.
struct Model {
    /// For each load, the axes along which it differs, and its weight.
    loads: Vec<(Axes, f32)>,
    /// For each loop, the same for each value that it carries, with its registers.
    carried: Vec<Vec<(Axes, u64)>>,
    ops: Vec<Axes>,
}

impl Model {
    fn of(m: &Module, kernel: Func) -> Model {
        let m = &mut m.clone();
        return_at_end(m, kernel);
        let has_barriers = m
            .nested_ops(kernel.0)
            .into_iter()
            .any(|op| m.is::<Barrier>(op));
        let guards = Guards::of(m, kernel.block(m).expect("a kernel has a body"));
        let usual = if has_barriers {
            kernel
        } else {
            without(m, kernel, &guards)
        };
        let (ops, dependence) = (m.nested_ops(usual.0), Dependence::of(m, usual, ALL));
        let weight = |op: Op| {
            let depth = m.ancestors(op).filter(|&op| m.is::<Loop>(op)).count();
            ROUNDS.powi(depth.min(4) as i32)
        };
        let loads = ops.iter().filter_map(|&op| {
            let address = m.cast::<kiln_dialects::cir::Load>(op)?.address(m);
            let cost = match m.ty(address).address_space()? {
                AddressSpace::Private => return None,
                AddressSpace::Local => 0.25,
                _ => 1.0,
            };
            Some((dependence.of_op(op), cost * weight(op)))
        });
        let registers = |&value| {
            (
                dependence.of_value(value),
                m.ty(value).store_size(64).div_ceil(4),
            )
        };
        let loops = ops.iter().filter_map(|&op| m.cast::<Loop>(op));
        Model {
            loads: loads.collect(),
            carried: loops
                .map(|lp| lp.carried(m).iter().map(registers).collect())
                .collect(),
            ops: ops.iter().map(|&op| dependence.of_op(op)).collect(),
        }
    }

    /// The share of the loads that remain, unless the thread would be too large.
    fn loads_kept(&self, factors: Coarsening) -> Option<f32> {
        let copies = |axes: Axes| -> u32 {
            (0..4)
                .filter(|axis| axes >> axis & 1 == 1)
                .map(|axis| factors.factors()[axis])
                .product()
        };
        let registers = |carried: &Vec<(Axes, u64)>| -> u64 {
            carried
                .iter()
                .map(|&(axes, size)| u64::from(copies(axes)) * size)
                .sum()
        };
        let ops: usize = self.ops.iter().map(|&axes| copies(axes) as usize).sum();
        let fits = ops <= MOST_OPS
            && self
                .carried
                .iter()
                .all(|lp| registers(lp) <= MOST_REGISTERS);
        let loads = self.loads.iter();
        let (before, after) = loads.fold(
            (f32::EPSILON, f32::EPSILON),
            |(before, after), &(axes, weight)| {
                (
                    before + weight,
                    after + weight * copies(axes) as f32 / factors.count() as f32,
                )
            },
        );
        fits.then_some(after / before)
    }
}
