//! Every pass by name, for `kiln opt` and for schedules.

mod host;

use std::sync::LazyLock;

use kiln_abi::target::AddressBits;
use kiln_abi::variant::Coarsening;
use kiln_dialects::cir::{self, Func};
use kiln_gpu_passes::{choose_coarsening, choose_staging};
use kiln_ir::{Module, Op, Pass, PassOptions, PassResult};
use kiln_optimizer::{
    PLAIN_BUDGET, generic, hoist, inline, nests, promote, remove_unused, scalarize, simplify,
    split_vectors, unroll_by, unroll_fully, unroll_within,
};
use kiln_vectorizer::{set_coarsening, set_vector_width};

pub(crate) use self::host::{is_step, require_no_pending_step};

/// [`PASSES`], and then those of the CPU pipeline, which a schedule comes too early for.
pub(crate) static ALL_PASSES: LazyLock<Vec<Pass>> =
    LazyLock::new(|| [PASSES, host::PASSES].concat());

/// The passes that a schedule may name.
pub const PASSES: &[Pass] = &[
    Pass {
        name: "canonicalize",
        summary: "Fold constants, apply identities and straighten control flow",
        options: &[],
        run: |m, target, _| Ok(generic::canonicalize(m, target)),
    },
    Pass {
        name: "cse",
        summary: "Use a value that is already there instead of computing or loading it again",
        options: &[],
        run: |m, target, _| Ok(generic::cse(m, target)),
    },
    Pass {
        name: "dce",
        summary: "Remove what no effect depends on",
        options: &[],
        run: |m, target, _| Ok(generic::dce(m, target)),
    },
    Pass {
        name: "licm",
        summary: "Move out of a loop what is the same in every round",
        options: &[],
        run: |m, target, _| Ok(generic::licm(m, target)),
    },
    Pass {
        name: "convert-index-to-llvm",
        summary: "Replace index ops by llvm ops, with casts where they meet other ops",
        options: &["index-bitwidth"],
        run: convert_index_to_llvm,
    },
    Pass {
        name: "promote",
        summary: "Keep private variables in values",
        options: &[],
        run: |m, target, _| each_function(m, target, promote),
    },
    Pass {
        name: "simplify",
        summary: "Repeat promote, canonicalize, cse and dce until nothing changes",
        options: &[],
        run: |m, target, _| each_function(m, target, simplify),
    },
    Pass {
        name: "inline",
        summary: "Inline the calls that are worth it",
        options: &[],
        run: |m, target, _| whole_module(m, target, inline),
    },
    Pass {
        name: "remove-unused",
        summary: "Remove the functions and globals that no kernel uses",
        options: &[],
        run: |m, target, _| whole_module(m, target, remove_unused),
    },
    Pass {
        name: "hoist",
        summary: "Run licm, and simplify the functions that it changed",
        options: &[],
        run: |m, target, _| each_function(m, target, hoist),
    },
    Pass {
        name: "unroll",
        summary: "Replace short loops, or the given one, by copies of their bodies",
        options: &["factor", "budget"],
        run: unroll,
    },
    Pass {
        name: "vectorize",
        summary: "Choose how many work-items share a vector in host code",
        options: &["width"],
        run: |m, target, options| choose(m, target, options.number("width")?, set_vector_width),
    },
    Pass {
        name: "coarsen",
        summary: "Choose how many rows of work-items run together in host code",
        options: &["factor"],
        run: |m, target, options| choose(m, target, options.number("factor")?, set_coarsening),
    },
    Pass {
        name: "coarsen-threads",
        summary: "Choose how many work-items, and of how many groups, each thread of a GPU runs",
        options: &["items-x", "items-y", "groups-x", "groups-y"],
        run: coarsen_threads,
    },
    Pass {
        name: "stage-loads",
        summary: "Choose that on a GPU, what a group's loops read goes through local memory",
        options: &[],
        run: |m, target, _| {
            choose(m, target, Some(()), |m, kernel, ()| {
                choose_staging(m, kernel);
                Ok(())
            })
        },
    },
    Pass {
        name: "tile",
        summary: "Run a loop, or a nest of two, a tile of rounds at a time",
        options: &["sizes"],
        run: nests::tile,
    },
    Pass {
        name: "interchange",
        summary: "Swap a loop with the one directly inside it",
        options: &[],
        run: nests::interchange,
    },
    Pass {
        name: "split-vectors",
        summary: "Turn arithmetic on vectors into arithmetic on their lanes",
        options: &[],
        run: |m, target, _| each_function(m, target, split_vectors),
    },
    Pass {
        name: "scalarize",
        summary: "Repeat simplify and split-vectors until nothing changes",
        options: &[],
        run: |m, target, _| each_function(m, target, scalarize),
    },
];

