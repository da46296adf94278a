//! The line of each instruction of one loaded object.
//!
//! It lies in pages that cannot be written, as a kernel that crashes has often overwritten the heap.
#![allow(unsafe_code)]

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{io, ptr, slice};

use kiln_ir::{Line, SourceFile};
use kiln_os::{Mapping, Protection, Sealed};

use crate::logbook::{self, Kind, is_profiling};
use crate::perf;
use crate::timeline::{Activity, Timed};

/// A report shows no more of a line.
const LONGEST_LINE: usize = 160;

/// An address, from which on the row holds; the start and end of its text; the address of its count
/// of samples, or zero.
type Row = [usize; 4];

pub struct CodeMap {
    view: View,
    _pages: Sealed,
}

/// It is valid while its [`CodeMap`] lives. The first row is for what has no line, and its text is
/// the kernel's name. The last marks the end of the code.
#[derive(Clone, Copy)]
pub(crate) struct View {
    start: usize,
    rows: usize,
}

impl CodeMap {
    /// `lines` has offsets into `code`, in order. perf is told too, if it is running.
    pub fn new<'a>(
        kernel: &str,
        code: Range<usize>,
        lines: impl Iterator<Item = (u32, Option<Line<'a>>)>,
    ) -> io::Result<CodeMap> {
        let mut lines =
            Vec::from_iter(lines.map(|(offset, line)| (code.start + offset as usize, line)));
        let identity = |line: &Option<Line>| line.map(|line| (line.file.start, line.index));
        lines.dedup_by_key(|(_, line)| identity(line));
        perf::add(kernel, &lines, code.end);

        let (mut text, mut known, mut hashes) = (kernel.to_owned(), HashMap::new(), HashMap::new());
        let unknown = counter(kernel, 0, 0);
        let mut rows: Vec<Row> = vec![[code.start, 0, kernel.len(), unknown]];
        for (address, line) in lines.into_iter().chain([(code.end, None)]) {
            let [start, end, count] = *known.entry(identity(&line)).or_insert_with(|| {
                let Some(line) = line else {
                    return [0, 0, unknown];
                };
                let (start, hash) = (
                    text.len(),
                    *hashes
                        .entry(line.file.start)
                        .or_insert_with(|| announce(line.file)),
                );
                text += &excerpt(&line);
                [start, text.len(), counter(kernel, hash, line.index)]
            });
            rows.push([address, start, end, count]);
        }
        let words = rows
            .as_flattened()
            .iter()
            .flat_map(|word| word.to_ne_bytes());
        let image = Vec::from_iter(words.chain(text.bytes()));
        let pages = Mapping::new(image.len())?;
        let view = View {
            start: pages.start().expose_provenance(),
            rows: rows.len(),
        };
        Ok(CodeMap {
            view,
            _pages: pages.seal(&image, &[(Protection::Read, 0..image.len())])?,
        })
    }

    pub(crate) fn view(&self) -> View {
        self.view
    }

    /// Whether the code must stay mapped for good, as perf cannot tell two at one address apart.
    pub fn must_stay(&self) -> bool {
        perf::is_wanted()
    }

    /// `None` unless a profile is being made.
    #[inline]
    pub fn time_launch(&self) -> Option<Timed<&str>> {
        is_profiling().then(|| Timed::start(Activity::Launch, self.view.kernel()))
    }
}

/// As a compiler's message shows a line.
fn excerpt(line: &Line) -> String {
    let (name, number) = (line.name, line.number);
    let text = line.text.trim_start();
    let text = text[..text.floor_char_boundary(LONGEST_LINE)].replace(char::is_control, " ");
    let margin = number.to_string().len();
    format!("\n{:margin$}--> {name}:{number}\n{number} | {text}", "")
}

/// Puts the file in the profile, and gives the hash that names it there.
fn announce(file: &SourceFile) -> u64 {
    static ANNOUNCED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
    let Some(pages) = logbook::opened().filter(|_| is_profiling()) else {
        return 0;
    };
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((&file.name, &file.text));
    if ANNOUNCED
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(hash)
    {
        pages.append(Kind::Source, [hash, 0], [&file.name, &file.text]);
    }
    hash
}

fn counter(kernel: &str, source: u64, line: usize) -> usize {
    let pages = logbook::opened().filter(|_| is_profiling());
    let entry =
        pages.and_then(|pages| pages.append(Kind::Line, [0, source], [&line.to_string(), kernel]));
    entry.map_or(0, |entry| {
        ptr::from_ref(&entry.numbers[0]).expose_provenance()
    })
}

impl View {
    fn rows(&self) -> &[Row] {
        // SAFETY: the pages start with that many rows.
        unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(self.start), self.rows) }
    }

    fn text(&self, &[_, start, end, _]: &Row) -> &str {
        let text = ptr::with_exposed_provenance(self.start + size_of_val(self.rows()) + start);
        // SAFETY: the text follows the rows, each of which has a whole string of it.
        unsafe { str::from_utf8_unchecked(slice::from_raw_parts(text, end - start)) }
    }

    pub fn kernel(&self) -> &str {
        self.text(&self.rows()[0])
    }

    /// `None` outside the code.
    fn row(&self, address: usize) -> Option<&Row> {
        let after = self.rows().partition_point(|row| row[0] <= address);
        (after < self.rows).then(|| self.rows()[..after].last())?
    }

    pub fn holds(&self, address: usize) -> bool {
        self.row(address).is_some()
    }

    /// Empty if the instruction has no line. Otherwise it starts with a newline.
    pub fn excerpt(&self, address: usize) -> &str {
        let row = self.row(address).filter(|row| row[1] > 0);
        row.map_or("", |row| self.text(row))
    }

    pub fn count_sample(&self, address: usize) {
        let counter = ptr::with_exposed_provenance::<AtomicU64>(
            self.row(address).unwrap_or(&self.rows()[0])[3],
        );
        // SAFETY: it is null, or in the logbook.
        unsafe { counter.as_ref() }.map(|samples| samples.fetch_add(1, Ordering::Relaxed));
    }
}
