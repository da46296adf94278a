//! Which variants of a kernel are worth a trial. It goes by the loads that they would save.

use kiln_abi::host::LaunchFacts;
use kiln_abi::variant::{Coarsening, Variant};
use kiln_dialects::cir::{Barrier, Func, Loop};
use kiln_ir::{AddressSpace, Module, Op};

use crate::axes::{ALL, Axes, Dependence};
use crate::coarsen::{chosen_coarsening, coarsen, local_variables, return_at_end, without};
use crate::guards::Guards;
use crate::stage::{is_staging_chosen, stage};
use crate::{Usage, assume_facts};

/// Besides the one that only has the facts.
const MOST_COARSENED: usize = 4;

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

/// The threads in a group of Kiln's own choice, the best first.
const ROWS: [[u32; 2]; 5] = [[32, 4], [16, 8], [32, 2], [16, 4], [32, 1]];
const LINES: [[u32; 2]; 4] = [[256, 1], [128, 1], [64, 1], [32, 1]];

/// `kernel` has been given `facts`, but for the local size. `global` is the size of a typical launch.
pub fn variants(m: &Module, kernel: Func, facts: &LaunchFacts, global: [usize; 3]) -> Vec<Variant> {
    let usage = Usage::of(m, kernel);
    let plain = Variant {
        facts: facts.clone(),
        coarsening: Coarsening::NONE,
        stages: false,
        regroups: false,
    };
    let regrouped = with_factors(&usage, facts, Coarsening::NONE, global)
        .filter(|variant| variant.facts.local_size != facts.local_size);
    let mut all = Vec::from_iter([plain].into_iter().chain(regrouped));
    if usage.obstacle.is_some() {
        return all;
    }
    let model = Model::of(m, kernel);
    let has_room = |variant: &Variant| {
        let threads = variant.coarsening.threads(variant.facts.local_size);
        threads.is_some_and(|[x, y, z]| x * y * z >= WARP)
            && made(m, kernel, variant).is_some_and(|m| local_bytes(&m) <= MOST_LOCAL_BYTES)
    };
    let mut ranked = Vec::from_iter(choices(usage.observes_groups).filter_map(|factors| {
        let variant = with_factors(&usage, facts, factors, global)?;
        model.loads_kept(factors).map(|kept| (kept, variant))
    }));
    ranked.sort_by(|(a, first), (b, second)| {
        a.total_cmp(b)
            .then(first.coarsening.count().cmp(&second.coarsening.count()))
    });
    // Only the device knows how many threads it needs, so each count of work-items gets one trial.
    let mut counts = Vec::new();
    for (kept, variant) in ranked {
        let count = variant.coarsening.count();
        // With nothing to share, several work-items still have more loads in flight.
        let is_wanted = kept < LEAST_GAIN || count == 4;
        if is_wanted
            && counts.len() < MOST_COARSENED
            && !counts.contains(&count)
            && has_room(&variant)
        {
            counts.push(count);
            all.push(variant);
        }
    }
    let staged = with_factors(&usage, facts, Coarsening::NONE, global).map(with_staging);
    all.extend(staged.filter(has_room));
    all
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
    let variant = with_factors(&Usage::of(m, kernel), facts, factors, global)?;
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
    coarsen(m, kernel, variant.coarsening)
}

fn made(m: &Module, kernel: Func, variant: &Variant) -> Option<Module> {
    let mut made = m.clone();
    make_variant(&mut made, kernel, variant).ok().map(|()| made)
}

fn local_bytes(m: &Module) -> u64 {
    local_variables(m).iter().map(|it| it.size(m)).sum()
}

fn with_factors(
    usage: &Usage,
    facts: &LaunchFacts,
    coarsening: Coarsening,
    global: [usize; 3],
) -> Option<Variant> {
    let with_local_size = |local_size| {
        let variant = Variant {
            facts: LaunchFacts {
                local_size,
                ..facts.clone()
            },
            coarsening,
            stages: false,
            regroups: !usage.observes_groups,
        };
        variant.threads(global).map(|_| variant)
    };
    if usage.observes_groups {
        return with_local_size(facts.local_size);
    }
    let [across, down] = coarsening.items;
    let shapes = if global[1] > 1 { &ROWS[..] } else { &[] };
    let sizes = (shapes.iter().chain(&LINES)).map(|[x, y]| [x * across, y * down, 1]);
    sizes.chain([facts.local_size]).find_map(with_local_size)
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
        (4..=32).contains(&factors.count()) && (observes_groups || factors.groups == [1, 1])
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