/// Runs `pass` on a `cir.func`, or on each one of the module.
fn each_function(
    m: &mut Module,
    target: Op,
    pass: impl Fn(&mut Module, Func) -> bool,
) -> PassResult {
    let functions = match m.cast(target) {
        Some(func) => vec![func],
        None if target == m.root() => cir::functions(m),
        None => {
            let name = m.def(target).name;
            return Err(format!(
                "it works on a module or a 'cir.func', not on '{name}'"
            ));
        }
    };
    Ok(functions
        .into_iter()
        .fold(false, |changed, func| pass(m, func) | changed))
}

fn whole_module(m: &mut Module, target: Op, pass: fn(&mut Module) -> bool) -> PassResult {
    match target == m.root() {
        true => Ok(pass(m)),
        false => Err("it works only on a whole module".into()),
    }
}

fn unroll(m: &mut Module, target: Op, options: &PassOptions) -> PassResult {
    match (
        m.cast(target),
        options.number("factor")?,
        options.number("budget")?,
    ) {
        (Some(_), _, Some(_)) => Err("`budget` is for a module or a 'cir.func'".into()),
        (Some(lp), Some(factor), _) => unroll_by(m, lp, factor).map(|()| true),
        (Some(lp), None, _) => unroll_fully(m, lp).map(|()| true),
        (None, Some(_), _) => Err("`factor` is for a 'cir.loop'".into()),
        (None, None, budget) => each_function(m, target, |m, func| {
            unroll_within(m, func, budget.unwrap_or(PLAIN_BUDGET))
        }),
    }
}

fn coarsen_threads(m: &mut Module, target: Op, options: &PassOptions) -> PassResult {
    let factor = |name| options.number(name).map(|factor| factor.unwrap_or(1));
    let factors = Coarsening {
        items: [factor("items-x")?, factor("items-y")?],
        groups: [factor("groups-x")?, factor("groups-y")?],
    };
    choose(m, target, Some(factors), choose_coarsening)
}

/// Records a choice for a kernel's launches, or for those of each kernel of the module. With no
/// `choice`, the cost model is left to make it.
fn choose<T: Copy>(
    m: &mut Module,
    target: Op,
    choice: Option<T>,
    record: fn(&mut Module, Func, T) -> Result<(), String>,
) -> PassResult {
    let mut kernels = cir::functions(m);
    kernels.retain(|func| func.is_kernel(m) && (target == func.0 || target == m.root()));
    if kernels.is_empty() && target != m.root() {
        return Err("it works only on a kernel or a module".into());
    }
    let Some(choice) = choice else {
        return Ok(false);
    };
    for &kernel in &kernels {
        record(m, kernel, choice)?;
    }
    Ok(!kernels.is_empty())
}

/// As in MLIR, a width of zero asks for the module's own.
fn convert_index_to_llvm(m: &mut Module, target: Op, options: &PassOptions) -> PassResult {
    let bits = match options.number("index-bitwidth")? {
        None | Some(0) => cir::address_bits(m),
        Some(bits) => AddressBits::from_bits(bits).ok_or("`index-bitwidth` must be 32 or 64")?,
    };
    match cir::declared_address_bits(m) {
        Some(declared) if declared != bits => Err(format!(
            "the module was made for {}-bit addresses",
            declared.bits()
        )),
        _ => Ok(kiln_lowering::convert_index_to_llvm(m, target, bits)),
    }
}
