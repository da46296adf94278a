//! What warps ask of memory and where they split, for each place in the source.

use std::collections::BTreeMap;

use kiln_dialects::cir::{self, AnyOp, If};
use kiln_ir::{AddressSpace, Module, Op, Span};
use kiln_optimizer::remark::{Remark, RemarkKind, Traffic};

use super::values::{Certainty, Lanes, Mask, WARP, lanes_of};

/// Global memory moves in sectors of so many bytes.
const SECTOR: u64 = 32;

/// Local memory has a bank for each lane, of words of so many bytes.
const WORD: u64 = 4;

/// The bytes that one instruction can move for each lane.
const WIDEST: u64 = 16;

#[derive(Default)]
pub struct Tally {
    /// The best known comes first for each place.
    accesses: BTreeMap<(Site, Certainty), Cost>,
    branches: BTreeMap<(Span, Certainty), Visits>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    span: Span,
    what: &'static str,
    is_local: bool,
    /// Its alignment makes several instructions of it.
    is_split: bool,
}

#[derive(Default)]
struct Cost {
    traffic: Traffic,
    accesses: u64,
    /// The transactions that would hold the same bytes, if those lay well.
    least: u64,
}

#[derive(Default)]
struct Visits {
    all: u64,
    split: u64,
}

impl Tally {
    pub fn branch(&mut self, m: &Module, branch: If, condition: &Lanes, mask: Mask) {
        let place = (m.span(branch.0), condition.certainty);
        let visits = self.branches.entry(place).or_default();
        visits.all += 1;
        visits.split += u64::from(!condition.is_uniform(mask));
    }

    /// Does nothing for an op that is no access.
    pub fn access(&mut self, m: &Module, op: Op, operands: &[&Lanes], mask: Mask) {
        let size = |value| cir::store_size(m, m.ty(value));
        let (what, size, align): (&[_], _, _) = match AnyOp::of(m, op) {
            AnyOp::Load(load) => (&["load"], size(load.result(m)), load.align(m)),
            AnyOp::Store(store) => (&["store"], size(store.value(m)), store.align(m)),
            AnyOp::CopyBytes(copy) => (&["store", "load"], copy.size(m), copy.align(m)),
            AnyOp::Atomic(_) | AnyOp::CompareExchange(_) => (&["atomic"], size(m.result(op)), 8),
            _ => return,
        };
        // The rest of a long copy is like its start.
        let size = size.min(8 * WIDEST);
        let piece = size.min(align).clamp(1, WIDEST);
        for ((what, addresses), &pointer) in what.iter().zip(operands).zip(m.operands(op)) {
            let site = Site {
                span: m.span(op),
                what,
                is_local: match m.ty(pointer).address_space() {
                    Some(AddressSpace::Global | AddressSpace::Constant) => false,
                    Some(AddressSpace::Local) => true,
                    _ => continue,
                },
                is_split: piece < size.min(WIDEST),
            };
            let starts = lanes_of(mask).map(|lane| addresses.integer(lane) as u64);
            let starts = distinct(starts);
            let cost = (self.accesses.entry((site, addresses.certainty))).or_default();
            let unit = match site.is_local {
                true => WORD * WARP as u64,
                false => SECTOR,
            };
            cost.accesses += 1;
            cost.least += (starts.len() as u64 * size).div_ceil(unit);
            for offset in (0..size).step_by(piece as usize) {
                let starts = Vec::from_iter(starts.iter().map(|start| start.wrapping_add(offset)));
                cost.traffic.requests += 1;
                cost.traffic.transactions += match site.is_local {
                    true => passes(&starts, piece),
                    false => sectors(&starts),
                };
            }
        }
    }

    pub fn remarks(self) -> impl Iterator<Item = Remark> {
        let (mut accesses, mut branches) =
            (Vec::from_iter(self.accesses), Vec::from_iter(self.branches));
        accesses.dedup_by_key(|((site, _), _)| *site);
        branches.dedup_by_key(|((span, _), _)| *span);
        let accesses = (accesses.into_iter()).map(|((site, certainty), cost)| match certainty {
            Certainty::Unknown => site.of_data(),
            _ => site.with(&cost),
        });
        let branches = (branches.into_iter())
            .filter_map(|((span, certainty), visits)| visits.remark(span, certainty));
        accesses.chain(branches)
    }
}

fn distinct(numbers: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut all = Vec::from_iter(numbers);
    all.sort_unstable();
    all.dedup();
    all
}

/// A piece is aligned, so it lies in one sector.
fn sectors(starts: &[u64]) -> u64 {
    distinct(starts.iter().map(|start| start / SECTOR)).len() as u64
}

fn passes(starts: &[u64], piece: u64) -> u64 {
    let words = |&start: &u64| (0..piece.div_ceil(WORD)).map(move |word| start / WORD + word);
    let words = distinct(starts.iter().flat_map(words));
    let in_bank = |bank| {
        words
            .iter()
            .filter(|&word| word % WARP as u64 == bank)
            .count()
    };
    (0..WARP as u64).map(in_bank).max().unwrap_or(0) as u64
}

impl Site {
    fn of_data(self) -> Remark {
        let kind = match self.what {
            "load" => RemarkKind::Gather,
            _ => RemarkKind::Scatter,
        };
        let what = self.what;
        Remark::new(
            self.span,
            kind,
            format!("{what} at addresses that depend on data"),
        )
    }

    fn with(self, cost: &Cost) -> Remark {
        let mean = |total: u64| (total as f64 * 10.0 / cost.accesses as f64).round() / 10.0;
        let (found, least) = (mean(cost.traffic.transactions), mean(cost.least));
        let (what, traffic) = (self.what, cost.traffic);
        let counted = |one: &str, several: &str| {
            format!("{found} {}", if found == 1.0 { one } else { several })
        };
        let (sectors, passes) = (counted("sector", "sectors"), counted("pass", "passes"));
        // A run that does not start on a sector's border takes one more.
        let (kind, message, advice) = match self.is_local {
            false if found <= least * 1.25 + 1.0 => {
                let message = format!("coalesced {what}: {sectors} for each warp");
                return Remark::new(self.span, RemarkKind::Coalesced(traffic), message);
            }
            true if found <= least * 1.25 => {
                let message = format!("local {what} with no bank conflict: {passes}");
                return Remark::new(self.span, RemarkKind::ConflictFree(traffic), message);
            }
            false => (
                RemarkKind::Uncoalesced(traffic),
                format!("uncoalesced {what}: {sectors} for each warp, where {least} would do"),
                "let neighbours along dimension 0 access neighbouring elements",
            ),
            true => (
                RemarkKind::Conflict(traffic),
                format!("local {what} with a bank conflict: {passes}, where {least} would do"),
                "pad the rows, so that a warp's words all differ modulo 32",
            ),
        };
        let mut remark = Remark::new(self.span, kind, message);
        remark.advise(match self.is_split {
            true => {
                "this is several accesses; a pointer to an aligned vector type would make it one"
            }
            false => advice,
        });
        remark
    }
}

impl Visits {
    fn remark(&self, span: Span, certainty: Certainty) -> Option<Remark> {
        let message = match certainty {
            _ if self.split == 0 => return None,
            Certainty::Unknown => "divergent, if the data differs within a warp".into(),
            _ => {
                let share = (100 * self.split).div_ceil(self.all);
                format!("divergent: a warp takes both ways in {share}% of its visits")
            }
        };
        Some(Remark::new(span, RemarkKind::Divergent, message))
    }
}
