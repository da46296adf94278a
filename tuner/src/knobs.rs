//! The choices that a schedule can make, and the script for a set of them.
//!
//! A script is the default schedule with a step added for each choice. A step on loops finds them
//! by their shape and passes over those for which it is not legal, so the script stays right when
//! macros or a later release change the loops.

use crate::script::Script;

pub struct Knob {
    pub name: &'static str,
    pass: &'static str,
    /// Knobs next to each other that share a pass give their options to one step. With no option,
    /// the only choice is whether the pass runs.
    option: Option<&'static str>,
    /// In order, as the search takes neighbours to be alike. The last is tried on each kernel, to
    /// see whether the knob changes anything.
    pub values: &'static [&'static str],
    target: Target,
    pub serves: Serves,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    Module,
    /// The loops that are a nest of so many, counting themselves.
    Nests(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Serves {
    EveryRoute,
    /// The `native` route, in launches of at least so many dimensions.
    Native(usize),
    /// The routes on which a driver finishes Kiln's code.
    Drivers,
    /// Those routes on a GPU, in launches of at least so many dimensions.
    Gpus(usize),
}

/// In the order in which their steps run.
pub const KNOBS: &[Knob] = &[
    Knob {
        name: "interchange",
        pass: "interchange",
        option: None,
        values: &["on"],
        target: Target::Nests(2),
        serves: Serves::EveryRoute,
    },
    Knob {
        name: "tile.sizes",
        pass: "tile",
        option: Some("sizes"),
        values: &["[4, 16]", "[16, 16]", "[16, 64]", "[64, 64]", "[64, 256]"],
        target: Target::Nests(2),
        serves: Serves::EveryRoute,
    },
    Knob {
        name: "unroll.budget",
        pass: "unroll",
        option: Some("budget"),
        values: &["320", "1000", "3000"],
        target: Target::Module,
        serves: Serves::EveryRoute,
    },
    Knob {
        name: "unroll.factor",
        pass: "unroll",
        option: Some("factor"),
        values: &["1", "2", "4", "8"],
        target: Target::Nests(1),
        serves: Serves::EveryRoute,
    },
    Knob {
        name: "scalarize",
        pass: "scalarize",
        option: None,
        values: &["on"],
        target: Target::Module,
        serves: Serves::Drivers,
    },
    Knob {
        name: "vectorize.width",
        pass: "vectorize",
        option: Some("width"),
        values: &["1", "4", "8", "16", "32", "64"],
        target: Target::Module,
        serves: Serves::Native(1),
    },
    Knob {
        name: "coarsen.factor",
        pass: "coarsen",
        option: Some("factor"),
        values: &["1", "2", "4", "8"],
        target: Target::Module,
        serves: Serves::Native(2),
    },
    Knob {
        name: "coarsen-threads.items-x",
        pass: "coarsen-threads",
        option: Some("items-x"),
        values: &["2", "4"],
        target: Target::Module,
        serves: Serves::Gpus(1),
    },
    Knob {
        name: "coarsen-threads.items-y",
        pass: "coarsen-threads",
        option: Some("items-y"),
        values: &["2", "4", "8"],
        target: Target::Module,
        serves: Serves::Gpus(2),
    },
    Knob {
        name: "coarsen-threads.groups-x",
        pass: "coarsen-threads",
        option: Some("groups-x"),
        values: &["2", "4"],
        target: Target::Module,
        serves: Serves::Gpus(1),
    },
    Knob {
        name: "coarsen-threads.groups-y",
        pass: "coarsen-threads",
        option: Some("groups-y"),
        values: &["2", "4"],
        target: Target::Module,
        serves: Serves::Gpus(2),
    },
    Knob {
        name: "stage-loads",
        pass: "stage-loads",
        option: None,
        values: &["on"],
        target: Target::Module,
        serves: Serves::Gpus(1),
    },
];

type Choice<'a> = (&'a Knob, &'a str);

/// The text of the script. `choices` must be in the order of [`KNOBS`].
pub fn script(choices: &[Choice]) -> String {
    let mut script = Script::standard();
    for step in choices.chunk_by(|a, b| (a.0.pass, a.0.target) == (b.0.pass, b.0.target)) {
        let option = |(knob, value): &Choice| {
            let value = serde_json::from_str(value);
            Some((knob.option?, value.expect("a knob has numbers or lists")))
        };
        let (knob, options): (_, Vec<_>) = (step[0].0, step.iter().filter_map(option).collect());
        match knob.target {
            Target::Module => script.on_module(knob.pass, &options),
            Target::Nests(loops) => {
                script.on_nests(knob.pass, &options, loops);
                script.on_module("simplify", &[]);
                script.on_module("hoist", &[]);
            }
        }
    }
    script.module().to_string()
}

#[cfg(test)]
mod tests {
    use kiln_abi::target::AddressBits;
    use kiln_compiler::{EmitKind, Options, Program, Schedule};

    use super::*;

    const SOURCE: &str = "
        kernel void k(global int *restrict out, global const int *in, global float4 *v, int n) {
            int sum = 0;
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++) sum += in[j * n + i];
            for (int i = 0; i < 3; i++) v[i] *= v[i + 1];
            out[get_global_id(0)] = sum;
        }";

    fn optimized(choices: &[Choice]) -> Vec<u8> {
        let mut options = Options::default();
        options.schedule = Some(Schedule::parse("s.mlir", &script(choices)).unwrap());
        let program = Program::compile("k.cl", SOURCE, &options, AddressBits::Bits64);
        program.unwrap().emit(EmitKind::Index).unwrap()
    }

    #[test]
    fn every_knob_changes_a_kernel_alone_and_with_all_others() {
        let default = optimized(&[]);
        let last = |knob: &'static Knob| (knob, knob.values[knob.values.len() - 1]);
        for knob in KNOBS {
            assert!(optimized(&[last(knob)]) != default, "{}", knob.name);
        }
        let first = |knob: &'static Knob| (knob, knob.values[0]);
        assert!(optimized(&KNOBS.iter().map(first).collect::<Vec<_>>()) != default);
    }
}
