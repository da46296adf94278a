//! Runs the cases in `cases/`, which are OpenCL C or IR, with `// -----` between them.
//!
//! - `// PASSES: a b` names the passes, for that case and the ones after it.
//! - `// CHECK: text` must be in the printed IR, after the text of the `CHECK` before it.
//! - `// COUNT n: text` must be in it exactly `n` times.

use std::path::Path;

use kiln_ir::{Module, verify};

pub fn compile(name: &str, source: &str) -> Module {
    let module = match name.ends_with(".cl") {
        true => kiln_frontend::compile(name, source, &Default::default())
            .map(|compiled| compiled.module),
        false => kiln_dialects::parse(name, source),
    };
    module.unwrap_or_else(|report| panic!("{report}"))
}

pub fn run_pass(module: &mut Module, name: &str) -> bool {
    let (pass, root) = (
        kiln_ir::Pass::find(kiln_compiler::PASSES, name).unwrap(),
        module.root(),
    );
    pass.apply(module, root, &Default::default()).unwrap()
}

pub fn run_passes(mut module: Module, passes: &str) -> String {
    for name in passes.split_whitespace() {
        run_pass(&mut module, name);
        verify(&module).unwrap_or_else(|report| panic!("after {name}: {report}"));
    }
    module.op_text(module.root())
}

/// The first check of `case` that `output` does not meet.
pub fn unmet_check<'a>(case: &'a str, output: &str) -> Option<&'a str> {
    let (mut rest, mut checks) = (output, 0);
    for line in case.lines() {
        let Some((kind, text)) = line
            .strip_prefix("// ")
            .and_then(|line| line.split_once(": "))
        else {
            continue;
        };
        let holds = match kind.strip_prefix("COUNT ") {
            Some(count) => output.matches(text).count() == count.parse::<usize>().unwrap(),
            None if kind == "CHECK" => rest
                .split_once(text)
                .map(|(_, after)| rest = after)
                .is_some(),
            None => continue,
        };
        if !holds {
            return Some(line);
        }
        checks += 1;
    }
    (checks == 0).then_some("the case checks nothing")
}

#[test]
fn cases_give_the_expected_ir() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/cases");
    let mut failures = String::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let (name, text) = (
            path.to_str().unwrap(),
            std::fs::read_to_string(&path).unwrap(),
        );
        let mut passes = None;
        for case in text.split("// -----\n") {
            passes = case
                .lines()
                .find_map(|line| line.strip_prefix("// PASSES:"))
                .or(passes);
            let output = run_passes(compile(name, case), passes.unwrap());
            if let Some(check) = unmet_check(case, &output) {
                failures += &format!("{name}: {check}\n{case}{output}\n");
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
