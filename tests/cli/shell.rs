//! A folder to type commands in.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::drivers;

pub const SAXPY: &str = "\
kernel void saxpy(global float *y, global const float *x, float a) {
    int i = get_global_id(0);
    y[i] += a * x[i];
}
";

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// What the command printed. It must succeed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output = command.output();
    let output =
        output.unwrap_or_else(|error| panic!("{command:?}: {error}; `make test` installs it"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}\n{text}");
    text
}

pub struct Shell {
    folder: TempDir,
    pub drivers: OsString,
    pub variables: Vec<(&'static str, &'static str)>,
}

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Shell {
    /// The folder holds `saxpy.cl`, and the driver is the system's pocl.
    pub fn new() -> Shell {
        let shell = Shell {
            folder: TempDir::new().unwrap(),
            drivers: drivers::system_pocl().into(),
            variables: Vec::new(),
        };
        shell.write("saxpy.cl", SAXPY);
        shell
    }

    /// The emulator becomes `libcuda`.
    pub fn add_cuda_card(&mut self) {
        std::os::unix::fs::symlink(drivers::cuda(), self.path("lib")).unwrap();
        self.variables.push(("KILN_CUDA", "1"));
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
    }

    pub fn write_npy<T: npyz::AutoSerialize>(&self, file: &str, numbers: Vec<T>) {
        npyz::to_file_1d(self.path(file), numbers).unwrap();
    }

    /// The shape and the numbers.
    pub fn read_npy<T: npyz::Deserialize>(&self, file: &str) -> (Vec<u64>, Vec<T>) {
        let file = npyz::NpyFile::new(fs::File::open(self.path(file)).unwrap()).unwrap();
        (file.shape().to_vec(), file.into_vec().unwrap())
    }

    /// The width, the height, the colour type and the samples.
    pub fn read_png(&self, file: &str) -> (u32, u32, png::ColorType, Vec<u8>) {
        let file = BufReader::new(fs::File::open(self.path(file)).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut samples = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut samples).unwrap();
        (frame.width, frame.height, frame.color_type, samples)
    }

    /// Copies a folder of the repository to the same place here.
    pub fn copy(&self, folder: &str) {
        let original = in_repository(folder);
        fs::create_dir_all(self.path(folder)).unwrap();
        for entry in original.read_dir().unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), self.path(folder).join(entry.file_name())).unwrap();
        }
    }

    /// A program that starts in this folder. A file in `lib` hides the system's library.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.folder)
            .env("OCL_ICD_VENDORS", &self.drivers)
            .env("POCL_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"))
            .env("KILN_CACHE", "0")
            // Launches as short as a test's would never leave the baseline tier.
            .env("KILN_TIER", "optimised")
            .envs(self.variables.iter().copied())
            .env("LD_LIBRARY_PATH", self.path("lib"));
        command
    }

    /// Runs another program in the folder.
    #[track_caller]
    pub fn tool(&self, line: &str) -> String {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        output(command.args(words).current_dir(self.path("")))
    }

    /// Runs `kiln` with the words of `line`.
    pub fn kiln(&self, line: &str) -> Outcome {
        let mut kiln = self.command(env!("CARGO_BIN_EXE_kiln"));
        let output = kiln.args(line.split_whitespace()).output().unwrap();
        Outcome {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn succeeds(&self, line: &str) -> Outcome {
        let outcome = self.kiln(line);
        assert_eq!(outcome.status, Some(0), "kiln {line}\n{}", outcome.stderr);
        outcome
    }

    /// Checks for status 1 and for this whole message.
    #[track_caller]
    pub fn fails(&self, line: &str, message: &str) {
        let outcome = self.kiln(line);
        assert_eq!(outcome.stderr, format!("{message}\n"), "kiln {line}");
        assert_eq!(outcome.status, Some(1), "kiln {line}");
    }
}

impl Outcome {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
