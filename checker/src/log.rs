//! How faults get from the processes that run kernels to the command that started them: each
//! launch that has any appends a line of JSON to a file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use crate::Faults;

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Log(Arc<Path>);

impl Log {
    /// A process in whose environment this names a log checks all its launches.
    pub const VARIABLE: &str = "KILN_INTERNAL_CHECK_LOG";

    /// The file must exist.
    pub fn at(path: &Path) -> Log {
        Log(path.into())
    }

    /// If the command is gone, the faults go to standard error.
    pub fn append(&self, faults: &Faults) {
        if !faults.is_empty() && self.try_append(faults).is_err() {
            let _ = writeln!(io::stderr(), "{faults}");
        }
    }

    fn try_append(&self, faults: &Faults) -> io::Result<()> {
        let mut line = serde_json::to_vec(faults)?;
        line.push(b'\n');
        File::options().append(true).open(&self.0)?.write_all(&line)
    }

    /// A last line that was cut short, as its process was killed, is left out.
    pub fn read(path: &Path) -> io::Result<Faults> {
        let mut faults = Faults::default();
        for line in fs::read(path)?.split_inclusive(|&byte| byte == b'\n') {
            if line.ends_with(b"\n") {
                faults.merge(serde_json::from_slice(line)?);
            }
        }
        Ok(faults)
    }
}
