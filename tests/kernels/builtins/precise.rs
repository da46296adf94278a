//! Holds `double` to the specification's bounds. `f64` is too coarse a reference for that, so
//! `precise.c` measures the errors.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use kiln_dialects::builtin::Builtin;

use crate::tool;

/// One inexact result.
pub struct Sample {
    pub arguments: [f64; 2],
    pub found: f64,
    /// In ULPs.
    pub bound: f64,
}

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = tool::in_repository("tests/kernels/builtins/precise.c");
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("precise");
    let mut cc = Command::new("cc");
    tool::run(cc.arg(source).arg("-lm").arg("-o").arg(&program)).expect("`cc` compiles it");
    program
});

/// Describes those that are beyond their bounds. A bundle's machine may have no C compiler, so
/// there only `f64` judges.
pub fn faults(builtin: Builtin, samples: &[Sample]) -> Vec<String> {
    if samples.is_empty() || tool::bundle().is_some() {
        return Vec::new();
    }
    let rows = samples
        .iter()
        .flat_map(|sample| sample.arguments.into_iter().chain([sample.found]));
    let input = tempfile::NamedTempFile::new().unwrap();
    fs::write(&input, Vec::from_iter(rows.flat_map(f64::to_ne_bytes))).unwrap();
    let mut command = Command::new(&*PROGRAM);
    let output = command
        .arg(builtin.name())
        .stdin(File::open(&input).unwrap())
        .output()
        .unwrap();
    let (errors, _) = output.stdout.as_chunks();
    assert_eq!(errors.len(), samples.len(), "precise.c lacks {builtin:?}");
    let errors = errors.iter().copied().map(f64::from_ne_bytes);
    (samples.iter().zip(errors))
        .filter(|(sample, error)| error.is_nan() || *error > sample.bound)
        .map(|(sample, error)| {
            format!(
                "{:?} gives {:?}, {error} ULPs off",
                sample.arguments, sample.found
            )
        })
        .collect()
}
