//! All that can be checked of GPUs without one: other tools judge the code, and a mock driver or the
//! emulator stands in for the device.

mod builtins;
mod choice;
mod code;
mod emulated;
mod late_inputs;
mod metadata;
mod spirv;

use std::fs;
use std::process::Command;

use crate::drivers;
use crate::shell::{Shell, in_repository, output};

/// A launch of the shell's `saxpy.cl` or of what is made from it, without the file.
const SAXPY_FLAGS: &str = "--global 4 --arg y=zeros:4 --arg x=range:4 --arg a=2";

const NVIDIA: &str = "-DPLATFORM=\"NVIDIA CUDA\"";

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

    /// A shell whose only drivers are those that are added to it.
    fn without_drivers() -> Shell {
        let mut shell = Shell::new();
        fs::create_dir(shell.path("vendors")).unwrap();
        shell.drivers = shell.path("vendors").into();
        shell
    }

    fn with_pocl(self) -> Shell {
        fs::copy(drivers::system_pocl(), self.path("vendors/pocl.icd")).unwrap();
        self
    }

    /// mock_driver.c lists the macros.
    fn with_mock(self, name: &str, macros: &[&str]) -> Shell {
        let library = self.path(&format!("{name}.so"));
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC"])
            .args(macros)
            .arg("-o")
            .arg(&library);
        output(cc.arg(in_repository("tests/cli/gpu/mock_driver.c")));
        self.write(&format!("vendors/{name}.icd"), library.to_str().unwrap());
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
