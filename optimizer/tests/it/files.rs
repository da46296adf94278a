//! Runs the cases in `cases/`, which are OpenCL C or IR. A `RUN` line names the passes.

use kiln_ir::{Module, verify};
use kiln_testing::file_test;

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

#[test]
fn cases_give_the_expected_ir() {
    file_test::run("tests/it/cases", |case, passes| {
        run_passes(compile(case.name(), &case.text), passes).into()
    });
}
