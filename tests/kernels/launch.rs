//! Runs one launch through `kiln run`, with its buffers in `.npy` files, and checks what it wrote.

use std::fmt::{Debug, Display};
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Failed;
use tempfile::TempDir;

use crate::device::Device;
use crate::grid::{Axis, Grid};
use crate::{Outcome, tool};

/// This many scalars follow the data of each buffer, to catch a store past its end.
const MARGIN: usize = 64;

pub trait Scalar: Copy + Debug + npyz::AutoSerialize + npyz::Deserialize {
    /// Stands wherever the kernel has not written.
    const UNWRITTEN: Self;

    /// The tolerance is absolute for integers and small numbers, and relative for the rest.
    fn is_near(self, expected: Self, tolerance: f64) -> bool;
}

macro_rules! integer_scalars {
    ($($integer:ty)*) => {$(
        impl Scalar for $integer {
            const UNWRITTEN: Self = 0x5a;

            fn is_near(self, expected: Self, tolerance: f64) -> bool {
                self.abs_diff(expected) as f64 <= tolerance
            }
        }
    )*};
}
integer_scalars!(i8 u8 i16 u16 i32 u32 i64 u64);

impl Scalar for f32 {
    const UNWRITTEN: Self = -12345.0;

    fn is_near(self, expected: Self, tolerance: f64) -> bool {
        f64::from((self - expected).abs() / expected.abs().max(1.0)) <= tolerance
    }
}

impl Scalar for f64 {
    const UNWRITTEN: Self = -12345.0;

    fn is_near(self, expected: Self, tolerance: f64) -> bool {
        (self - expected).abs() / expected.abs().max(1.0) <= tolerance
    }
}

pub struct Launch {
    command: Command,
    folder: TempDir,
}

pub struct Results {
    folder: TempDir,
    tolerance: f64,
}

fn file_before(folder: &TempDir, buffer: &str) -> PathBuf {
    folder.path().join(format!("{buffer}.before.npy"))
}

fn file_after(folder: &TempDir, buffer: &str) -> PathBuf {
    folder.path().join(format!("{buffer}.after.npy"))
}

fn read<T: Scalar>(file: &Path) -> Result<Vec<T>, Failed> {
    Ok(npyz::NpyFile::new(BufReader::new(File::open(file)?))?.into_vec()?)
}

impl Launch {
    pub fn new(source: &Path, device: Device) -> Self {
        let folder = TempDir::new().expect("a temporary folder can be made");
        Self {
            command: device.kiln("run", source),
            folder,
        }
    }

    pub fn flag(mut self, flag: &str, value: impl Display) -> Self {
        self.command.arg(flag).arg(value.to_string());
        self
    }

    pub fn option(mut self, option: &str) -> Self {
        self.command.arg(option);
        self
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn over(self, grid: &Grid) -> Self {
        let sizes = |size: fn(&Axis) -> usize| {
            let numbers: Vec<_> = grid
                .axes
                .iter()
                .map(|axis| size(axis).to_string())
                .collect();
            numbers.join(",")
        };
        let launch = self
            .flag("--global", sizes(|axis| axis.global))
            .flag("--offset", sizes(|axis| axis.offset));
        if grid.gives_local_size {
            launch.flag("--local", sizes(|axis| axis.local))
        } else {
            launch
        }
    }

    pub fn define(self, name: &str, value: usize) -> Self {
        self.flag("-D", format_args!("{name}={value}"))
    }

    pub fn arg(self, name: &str, value: impl Display) -> Self {
        self.flag("--arg", format_args!("{name}={value}"))
    }

    pub fn local(self, name: &str, bytes: usize) -> Self {
        self.arg(name, format_args!("local:{bytes}"))
    }

    pub fn buffer<T: Scalar>(self, name: &str, data: &[T]) -> Self {
        let (before, after) = (
            file_before(&self.folder, name),
            file_after(&self.folder, name),
        );
        npyz::to_file_1d(&before, [data, &[T::UNWRITTEN; MARGIN]].concat())
            .expect("the temporary folder can be written");
        self.arg(name, before.display())
            .flag("--out", format_args!("{name}={}", after.display()))
    }

    /// A buffer of `length` scalars that the kernel only writes.
    pub fn output<T: Scalar>(self, name: &str, length: usize) -> Self {
        self.buffer(name, &vec![T::UNWRITTEN; length])
    }

    pub fn run(mut self) -> Result<Results, Failed> {
        tool::run(&mut self.command)?;
        Ok(Results {
            folder: self.folder,
            tolerance: 0.0,
        })
    }
}

impl Results {
    /// Results must be exact unless this loosens them.
    pub fn within(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// A buffer as the kernel left it, for checks that `expect` cannot make.
    pub fn values<T: Scalar>(&self, name: &str) -> Result<Vec<T>, Failed> {
        read(&file_after(&self.folder, name))
    }

    /// Checks that a buffer got these values at these indices, and is otherwise as it was.
    pub fn expect<T: Scalar>(
        &self,
        name: &str,
        writes: impl IntoIterator<Item = (usize, T)>,
    ) -> Outcome {
        let mut expected: Vec<T> = read(&file_before(&self.folder, name))?;
        let actual: Vec<T> = read(&file_after(&self.folder, name))?;
        assert_eq!(actual.len(), expected.len(), "the length of `{name}`");

        let mut tolerances = vec![0.0; expected.len()];
        for (index, value) in writes {
            expected[index] = value;
            tolerances[index] = self.tolerance;
        }
        let wrong: Vec<_> = (0..expected.len())
            .filter(|&i| !actual[i].is_near(expected[i], tolerances[i]))
            .map(|i| format!("{name}[{i}] is {:?}, not {:?}", actual[i], expected[i]))
            .collect();
        if wrong.is_empty() {
            return Ok(());
        }
        let first = wrong[..wrong.len().min(8)].join("\n");
        Err(format!(
            "{} of {} numbers are wrong:\n{first}",
            wrong.len(),
            expected.len()
        )
        .into())
    }

    /// Like `expect`, for a buffer whose elements have several components.
    pub fn expect_vectors<T: Scalar, const N: usize>(
        &self,
        name: &str,
        writes: impl IntoIterator<Item = (usize, [T; N])>,
    ) -> Outcome {
        self.expect(
            name,
            writes
                .into_iter()
                .flat_map(|(index, vector)| (index * N..).zip(vector)),
        )
    }
}
