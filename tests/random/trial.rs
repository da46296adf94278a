//! Runs kernels on one route of one driver, and compares what they write with the model.

use std::ops::Range;

use kiln_compiler::{Options, Schedule};
use kiln_runtime::{Checks, Context, Program, Queue, Route, Routing};
use serde::{Deserialize, Serialize};

use crate::random::Random;
use crate::{control, grids};

/// The seeds of one program. Drivers take less time for one of many kernels than for many of one.
pub const BATCH: u64 = 10;

/// A kernel and its launch.
pub trait Case {
    fn source(&self) -> String;

    /// How many the kernel had before any was removed.
    fn statements(&self) -> usize;

    /// The first place where the device and the model disagree.
    fn run(&self, program: &Program, queue: &Queue) -> kiln_runtime::Result<Option<String>>;
}

/// A generator of kernels, with its model.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Family {
    Control,
    Grids,
}

impl Family {
    /// What stands once before the kernels of a program.
    pub fn prelude(self, route: Route, clang: &str) -> String {
        match self {
            Family::Control => control::prelude(),
            Family::Grids => grids::prelude(grids::may_contract(route, clang)),
        }
    }

    /// The statements with the numbers `removed` are left out.
    pub fn case(
        self,
        seed: u64,
        removed: &[usize],
        route: Route,
        option: &str,
        clang: &str,
    ) -> Box<dyn Case> {
        match self {
            Family::Control => Box::new(control::Case::new(seed, removed)),
            Family::Grids => Box::new(grids::Case::new(seed, removed, route, option, clang)),
        }
    }
}

/// Every third program has its width and coarsening forced, since the cost model avoids most pairs.
/// That schedule optimises nothing, so it tests SPIR-V as the frontend leaves it too.
fn schedule(program: u64) -> Option<Schedule> {
    let random = &mut Random(program);
    let (width, factor) = (random.pick(&[2, 4, 8, 16, 64]), random.pick(&[2, 4, 8]));
    let factors = random.pick(&[
        [2, 1, 1, 1],
        [2, 2, 1, 1],
        [1, 1, 2, 1],
        [4, 1, 1, 2],
        [1, 2, 3, 1],
        [2, 1, 2, 2],
    ]);
    let [items_x, items_y, groups_x, groups_y] = factors;
    let script = format!(
        r#"!op = !transform.any_op
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%0: !op) {{
            %1 = transform.apply_registered_pass "vectorize" with options = {{width = {width}}} to %0 : (!op) -> !op
            %2 = transform.apply_registered_pass "coarsen" with options = {{factor = {factor}}} to %1 : (!op) -> !op
            %3 = transform.apply_registered_pass "coarsen-threads" with options = {{"items-x" = {items_x},
              "items-y" = {items_y}, "groups-x" = {groups_x}, "groups-y" = {groups_y}}} to %2 : (!op) -> !op
            transform.yield
          }}
        }}"#
    );
    (program % 3 == 1).then(|| Schedule::parse("forced.mlir", &script).unwrap())
}

/// The variable that holds clang's command.
pub const CLANG: &str = "KILN_TEST_CLANG";

/// The name and text of what Kiln is to build.
fn through_clang(words: &str, source: String, option: &str) -> (&'static str, String) {
    if words.is_empty() {
        return ("random.cl", source);
    }
    let name = if words.contains("spirv64") {
        "random.spv"
    } else {
        "random.bc"
    };
    let folder = tempfile::TempDir::new().unwrap();
    let (input, output) = (folder.path().join("random.cl"), folder.path().join(name));
    std::fs::write(&input, source).unwrap();
    let (program, flags) = words.split_once(' ').unwrap();
    let mut clang = std::process::Command::new(program);
    clang
        .args(flags.split(' '))
        .args([option, "-w", "-c", "-o"])
        .args([&output, &input]);
    assert!(clang.status().unwrap().success(), "clang fails");
    if program == "clang-15" {
        let mut translator = std::process::Command::new("llvm-spirv-15");
        translator.arg(&output).arg("-o").arg(&input);
        assert!(
            translator.status().unwrap().success(),
            "the translator fails"
        );
        std::fs::rename(&input, &output).unwrap();
    }
    let text = kiln_compiler::source_text(name, std::fs::read(output).unwrap());
    (name, text.unwrap_or_else(|report| panic!("{report}")))
}

/// Prints a line with the verdict on each of `seeds`, which are of one batch.
pub fn run(family: Family, route: Route, option: &str, seeds: Range<u64>, removed: &[usize]) {
    let context = Context::select(None, &Checks::from_environment()).unwrap();
    let queue = Queue::new(&context).unwrap();
    let mut options = Options::parse(&[option.to_owned()]).unwrap();
    options.schedule = schedule(seeds.start / BATCH).filter(|_| route != Route::Driver);
    let clang = std::env::var(CLANG).unwrap_or_default();
    let case = |seed| family.case(seed, removed, route, option, &clang);
    let cases: Vec<_> = seeds.clone().map(case).collect();
    let mut source = family.prelude(route, &clang);
    source.extend(cases.iter().map(|case| case.source()));
    let routing = Routing::only(route);
    let (name, text) = through_clang(&clang, source, option);
    let program = Program::build(&context, name, &text, &options, routing);
    let program = program.unwrap_or_else(|error| panic!("{error}"));
    for (seed, case) in seeds.zip(cases) {
        let fault = case.run(&program, &queue);
        let fault = fault.unwrap_or_else(|error| panic!("{error}"));
        println!("\nverdict {seed} {}", fault.unwrap_or_default());
    }
}
