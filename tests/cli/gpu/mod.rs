//! All that can be checked of GPUs without one: other tools judge the code, and the emulator stands
//! in for the device.

mod amdgcn;
mod builtins;
mod choice;
mod code;
mod emulated;
mod explain;
mod late_inputs;
mod layer;
mod metadata;
mod self_test;
mod spirv;
mod variants;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::drivers;
use crate::shell::{Shell, in_repository, output};

/// A launch of the shell's `saxpy.cl` or of what is made from it, without the file.
const SAXPY_FLAGS: &str = "--global 4 --arg y=zeros:4 --arg x=range:4 --arg a=2";

/// The library that the `.icd` file at or in `vendors` names.
fn library_of(vendors: PathBuf) -> String {
    let inside = vendors.read_dir().into_iter().flatten();
    let mut files = inside.map(|entry| entry.unwrap().path()).chain([vendors]);
    let file = files.find(|file| file.extension().is_some_and(|ending| ending == "icd"));
    fs::read_to_string(file.unwrap()).unwrap().trim().into()
}

impl Shell {
    /// NVIDIA's assembler must take the file without a word, which it does only if every symbol
    /// is defined.
    #[track_caller]
    fn assemble(&self, file: &str, arch: &str) {
        let mut ptxas = Command::new(drivers::installed_tool("ptxas/bin/ptxas"));
        ptxas.args([
            "--warning-as-error",
            "-O1",
            "-o",
            "/dev/null",
            "-arch",
            arch,
        ]);
        assert_eq!(output(ptxas.arg(self.path(file))), "");
        assert!(!self.read(file).contains(".extern"));
    }

    /// The metadata of an AMD code object, in which every symbol must be defined.
    #[track_caller]
    fn read_object(&self, file: &str) -> String {
        assert_eq!(
            self.tool(&format!("llvm-nm-22 --undefined-only {file}")),
            ""
        );
        self.tool(&format!("llvm-readelf-22 --notes {file}"))
    }

    /// The only driver is the emulator's, with pocl as its compiler. It keeps what it is given.
    fn on_gpu() -> Shell {
        let mut shell = Shell::new();
        shell.write(
            "vendors/emulator.icd",
            drivers::emulator().to_str().unwrap(),
        );
        shell.drivers = shell.path("vendors").into();
        shell.set("COMPILER", &library_of(drivers::system_pocl()));
        shell.set("KEEP", ".");
        shell
    }

    /// Another maker's GPU, which lists these versions. Intel's CPU runtime does its work.
    fn on_spirv_gpu(versions: &str) -> Shell {
        let mut shell = Shell::on_gpu();
        shell.set("COMPILER", &library_of(drivers::intel()));
        shell.set("PLATFORM", "Other").set("IL", versions);
        shell
    }

    /// emulator/src/driver/settings.rs lists the settings.
    fn set(&mut self, setting: &str, value: &str) -> &mut Shell {
        let name = format!("KILN_EMULATOR_{setting}");
        self.variables.retain(|variable| variable.0 != name);
        self.variables.push((name.leak(), value.to_owned().leak()));
        self
    }

    fn with_pocl(self) -> Shell {
        fs::copy(drivers::system_pocl(), self.path("vendors/pocl.icd")).unwrap();
        self
    }
}

#[test]
fn opencl_c_3_gives_valid_code_for_every_target() {
    let shell = Shell::new();
    for file in ["atomics", "groups", "non-uniform", "spaces"] {
        let source = in_repository(&format!("tests/cases/checks/{file}.cl"));
        let compile = |flags| {
            shell.succeeds(&format!(
                "compile {} -cl-std=CL3.0 {flags}",
                source.display()
            ))
        };
        for flags in [
            "-o out.spv",
            "-o out.spv -cl-opt-disable",
            "-o out.spv --address-bits 32",
        ] {
            compile(flags);
            shell.tool("spirv-val out.spv");
        }
        compile("--emit ptx --arch sm_60 -o out.ptx");
        shell.assemble("out.ptx", "sm_60");
        compile("--emit amdgcn --arch gfx90a -o out.o");
        shell.read_object("out.o");
    }
}
