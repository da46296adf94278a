//! Runs one source as clang compiles it for this processor, and as Kiln does.
//!
//! The source defines `void run(global ulong *out, int item)`, and `out` has `SLOTS` numbers for
//! each work-item.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::drivers;
use crate::numbers::digests;

pub const ITEMS: usize = 4;

/// The slots that each work-item of a hand-written source has.
const SLOTS_OF_FILES: usize = 256;

const PRELUDE: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
";

const KERNEL: &str = "
#ifdef __KILN__
kernel void k(global ulong *out) { run(out, get_global_id(0)); }
#endif
";

const HOST: &str = "#include <stdio.h>
void run(unsigned long *out, int item);
_Alignas(128) unsigned long out[ITEMS * SLOTS];
int main(void) {
    for (int item = 0; item < ITEMS; item++) run(out, item);
    return fwrite(out, sizeof out, 1, stdout) != 1;
}
";

/// One value to compare. Each part is on one line.
pub struct Case {
    /// What goes outside the functions.
    pub declarations: String,
    /// Statements that give `result` a value.
    pub statements: String,
}

#[derive(Clone, Copy, Debug)]
pub enum Route {
    Native,
    Spirv,
}

struct Program {
    folder: PathBuf,
    slots: usize,
}

fn succeeded(command: &mut Command) -> Output {
    let output = command.output().expect("these tests need clang-22");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{errors}");
    output
}

impl Program {
    fn new(name: &str, source: &str, slots: usize) -> Program {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("judged")
            .join(name);
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("k.cl"), [PRELUDE, source, KERNEL].concat()).unwrap();
        std::fs::write(folder.join("host.c"), HOST).unwrap();
        Program { folder, slots }
    }

    fn clang(&self) -> Command {
        let mut clang = Command::new("clang-22");
        clang
            .current_dir(&self.folder)
            .args(["-w", "-cl-std=CL1.2", "k.cl"])
            .arg(format!("-DSLOTS={}", self.slots));
        clang
    }

    /// The lines that clang has errors for, counted from zero after the prelude.
    fn refused_lines(&self) -> Vec<usize> {
        let output = self
            .clang()
            .args([
                "-c",
                "-emit-llvm",
                "-ferror-limit=0",
                "-fno-crash-diagnostics",
            ])
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        let lines = errors
            .lines()
            .filter(|line| line.starts_with("k.cl:") && line.contains(" error: "));
        let numbers = lines.map(|line| line.split(':').nth(1).unwrap().parse::<usize>().unwrap());
        numbers
            .map(|number| number - 1 - PRELUDE.lines().count())
            .collect()
    }

    fn by_clang(&self) -> Vec<u64> {
        let sizes = [
            format!("-DITEMS={ITEMS}"),
            format!("-DSLOTS={}", self.slots),
        ];
        succeeded(self.clang().arg("-c"));
        let mut link = Command::new("clang-22");
        link.current_dir(&self.folder)
            .args(["host.c", "k.o", "-o", "host"]);
        succeeded(link.args(sizes));
        let bytes = succeeded(&mut Command::new(self.folder.join("host"))).stdout;
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_le_bytes(word))
            .collect()
    }

    fn by_kiln(&self, route: Route) -> Vec<u64> {
        let (route, driver) = match route {
            Route::Native => ("native", drivers::system_pocl()),
            Route::Spirv => ("spirv", drivers::intel()),
        };
        let (slots, all) = (self.slots, self.slots * ITEMS);
        let flags = format!(
            "--strict --route {route} -w -DSLOTS={slots} --global {ITEMS} \
             --arg out=zeros:{all} --out out=out.npy"
        );
        succeeded(
            Command::new(env!("CARGO_BIN_EXE_kiln"))
                .current_dir(&self.folder)
                .env("OCL_ICD_VENDORS", driver)
                .envs([("KILN_CACHE", "0"), ("KILN_TIER", "optimised")])
                .arg("run")
                .arg(self.folder.join("k.cl"))
                .args(flags.split(' ')),
        );
        let file = std::fs::File::open(self.folder.join("out.npy")).unwrap();
        npyz::NpyFile::new(file).unwrap().into_vec().unwrap()
    }

    /// `describe` says what a number of `out` stands for.
    fn compare(&self, routes: &[Route], describe: impl Fn(usize) -> String) {
        let expected = self.by_clang();
        assert!(expected.iter().any(|&value| value != 0));
        let mut faults = Vec::new();
        for &route in routes {
            let actual = self.by_kiln(route);
            assert_eq!(actual.len(), expected.len());
            for (at, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
                if actual != expected {
                    let what = describe(at);
                    faults.push(format!(
                        "{route:?} has {actual:#x}, clang {expected:#x}: {what}"
                    ));
                }
            }
        }
        assert!(
            faults.is_empty(),
            "in {:?}\n{}",
            self.folder,
            faults.join("\n")
        );
    }
}

pub fn compare_file(name: &str, source: &str) {
    let slots = SLOTS_OF_FILES;
    Program::new(name, source, slots).compare(&[Route::Native, Route::Spirv], |at| {
        format!("item {}, slot {}", at / slots, at % slots)
    });
}

/// Case `n` is on line `n`, so that clang's errors tell which cases are not OpenCL C.
fn program_of(name: &str, cases: &[&Case]) -> Program {
    let mut source = String::new();
    let mut calls = String::new();
    for (slot, case) in cases.iter().enumerate() {
        let Case {
            declarations,
            statements,
        } = case;
        if slot == 0 {
            source += &digests();
        }
        source += &format!(
            "{declarations} ulong case{slot}(int item) {{ ulong result; {statements} return result; }}\n"
        );
        calls += &format!("out[{} + item] = case{slot}(item);\n", slot * ITEMS);
    }
    source += &format!("void run(global ulong *out, int item) {{\n{calls}}}\n");
    Program::new(name, &source, cases.len())
}

/// Kiln must take each case that clang takes, which must be most, and give the same value. A kernel
/// has at most `batch` cases.
pub fn compare_cases(name: &str, cases: &[Case], batch: usize, routes: &[Route]) {
    let mut valid: Vec<&Case> = cases.iter().collect();
    // clang finds some errors only once there are no others.
    while let refused = program_of(name, &valid).refused_lines()
        && !refused.is_empty()
    {
        let mut lines = 0..;
        valid.retain(|_| !refused.contains(&lines.next().unwrap()));
        assert!(
            2 * valid.len() > cases.len(),
            "clang refuses most of {name}"
        );
    }
    for cases in valid.chunks(batch) {
        program_of(name, cases).compare(routes, |at| {
            let (case, item) = (cases[at / ITEMS], at % ITEMS);
            format!("item {item} of {} {}", case.declarations, case.statements)
        });
    }
}
