//! Every pass by name, for `kiln opt` and for schedules.

use std::str::FromStr;

use kiln_dialects::cir::{self, Func};
use kiln_dialects::target::AddressBits;
use kiln_ir::{Module, Op};

use crate::{generic, inline, nests, promote, scalarize, simplify, split_vectors, unroll};

/// Whether a pass changed anything, or why it cannot run.
pub type PassResult = Result<bool, String>;

/// A pass, which works on what its target op holds.
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    /// The names of the options that it takes.
    pub options: &'static [&'static str],
    pub run: fn(&mut Module, Op, &PassOptions) -> PassResult,
}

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
        run: |m, target, _| match target == m.root() {
            true => Ok(inline(m)),
            false => Err("it works only on a whole module".into()),
        },
    },
    Pass {
        name: "unroll",
        summary: "Replace short loops by copies of their bodies",
        options: &[],
        run: |m, target, _| each_function(m, target, unroll),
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

/// The error lists the passes that there are.
pub fn find_pass(name: &str) -> Result<&'static Pass, String> {
    PASSES.iter().find(|pass| pass.name == name).ok_or_else(|| {
        let names: Vec<&str> = PASSES.iter().map(|pass| pass.name).collect();
        format!(
            "there is no pass `{name}`; the passes are {}",
            names.join(", ")
        )
    })
}

impl Pass {
    /// Runs the pass, unless there is an option that it does not take.
    pub fn apply(&self, module: &mut Module, target: Op, options: &PassOptions) -> PassResult {
        let unknown = options
            .0
            .iter()
            .find(|entry| !self.options.contains(&entry.0.as_str()));
        match (unknown, self.options) {
            (None, _) => (self.run)(module, target, options),
            (Some((name, _)), []) => Err(format!("it takes no options, but was given `{name}`")),
            (Some((name, _)), known) => Err(format!(
                "it has no option `{name}`, only {}",
                known.join(", ")
            )),
        }
    }
}

/// Names with values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PassOptions(Vec<(String, String)>);

impl PassOptions {
    /// Reads `a=1 b=2`.
    pub fn parse(text: &str) -> Result<PassOptions, String> {
        let mut options = PassOptions::default();
        for word in text.split_whitespace() {
            let pair = word.split_once('=');
            let (name, value) =
                pair.ok_or_else(|| format!("the option `{word}` needs `=` and a value"))?;
            options.insert(name, value);
        }
        Ok(options)
    }

    pub fn insert(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.0.push((name.into(), value.into()));
    }

    /// The last value given.
    pub fn get(&self, name: &str) -> Option<&str> {
        let entry = self.0.iter().rfind(|entry| entry.0 == name)?;
        Some(&entry.1)
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>, String> {
        let read = |text: &str| {
            text.parse()
                .map_err(|_| format!("`{name}` is `{text}`, which is not a number that it can be"))
        };
        self.get(name).map(read).transpose()
    }
}

/// Runs `pass` on a `cir.func`, or on each one of the module.
fn each_function(m: &mut Module, target: Op, pass: fn(&mut Module, Func) -> bool) -> PassResult {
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
