//! The choices that a schedule can make, and the script for a set of them.
//!
//! A script is the default schedule with a step added for each choice. A step on loops finds them
//! by their shape and passes over those for which it is not legal, so the script stays right when
//! macros or a later release change the loops.

use std::fmt::Write;

use kiln_compiler::Schedule;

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
];

type Choice<'a> = (&'a Knob, &'a str);

const OP: &str = "!transform.any_op";

/// `choices` must be in the order of [`KNOBS`].
pub fn script(choices: &[Choice]) -> String {
    let standard = Schedule::STANDARD_TEXT;
    let start = standard.find("\nmodule").map_or(0, |before| before + 1);
    let (steps, _) = (standard[start..].rsplit_once("    transform.yield\n"))
        .expect("the default schedule ends with its main sequence");
    let last_step = steps.rsplit("\n    %").next().unwrap_or_default();
    let mut script = Script {
        text: steps.to_owned(),
        module: last_step.split(' ').next().unwrap_or_default().to_owned(),
        steps: 0,
    };
    let mut nests = Vec::new();
    for step in choices.chunk_by(|a, b| (a.0.pass, a.0.target) == (b.0.pass, b.0.target)) {
        match step[0].0.target {
            Target::Module => script.on_module(&call(step)),
            Target::Nests(loops) => {
                script.on_nests(&call(step), loops);
                script.on_module("\"simplify\"");
                script.on_module("\"hoist\"");
                nests.push(loops);
            }
        }
    }
    nests.dedup();
    format!(
        "{}    transform.yield\n  }}\n{}}}\n",
        script.text,
        matchers(&nests)
    )
}

/// A pass with its options, as `transform.apply_registered_pass` takes it.
fn call(step: &[Choice]) -> String {
    let options = step.iter();
    let options = options.filter_map(|(knob, value)| Some(format!("{} = {value}", knob.option?)));
    let (pass, options) = (step[0].0.pass, options.collect::<Vec<_>>().join(", "));
    match options.is_empty() {
        true => format!("\"{pass}\""),
        false => format!("\"{pass}\" with options = {{{options}}}"),
    }
}

struct Script {
    text: String,
    /// The name of the handle to the whole payload, which each pass on it replaces.
    module: String,
    steps: usize,
}

impl Script {
    fn on_module(&mut self, call: &str) {
        self.steps += 1;
        let result = format!("tuned{}", self.steps);
        let module = std::mem::replace(&mut self.module, result.clone());
        let _ = writeln!(
            self.text,
            "    %{result} = transform.apply_registered_pass {call} to %{module}
      : ({OP}) -> {OP}"
        );
    }

    fn on_nests(&mut self, call: &str, loops: u32) {
        let (module, step) = (&self.module, self.steps);
        let _ = writeln!(
            self.text,
            "    %loops{step} = transform.collect_matching @is_nest_of_{loops} in %{module}
      : ({OP}) -> {OP}
    transform.foreach %loops{step} : {OP} {{
    ^bb0(%each: {OP}):
      transform.sequence %each : {OP} failures(suppress) {{
      ^bb0(%loop: {OP}):
        %changed = transform.apply_registered_pass {call} to %loop
          : ({OP}) -> {OP}
      }}
    }}"
        );
    }
}

fn matchers(nests: &[u32]) -> String {
    let matcher = |name: &str, further: &str| {
        format!(
            "  transform.named_sequence @{name}(%op: {OP} {{transform.readonly}}) -> {OP} {{
    transform.match.operation_name %op [\"cir.loop\"] : {OP}
{further}    transform.yield %op : {OP}
  }}\n"
        )
    };
    let mut text = String::new();
    for loops in nests {
        let count = format!(
            "    %loops = transform.collect_matching @is_loop in %op : ({OP}) -> {OP}
    %count = transform.num_associations %loops : ({OP}) -> !transform.param<i64>
    %wanted = transform.param.constant {loops} : i64 -> !transform.param<i64>
    transform.match.param.cmpi eq %count, %wanted : !transform.param<i64>\n"
        );
        text += &matcher(&format!("is_nest_of_{loops}"), &count);
    }
    if !nests.is_empty() {
        text += &matcher("is_loop", "");
    }
    text
}

#[cfg(test)]
mod tests {
    use kiln_abi::target::AddressBits;
    use kiln_compiler::{EmitKind, Options, Program};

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
