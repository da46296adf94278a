//! Applies the script of one case to a payload, with Kiln and with `mlir-opt`.

use std::fs;
use std::process::Command;

use kiln_compiler::PASSES;
use kiln_ir::Report;
use kiln_testing::file_test::{Case, Diagnostic, Outcome};
use kiln_transform::Schedule;

struct Payload(String);

struct Applied {
    payload: String,
    printed: String,
}

fn normalized(payload: &str) -> String {
    let module = kiln_dialects::parse("payload.mlir", payload);
    module
        .unwrap_or_else(|report| panic!("{report}"))
        .to_string()
}

impl Payload {
    fn read(name: &str) -> Payload {
        Payload(fs::read_to_string(format!("tests/payloads/{name}")).unwrap())
    }

    fn is_cir(&self) -> bool {
        self.0.contains("cir.func")
    }

    /// The frame adds no line before the case's own, so that they keep their numbers.
    fn script(&self, text: &str, mode: &str) -> String {
        let (sequences, body) = text.split_once("// MAIN").unwrap_or(("", text));
        let function = if self.is_cir() {
            "cir.func"
        } else {
            "func.func"
        };
        include_str!("frame.mlir")
            .replace('\n', " ")
            .replace("MODE", mode)
            .replace("FUNCTION", function)
            .replace("SEQUENCES", sequences)
            .replace("BODY", &format!("{body}\n"))
    }

    fn apply(&self, script: &str) -> Result<Applied, Report> {
        let mut payload = kiln_dialects::parse("payload.mlir", &self.0).unwrap();
        let mut printed = String::new();
        Schedule::parse("script.mlir", script, PASSES)?.apply(
            &mut payload,
            &mut |text| printed += text,
            &mut |_, _| {},
        )?;
        kiln_ir::verify(&payload).unwrap();
        Ok(Applied {
            payload: payload.to_string(),
            printed,
        })
    }

    /// `mlir-opt` gets the script as Kiln prints it, which thus is checked too.
    fn compare_with_mlir(&self, script: &str) {
        let printed = Schedule::parse("script.mlir", script, PASSES)
            .map_or(script.into(), |schedule| schedule.to_string());
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("script.mlir"), printed).unwrap();
        fs::write(folder.path().join("payload.mlir"), &self.0).unwrap();
        let theirs = Command::new("mlir-opt-22")
            .args(["payload.mlir", "-o", "out.mlir", "--mlir-disable-threading"])
            .arg("--mlir-print-op-on-diagnostic=false")
            .arg("--transform-preload-library=transform-library-paths=script.mlir")
            .arg("--transform-interpreter")
            .current_dir(&folder)
            .output()
            .expect("mlir-opt-22 is installed");
        match (self.apply(script), theirs.status.code()) {
            (Ok(Applied { payload, .. }), Some(0)) => {
                let theirs =
                    normalized(&fs::read_to_string(folder.path().join("out.mlir")).unwrap());
                assert!(payload == theirs, "Kiln left\n{payload}but MLIR\n{theirs}");
            }
            (Err(_), Some(1)) => {}
            _ => panic!(
                "MLIR: {}\n{}",
                theirs.status,
                String::from_utf8_lossy(&theirs.stderr)
            ),
        }
    }
}

pub fn execute(case: &Case, run: &str) -> Outcome {
    let payload = Payload::read(run);
    // With failures suppressed, their kinds show, and what they leave.
    let suppressing = payload.script(&case.text, "suppress");
    if !payload.is_cir() && !case.text.contains("// KILN-ONLY") {
        payload.compare_with_mlir(&suppressing);
    }
    match payload.apply(&payload.script(&case.text, "propagate")) {
        Ok(applied) => {
            assert!(applied.payload != normalized(&payload.0), "nothing changed");
            Outcome {
                is_checked: true,
                ..(applied.printed + &applied.payload).into()
            }
        }
        Err(report) => match payload.apply(&suppressing) {
            Ok(_) => diagnostics(&report, "silenceable").into(),
            Err(_) => diagnostics(&report, "error").into(),
        },
    }
}

/// Notes about the payload are left out.
fn diagnostics(report: &Report, kind: &str) -> Vec<Diagnostic> {
    let line_of = |span| {
        let file = (report.sources.file(span)).filter(|file| file.name == "script.mlir")?;
        Some(file.line_and_column(span.start).0)
    };
    let errors = report.diagnostics.iter();
    let errors = errors.map(|error| Diagnostic::new(kind, line_of(error.span), &error.message));
    let notes = report.diagnostics.iter().flat_map(|error| &error.labels);
    let notes =
        notes.filter_map(|(span, text)| Some(Diagnostic::new("note", Some(line_of(*span)?), text)));
    errors.chain(notes).collect()
}

/// Applies the case with one word after another left out. Any outcome will do, but a panic.
pub fn damage(case: &Case) {
    let payload = Payload::read(&case.runs[0]);
    let words: Vec<&str> = case.text.split(' ').collect();
    for gone in (0..words.len()).step_by(5) {
        let text = [&words[..gone], &words[gone + 1..]].concat().join(" ");
        let script = payload.script(&text, "suppress");
        let outcome = std::panic::catch_unwind(|| payload.apply(&script).is_ok());
        assert!(outcome.is_ok(), "a panic on\n{text}");
    }
}
