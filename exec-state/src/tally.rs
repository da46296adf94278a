//! How often each kernel ran under `kiln exec`, and for how long.
//!
//! All processes append records to one file, and count in a shared mapping of it. So nothing is
//! left to do at exit, and a process that crashes or calls `_exit` is counted too.
//!
//! A record is a [`Counter`], the length of a label, and the label, padded with spaces to whole words.
//! A label is a route and a kernel's name, or [`BYPASS`] and a reason. The first of each process is
//! blank.
#![allow(unsafe_code)]

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::Mutex;
use std::time::Duration;

use kiln_abi::host::Tier;
use kiln_executor::{Counter, lock};
use kiln_runtime::Route;

const WORD: usize = 8;
const BYPASS: &str = "bypass";
/// Room for about a million records. It takes only addresses until the file grows into it.
const MAPPED_BYTES: usize = 64 << 20;

/// One process's way into the file.
pub struct Tally {
    /// No descriptor is kept, as the program may close or reuse any.
    path: PathBuf,
    mapping: usize,
    counters: Mutex<HashMap<String, &'static Counter>>,
}

/// One kernel on one route, summed over all processes.
pub struct Row {
    pub kernel: String,
    pub route: String,
    pub launches: u64,
    pub finished: u64,
    pub time: Duration,
    /// Those of host code that ran.
    pub tiers: Vec<Tier>,
}

/// What all processes have done.
pub struct Totals {
    /// The longest time first.
    pub rows: Vec<Row>,
    /// Why there may be kernels that have no row.
    pub bypasses: Vec<String>,
}

impl Tally {
    pub fn open(path: &Path) -> io::Result<Tally> {
        let file = File::options().read(true).write(true).open(path)?;
        let mapping = kiln_os::map_shared(&file, MAPPED_BYTES)?;
        let tally = Tally {
            path: path.into(),
            mapping: mapping.expose_provenance(),
            counters: Mutex::default(),
        };
        tally.append("").map(|_| tally)
    }

    pub fn counter(&self, kernel: &str, route: Route) -> io::Result<&'static Counter> {
        self.record(format!("{route} {kernel}"))
    }

    /// Notes that some kernels are not run by Kiln, or not at all.
    pub fn add_bypass(&self, reason: &str) -> io::Result<()> {
        self.record(format!("{BYPASS} {reason}")).map(drop)
    }

    fn record(&self, label: String) -> io::Result<&'static Counter> {
        match lock(&self.counters).entry(label) {
            Entry::Occupied(known) => Ok(known.get()),
            Entry::Vacant(new) => self.append(new.key()).map(|counter| *new.insert(counter)),
        }
    }

    fn append(&self, label: &str) -> io::Result<&'static Counter> {
        let length = label.len().next_multiple_of(WORD);
        let words = [0, 0, 0, 0, length as u64].map(u64::to_ne_bytes);
        let mut record = [words.as_flattened(), label.as_bytes()].concat();
        record.resize(size_of_val(&words) + length, b' ');
        let mut file = File::options().append(true).open(&self.path)?;
        file.write_all(&record)?;
        let end = file.stream_position()? as usize;
        if end > MAPPED_BYTES || !end.is_multiple_of(WORD) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        // SAFETY: the record is in the file and the mapping, is aligned, and only atomics touch it.
        Ok(unsafe { &*ptr::with_exposed_provenance(self.mapping + end - record.len()) })
    }

    /// `None` if no process has opened the tally.
    pub fn read(path: &Path) -> io::Result<Option<Totals>> {
        let bytes = fs::read(path)?;
        let mut sums: BTreeMap<(&str, &str), [u64; 4]> = BTreeMap::new();
        let mut rest = &bytes[..];
        while let Some((counts, label, after)) = split_record(rest) {
            if let Some(key) = label.trim_end().split_once(' ') {
                let sum = sums.entry(key).or_default();
                let add = |index: usize| sum[index].saturating_add(counts[index]);
                *sum = [add(0), add(1), add(2), sum[3] | counts[3]];
            }
            rest = after;
        }
        let bypasses = sums.keys().filter(|(kind, _)| *kind == BYPASS);
        let bypasses = bypasses.map(|&(_, reason)| reason.into()).collect();
        let rows = sums.into_iter().filter(|(_, [launches, ..])| *launches > 0);
        let rows = rows.map(
            |((route, kernel), [launches, nanoseconds, finished, tiers])| Row {
                kernel: kernel.into(),
                route: route.into(),
                launches,
                finished,
                time: Duration::from_nanos(nanoseconds),
                tiers: Counter::tiers_in(tiers),
            },
        );
        let mut rows: Vec<Row> = rows.collect();
        rows.sort_by(|a, b| (b.time, &a.kernel).cmp(&(a.time, &b.kernel)));
        Ok((!bytes.is_empty()).then_some(Totals { rows, bypasses }))
    }
}

/// The counts and the label of the first record, and what follows it.
fn split_record(bytes: &[u8]) -> Option<([u64; 4], &str, &[u8])> {
    let (words, rest) = bytes.split_at_checked(5 * WORD)?;
    let [counts @ .., length]: [u64; 5] = bytemuck::pod_read_unaligned(words);
    let (label, rest) = rest.split_at_checked(length as usize)?;
    Some((counts, str::from_utf8(label).ok()?, rest))
}
