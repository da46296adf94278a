//! The frontend's tests: one for each file in the folders beside this one, and a few generated.
//!
//! A file may hold several sources, with `// -----` between them. `// OPTIONS:` sets options.

mod clang;
mod generated;
mod marks;

use std::path::{Path, PathBuf};

use kiln_abi::target::AddressBits;
use kiln_frontend::{LanguageVersion, MacroOption, Options, Warnings};
use kiln_ir::Module;
use libtest_mimic::{Arguments, Trial};

fn main() {
    type Check = fn(&Path);
    let folders: [(&str, Check); 6] = [
        ("tests/diagnostics", marks::check_diagnostics),
        ("tests/cir", marks::check_cir),
        ("tests/preprocess", clang::compare_tokens),
        ("tests/signatures", clang::compare_signatures),
        ("tests/constants", clang::compare_assertions),
        ("../kernels", clang::compare_signatures),
    ];
    let mut trials = Vec::new();
    for (folder, check) in folders {
        for path in sources_in(folder) {
            trials.push(trial(path.display().to_string(), move || check(&path)));
        }
    }
    trials.extend(
        generated::TESTS
            .iter()
            .map(|&(name, test)| trial(name.into(), test)),
    );
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

fn sources_in(folder: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|end| end == "cl"))
        .collect();
    assert!(!paths.is_empty(), "{folder} has no sources");
    paths.sort();
    paths
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

fn option_words(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter_map(|line| line.strip_prefix("// OPTIONS:"))
        .flat_map(str::split_whitespace)
}

fn options(text: &str) -> Options {
    let mut options = Options::default();
    for word in option_words(text) {
        match word.split_at(2) {
            ("-D", definition) => options.macros.push(MacroOption::Define(definition.into())),
            ("-U", name) => options.macros.push(MacroOption::Undefine(name.into())),
            ("-I", folder) => options.include_dirs.push(folder.into()),
            ("-m", "32") => options.address_bits = AddressBits::Bits32,
            ("-w", "") => options.warnings = Warnings::Ignore,
            ("-W", "error") => options.warnings = Warnings::AsErrors,
            (_, "l-std=CL2.0") => options.version = LanguageVersion::Cl20,
            (_, "l-fast-relaxed-math") => options.fast_relaxed_math = true,
            (_, "l-single-precision-constant") => options.single_precision_constants = true,
            (_, "l-ext=-all") => options.extensions.clear(),
            _ => panic!("unknown option {word}"),
        }
    }
    options
}

/// The module of a source that must have no error.
fn verified(name: &str, text: &str, options: &Options) -> Module {
    let module = kiln_frontend::compile(name, text, options)
        .unwrap_or_else(|report| panic!("{report}"))
        .module;
    kiln_ir::verify(&module).unwrap_or_else(|report| panic!("{report}"));
    module
}
