//! What a logbook holds, summed over its processes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::Ordering;

use crate::logbook::{Kind, Logbook};
use crate::timeline::Activity;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub name: &'static str,
    pub text: &'static str,
}

pub struct LineSamples {
    pub kernel: &'static str,
    /// With the line's number there. `None` for code that has no line, such as the loop over groups.
    pub place: Option<(Source, usize)>,
    pub samples: u64,
}

pub struct Interval {
    pub activity: Activity,
    pub name: &'static str,
    pub process: u32,
    pub thread: u32,
    /// In nanoseconds.
    pub start: u64,
    pub end: u64,
}

pub struct Profile {
    /// The most samples first. Each has some.
    pub lines: Vec<LineSamples>,
    pub intervals: Vec<Interval>,
    /// How many later ones found no room.
    pub intervals_left_out: u64,
}

impl Profile {
    pub fn read(logbook: &Logbook) -> io::Result<Profile> {
        let pages = logbook.pages()?;
        let (mut sources, mut sums, mut intervals) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for (kind, entry, [head, text]) in pages.entries() {
            let [first, second] = entry
                .numbers
                .each_ref()
                .map(|number| number.load(Ordering::Relaxed));
            match kind {
                Kind::Source => _ = sources.insert(first, Source { name: head, text }),
                Kind::Line if first == 0 => {}
                Kind::Line => *sums.entry((text, second, head.parse().ok())).or_default() += first,
                Kind::Interval => {
                    let activity = Activity::ALL
                        .into_iter()
                        .find(|activity| activity.name() == head);
                    intervals.extend(activity.map(|activity| Interval {
                        activity,
                        name: text,
                        process: entry.process,
                        thread: entry.thread,
                        start: first,
                        end: second,
                    }));
                }
            }
        }
        let lines = sums
            .into_iter()
            .map(|((kernel, source, number), samples)| LineSamples {
                kernel,
                place: sources.get(&source).copied().zip(number),
                samples,
            });
        let mut lines = Vec::from_iter(lines);
        lines.sort_by_key(|line| Reverse(line.samples));
        intervals.sort_by_key(|interval| interval.start);
        let all = pages.header().intervals.load(Ordering::Relaxed);
        Ok(Profile {
            lines,
            intervals_left_out: all.saturating_sub(intervals.len() as u64),
            intervals,
        })
    }
}
