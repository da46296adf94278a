//! C++ for OpenCL, which clang turns into LLVM IR.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use kiln_ir::Report;

use crate::Options;

/// The helper reads the IR of these, and of no later one.
const CLANGS: [&str; 2] = ["clang-22", "clang"];

pub(crate) fn is_cpp(name: &str, options: &Options) -> bool {
    name.ends_with(".clcpp") || options.is_cpp
}

/// LLVM's assembly, and clang's warnings.
pub(crate) fn compile(
    name: &str,
    text: &str,
    options: &Options,
) -> Result<(String, String), Report> {
    let start = |program| {
        let mut clang = Command::new(program);
        clang.args([
            "--target=spir64",
            "-x",
            "clcpp",
            "-cl-std=CLC++2021",
            "-cl-kernel-arg-info",
        ]);
        // Kiln's optimiser does more with code that LLVM's has left alone.
        clang.args(["-O0", "-S", "-emit-llvm", "-o", "-", "-", "-iquote"]);
        clang.arg(Path::new(name).parent().unwrap_or(Path::new("")).join("."));
        clang.args(
            options
                .to_args()
                .iter()
                .filter(|word| !word.starts_with("-cl-nv-")),
        );
        clang
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        clang.spawn()
    };
    let mut attempts = CLANGS.into_iter().map(start);
    let found = attempts.find(|started| {
        !started
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::NotFound)
    });
    let started = found.ok_or_else(|| {
        Report::message(format!(
            "`{name}` is C++ for OpenCL, which needs clang: install the package `clang-22`"
        ))
    })?;
    let output = started.and_then(|mut clang| {
        let mut input = clang.stdin.take().expect("it is piped");
        // clang reads it all before it writes. If it ends first, its own message says why.
        let _ = write!(input, "#line 1 {name:?}\n{text}");
        drop(input);
        clang.wait_with_output()
    });
    let output = output.map_err(|error| Report::message(format!("cannot run clang: {error}")))?;
    let [assembly, said] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    match output.status.success() {
        true => Ok((assembly, said)),
        false => Err(Report::message(format!(
            "clang cannot compile `{name}`:\n{}",
            said.trim_end()
        ))),
    }
}
