//! What the accesses of a warp would cost a card.
//!
//! Threads run in turns here, so a *request* is pieced together: it is the nth time that each lane
//! of a warp comes to one instruction, between two barriers.

use std::collections::HashMap;

use super::{Counts, WARP_SIZE};
use crate::memory::Space;

/// Global memory moves in sectors of so many bytes.
const SECTOR: u64 = 32;

/// Shared memory has a bank for each lane, of words of so many bytes.
const WORD: u64 = 4;

/// What all requests of one instruction came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub requests: u64,
    /// Sectors of global memory, or passes over the banks of shared memory.
    pub transactions: u64,
}

#[derive(Default)]
pub struct Requests(HashMap<Site, [Vec<u64>; WARP_SIZE]>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    pub warp: usize,
    pub line: usize,
    pub is_shared: bool,
    pub size: usize,
}

impl Requests {
    pub fn note(&mut self, site: Site, lane: usize, address: u64) {
        self.0.entry(site).or_default()[lane].push(address);
    }

    pub fn is_counted(space: Space) -> bool {
        matches!(space, Space::Global | Space::Const | Space::Shared)
    }

    /// Call it when all threads have come to a barrier, or to their end.
    pub fn settle(&mut self, counts: &mut Counts) {
        for (site, lanes) in self.0.drain() {
            let requests = lanes.iter().map(Vec::len).max().unwrap_or(0);
            let cost = |nth: usize| {
                let addresses = lanes.each_ref().map(|lane| lane.get(nth).copied());
                match site.is_shared {
                    true => passes(&addresses, site.size as u64),
                    false => distinct(addresses.iter().flatten().map(|address| address / SECTOR))
                        .len() as u64,
                }
            };
            let all = if site.is_shared {
                &mut counts.banks
            } else {
                &mut counts.sectors
            };
            all.requests += requests as u64;
            all.transactions += (0..requests).map(cost).sum::<u64>();
        }
    }
}

fn distinct(numbers: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut all = Vec::from_iter(numbers);
    all.sort_unstable();
    all.dedup();
    all
}

/// A bank gives one word in each pass, to as many lanes as want it.
fn passes(addresses: &[Option<u64>], size: u64) -> u64 {
    let words = |&start: &u64| start / WORD..(start + size).div_ceil(WORD);
    let mut banks = [0; WARP_SIZE];
    for word in distinct(addresses.iter().flatten().flat_map(words)) {
        banks[word as usize % WARP_SIZE] += 1;
    }
    banks.into_iter().max().unwrap_or(0)
}
