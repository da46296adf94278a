//! How faults get from the processes that run kernels to the command that started them: a file
//! whose first line is the [`Policy`], and to which each launch that has faults appends a line.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Once};

use crate::buffers::lock;
use crate::{Fault, FaultKind, Faults, Policy};

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Log(Arc<(PathBuf, Policy)>);

impl Log {
    /// A process in whose environment this names a log checks its launches.
    pub const VARIABLE: &str = "KILN_INTERNAL_CHECK_LOG";

    pub fn create(path: &Path, policy: &Policy) -> io::Result<()> {
        fs::write(path, serde_json::to_string(policy)? + "\n")
    }

    /// If the command is gone, everything is checked.
    pub fn at(path: &Path) -> Log {
        let first_line = File::open(path)
            .ok()
            .and_then(|file| BufReader::new(file).lines().next()?.ok());
        let policy = first_line.and_then(|line| serde_json::from_str(&line).ok());
        Log(Arc::new((path.into(), policy.unwrap_or_default())))
    }

    pub fn policy(&self) -> &Policy {
        &self.0.1
    }

    /// If the command is gone, the faults go to standard error.
    pub fn append(&self, faults: Faults) {
        static FIRST_LAUNCH: Once = Once::new();
        let (path, policy) = &*self.0;
        let mut faults = Vec::from(faults);
        faults.retain(|fault| !policy.suppresses(fault));
        if let Some(json) = &policy.json {
            // That the file is there tells its reader that launches are checked.
            FIRST_LAUNCH.call_once(|| append_lines(json, &[]));
            if !faults.is_empty() {
                append_lines(json, &faults);
            }
        }
        faults
            .iter()
            .filter(|_| policy.announces)
            .for_each(announce);
        let faults = Faults::from(faults);
        if !faults.is_empty() && try_append(path, &faults).is_err() {
            let _ = writeln!(io::stderr(), "{faults}");
        }
    }

    /// A last line that was cut short, as its process was killed, is left out.
    pub fn read(path: &Path) -> io::Result<Faults> {
        let mut faults = Faults::default();
        for line in fs::read(path)?
            .split_inclusive(|&byte| byte == b'\n')
            .skip(1)
        {
            if line.ends_with(b"\n") {
                faults.merge(serde_json::from_slice(line)?);
            }
        }
        Ok(faults)
    }
}

fn try_append(path: &Path, faults: &Faults) -> io::Result<()> {
    let line = serde_json::to_string(faults)? + "\n";
    File::options()
        .append(true)
        .open(path)?
        .write_all(line.as_bytes())
}

fn append_lines(path: &Path, faults: &[Fault]) {
    let lines = faults
        .iter()
        .filter_map(|fault| Some(serde_json::to_string(fault).ok()? + "\n"));
    let file = File::options().append(true).create(true).open(path);
    if let Err(error) =
        file.and_then(|mut file| file.write_all(String::from_iter(lines).as_bytes()))
    {
        let _ = writeln!(
            io::stderr(),
            "kiln: cannot write `{}`: {error}",
            path.display()
        );
    }
}

/// In the form that editors know, once for each line and kind.
fn announce(fault: &Fault) {
    static TOLD: Mutex<BTreeSet<(String, usize, FaultKind)>> = Mutex::new(BTreeSet::new());
    let Fault {
        file,
        line,
        kind,
        kernel,
        message,
        ..
    } = fault;
    if lock(&TOLD).insert((file.clone(), *line, *kind)) {
        let text = format!(
            "{file}:{line}: error: {} in kernel `{kernel}`: {message}\n",
            kind.title()
        );
        let _ = io::stderr().write_all(text.as_bytes());
    }
}
