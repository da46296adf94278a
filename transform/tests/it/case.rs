//! One case of a file test, and the checks on it.

use std::fs;
use std::process::Command;

use kiln_ir::Report;
use kiln_transform::Schedule;

type Check = Result<(), String>;

pub struct Case {
    pub name: String,
    text: String,
    payload: &'static str,
    is_cir: bool,
}

struct Applied {
    payload: String,
    printed: String,
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(problem()) }
}

/// Each `MARK {{text}}`, with its line.
fn marks<'a>(script: &'a str, mark: &str) -> Vec<(usize, &'a str)> {
    let text = |line: &'a str| {
        line.split_once(mark)?
            .1
            .strip_prefix(" {{")?
            .strip_suffix("}}")
    };
    (script.lines().zip(1..))
        .filter_map(|(line, number)| Some((number, text(line)?)))
        .collect()
}

fn normalized(payload: &str) -> Result<String, String> {
    let module = kiln_dialects::parse("payload.mlir", payload);
    module
        .map(|module| module.to_string())
        .map_err(|report| report.to_string())
}

impl Case {
    pub fn new(name: String, text: &str) -> Case {
        let is_cir = text.contains("// PAYLOAD: loops");
        let payload = if is_cir {
            include_str!("../payloads/loops.mlir")
        } else {
            include_str!("../payloads/plain.mlir")
        };
        Case {
            name,
            text: text.into(),
            payload,
            is_cir,
        }
    }

    fn is_silenceable(&self) -> bool {
        self.text.contains("expected-silenceable")
    }

    pub fn fails(&self) -> bool {
        self.is_silenceable() || self.text.contains("expected-error")
    }

    fn framed(&self, text: &str, mode: &str) -> String {
        let (sequences, body) = text.split_once("// MAIN\n").unwrap_or(("", text));
        include_str!("frame.mlir")
            .replace("MODE", mode)
            .replace(
                "FUNCTION",
                if self.is_cir { "cir.func" } else { "func.func" },
            )
            .replace("SEQUENCES", sequences)
            .replace("BODY", body)
    }

    fn apply(&self, script: &str) -> Result<Applied, Report> {
        let mut payload = kiln_dialects::parse("payload.mlir", self.payload).unwrap();
        let mut printed = String::new();
        Schedule::parse("script.mlir", script, kiln_compiler::PASSES)?
            .apply(&mut payload, &mut |text| printed += text)?;
        kiln_ir::verify(&payload).unwrap();
        Ok(Applied {
            payload: payload.to_string(),
            printed,
        })
    }

    pub fn check_marks(&self) -> Check {
        let script = self.framed(&self.text, "propagate");
        match (self.apply(&script), self.fails()) {
            (Ok(applied), false) => self.check_output(&applied),
            (Ok(_), true) => Err("it did not fail".into()),
            (Err(report), false) => Err(report.to_string()),
            (Err(report), true) => {
                require(is_as_marked(&script, &report), || report.to_string())?;
                let is_silenced = self.apply(&self.framed(&self.text, "suppress")).is_ok();
                require(is_silenced == self.is_silenceable(), || {
                    format!("silenced: {is_silenced}")
                })
            }
        }
    }

    fn check_output(&self, Applied { payload, printed }: &Applied) -> Check {
        require(*payload != normalized(self.payload)?, || {
            "nothing changed".into()
        })?;
        let output = format!("{printed}{payload}");
        self.text.lines().try_for_each(|line| {
            let holds = match line.split_once(": ") {
                Some(("// CHECK", text)) => output.contains(text),
                Some(("// CHECK-NOT", text)) => !output.contains(text),
                _ => true,
            };
            require(holds, || format!("{line}\n{output}"))
        })
    }

    /// `mlir-opt` gets the script as Kiln prints it, which thus is checked too. Failures are
    /// suppressed, to compare their kinds and what they leave.
    pub fn check_against_mlir(&self) -> Check {
        if self.is_cir || self.text.contains("// KILN-ONLY") {
            return Ok(());
        }
        let script = self.framed(&self.text, "suppress");
        let printed = Schedule::parse("script.mlir", &script, kiln_compiler::PASSES)
            .map_or(script.clone(), |s| s.to_string());
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("script.mlir"), printed).unwrap();
        fs::write(folder.path().join("payload.mlir"), self.payload).unwrap();
        let theirs = Command::new("mlir-opt-22")
            .args(["payload.mlir", "-o", "out.mlir", "--mlir-disable-threading"])
            .arg("--mlir-print-op-on-diagnostic=false")
            .arg("--transform-preload-library=transform-library-paths=script.mlir")
            .arg("--transform-interpreter")
            .current_dir(&folder)
            .output()
            .expect("mlir-opt-22 is installed");
        match (self.apply(&script), theirs.status.code()) {
            (Ok(Applied { payload, .. }), Some(0)) => {
                let theirs =
                    normalized(&fs::read_to_string(folder.path().join("out.mlir")).unwrap())?;
                require(payload == theirs, || {
                    format!("Kiln left\n{payload}but MLIR\n{theirs}")
                })
            }
            (Err(_), Some(1)) => Ok(()),
            _ => Err(format!(
                "MLIR: {}\n{}",
                theirs.status,
                String::from_utf8_lossy(&theirs.stderr)
            )),
        }
    }

    /// Any outcome will do, but a panic.
    pub fn check_damaged(&self) -> Check {
        let words: Vec<&str> = self.text.split(' ').collect();
        for gone in (0..words.len()).step_by(5) {
            let text = [&words[..gone], &words[gone + 1..]].concat().join(" ");
            let outcome =
                std::panic::catch_unwind(|| self.apply(&self.framed(&text, "suppress")).is_ok());
            outcome.map_err(|_| format!("a panic on\n{text}"))?;
        }
        Ok(())
    }
}

fn is_as_marked(script: &str, report: &Report) -> bool {
    let line_of = |span| {
        let file = report
            .sources
            .file(span)
            .filter(|file| file.name == "script.mlir")?;
        Some(file.line_and_column(span.start).0)
    };
    let are_marked = |actual: Vec<(usize, &str)>, marks: Vec<(usize, &str)>| {
        let fits = |(actual, mark): (&(usize, &str), &(usize, &str))| {
            actual.0 == mark.0 && actual.1.contains(mark.1)
        };
        actual.len() == marks.len() && actual.iter().zip(&marks).all(fits)
    };
    let errors = report.diagnostics.iter();
    let errors = errors.map(|error| (line_of(error.span).unwrap_or(0), error.message.as_str()));
    let notes = report.diagnostics.iter().flat_map(|error| &error.labels);
    let notes = notes.filter_map(|(span, text)| Some((line_of(*span)?, text.as_str())));
    let marked_errors = [
        marks(script, "expected-error"),
        marks(script, "expected-silenceable"),
    ];
    are_marked(errors.collect(), marked_errors.concat())
        && are_marked(notes.collect(), marks(script, "expected-note"))
}
