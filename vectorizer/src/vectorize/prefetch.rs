//! Fetches ahead at the accesses that lead their [streams](crate::streams).

use kiln_dialects::cir::{BinaryKind, Build, CastKind, Offset, Prefetch};
use kiln_ir::{Op, Type, Value};

use super::{AccessPattern, BLOCK_SIZE, Vectorizer};
use crate::structure::accessed;

/// How many cache lines ahead a lane fetches in a row of its own.
const LINES_AHEAD: i64 = 4;

/// For which lanes an access fetches ahead each time that it runs.
#[derive(Clone, Copy)]
pub enum Lead {
    AllLanes,
    /// Each lane takes one block of its row at a time.
    LanesInTurn,
}

impl Vectorizer<'_> {
    pub(super) fn fetch_ahead(&mut self, access: Op, lead: Lead) {
        let (address, ty) = accessed(&self.b, access).expect("only accesses lead");
        let line_size = i64::from(self.lane_block.isa.cpu().cache_line_bytes);
        if AccessPattern::of(self.shapes.get(address), ty, false) == AccessPattern::PerLane {
            let addresses = match lead {
                Lead::LanesInTurn => self.lanes_in_turn(address, line_size as u64 / BLOCK_SIZE),
                Lead::AllLanes => Vec::from_iter(
                    (0..self.lane_block.width).map(|lane| self.in_lane(address, lane)),
                ),
            };
            for address in addresses {
                let line = self.b.offset_bytes(address, LINES_AHEAD * line_size);
                Prefetch::build(&mut self.b, line);
            }
            return;
        }
        let size =
            self.shapes.get(address).stride().unwrap_or(0) * i64::from(self.lane_block.width);
        let (address, start) = (self.first(address), size.max(2 * line_size));
        for offset in (start..start + size).step_by(line_size as usize) {
            let line = self.b.offset_bytes(address, offset);
            Prefetch::build(&mut self.b, line);
        }
    }

    /// A line lasts for `turns` rounds, so each round gives the addresses of another part of the lanes.
    /// It takes their rows to be evenly spaced, and if they are not it only fetches in vain.
    fn lanes_in_turn(&mut self, address: Value, turns: u64) -> Vec<Value> {
        let each = self.lane_block.width.div_ceil(turns as u32);
        let [first, next] = [0, each].map(|lane| {
            let address = self.in_lane(address, lane);
            self.b
                .convert(CastKind::PointerToIndex, address, Type::INDEX)
        });
        let b = &mut self.b;
        let block = b.binary_int(BinaryKind::LShr, first, BLOCK_SIZE.ilog2().into());
        let turn = b.binary_int(BinaryKind::And, block, turns as i64 - 1);
        let gap = b.binary(BinaryKind::Sub, next, first);
        let distance = b.binary(BinaryKind::Mul, gap, turn);
        let of_lane = |lane| {
            let address = self.in_lane(address, lane);
            Offset::build(&mut self.b, address, distance, 1)
        };
        (0..each).map(of_lane).collect()
    }
}
