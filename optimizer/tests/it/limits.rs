//! Programs that are long, deep or explosive neither overflow the stack nor grow without bound.

use kiln_abi::target::VectorIsa;
use kiln_dialects::cir::Func;
use kiln_vectorizer::prepare_for_host;

use crate::files::{compile, run_passes};

/// Each function calls the one before it twice.
fn doubling_calls(levels: usize) -> String {
    let level = |n| {
        format!(
            "void f{}(volatile global int *p) {{ f{n}(p); f{n}(p); }}\n",
            n + 1
        )
    };
    let functions: String = (0..levels).map(level).collect();
    format!(
        "void f0(volatile global int *p) {{ *p = 1; }}\n{functions}kernel void k(global int *p) {{ f{levels}(p); }}"
    )
}

#[test]
fn inlining_keeps_calls_that_would_double_the_size() {
    let output = run_passes(compile("test.cl", &doubling_calls(40)), "inline");
    assert!(output.contains("cir.call") && output.lines().count() < 5000);
}

#[test]
fn a_recursive_call_is_reported() {
    let source = "module {
        cir.func @again() {
          cir.call @again()
          cir.return
        }
        cir.func @main() {
          cir.call @again()
          cir.return
        }
    }";
    let mut module = compile("test.mlir", source);
    let main = Func(module.lookup("main").unwrap());
    let report = prepare_for_host(&mut module, main, VectorIsa::Avx2).unwrap_err();
    assert!(report.to_string().contains("cannot inline `again`"));
}

#[test]
fn thousands_of_early_returns_become_nested_ifs() {
    let step = |n| format!("if (p[{n}] == {n}) return; p[{n}] = 0;\n");
    let body: String = (0..1500).map(step).collect();
    let module = compile(
        "test.cl",
        &format!("kernel void k(global int *p) {{ {body} }}"),
    );
    assert_eq!(
        run_passes(module, "simplify licm")
            .matches("cir.return")
            .count(),
        1
    );
}
