//! The file that `KILN_EMULATOR_COUNTS` names gets a line for each launch, with what it did.

use std::env::var_os;
use std::fs::OpenOptions;
use std::io::{self, Write};

use crate::Counts;

const VARIABLE: &str = "KILN_EMULATOR_COUNTS";

pub fn blank() -> Counts {
    Counts {
        has_requests: var_os(VARIABLE).is_some(),
        ..Counts::default()
    }
}

pub fn add(kernel: &str, counts: &Counts) -> io::Result<()> {
    let Some(path) = var_os(VARIABLE) else {
        return Ok(());
    };
    let figures = [
        ("instructions", counts.instructions),
        ("global", counts.global),
        ("shared", counts.shared),
        ("local", counts.local),
        ("global_requests", counts.sectors.requests),
        ("sectors", counts.sectors.transactions),
        ("shared_requests", counts.banks.requests),
        ("passes", counts.banks.transactions),
    ];
    let figures = figures.map(|(name, count)| format!(" {name}={count}"));
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    file.write_all(format!("{kernel}{}\n", figures.concat()).as_bytes())
}
