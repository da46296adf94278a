//! Accesses in which each lane has whole blocks of 16 bytes, as with `float4`. Each block is moved
//! by one instruction, and rounds of the shuffles that x86 has for each half or quarter of a
//! register turn blocks into components and back.

use kiln_dialects::cir::{Build, Load, Store};
use kiln_ir::{Type, Value};

use super::Vectorizer;
use super::access::Site;

pub const BLOCK_SIZE: u64 = 16;

/// Whether a value of `ty` in each of `width` lanes can be moved in this way.
pub fn has_blocks(ty: Type, width: u32) -> bool {
    let element_size = ty.element().store_size(64);
    let size = element_size * u64::from(ty.lanes());
    size.is_multiple_of(BLOCK_SIZE)
        && !ty.is_pointer()
        && element_size * u64::from(width) >= BLOCK_SIZE
}

fn block_type(ty: Type) -> Type {
    ty.vector((BLOCK_SIZE / ty.element().store_size(64)) as u32)
}

impl Vectorizer<'_> {
    /// `addresses` are those of the lanes. Gives a vector for each component.
    pub(super) fn load_blocks(&mut self, site: Site, addresses: &[Value]) -> Vec<Value> {
        let (ty, align) = (block_type(site.ty), site.align.min(BLOCK_SIZE));
        let side = ty.lanes() as usize;
        let mut parts = Vec::new();
        for block in 0..site.ty.lanes() / ty.lanes() {
            let load = |&address| {
                let address = (self.b).offset_bytes(address, i64::from(block) * BLOCK_SIZE as i64);
                Load::build(&mut self.b, address, None, align, site.volatile, ty)
            };
            let blocks = Vec::from_iter(addresses.iter().map(load));
            let row = |row| {
                self.concatenate(&Vec::from_iter(blocks[row..].iter().step_by(side).copied()))
            };
            let rows = (0..side).map(row).collect();
            let square = self.transpose(rows);
            parts.extend(&square);
            self.blocks.insert(square, blocks);
        }
        parts
    }

    pub(super) fn store_blocks(&mut self, site: Site, addresses: &[Value], parts: &[Value]) {
        let (side, align) = (
            block_type(site.ty).lanes() as usize,
            site.align.min(BLOCK_SIZE),
        );
        let squares = Vec::from_iter(parts.chunks(side).map(|square| self.blocks_of(square)));
        for (lane, &address) in addresses.iter().enumerate() {
            for (block, blocks) in (0..).zip(&squares) {
                let address = self.b.offset_bytes(address, block * BLOCK_SIZE as i64);
                Store::build(
                    &mut self.b,
                    address,
                    blocks[lane],
                    None,
                    align,
                    site.volatile,
                );
            }
        }
    }

    /// The block of each lane. What is only copied needs no shuffle.
    fn blocks_of(&mut self, square: &[Value]) -> Vec<Value> {
        if let Some(blocks) = self.blocks.get(square) {
            return blocks.clone();
        }
        let (side, width) = (square.len(), self.lane_block.width as usize);
        if self.comes_from_slabs(square) {
            let (slab, side) = (self.slab(square), side as i64);
            let of_lane = |lane: usize| {
                let start = lane as i64 * side;
                self.pick(slab, slab, start..start + side)
            };
            return (0..width).map(of_lane).collect();
        }
        let rows = self.transpose(square.to_vec());
        let of_lane = |lane: usize| {
            let (row, start) = (rows[lane % side], (lane - lane % side) as i64);
            self.pick(row, row, start..start + side as i64)
        };
        (0..width).map(of_lane).collect()
    }

    /// Transposes each square that a block of every row makes.
    fn transpose(&mut self, rows: Vec<Value>) -> Vec<Value> {
        let side = rows.len() as i64;
        self.zip(rows, side)
    }

    /// Interleaves the elements of `rows`, within each stretch of `side` lanes.
    pub(super) fn zip(&mut self, mut rows: Vec<Value>, side: i64) -> Vec<Value> {
        let width = i64::from(self.lane_block.width);
        let zip_half = |half: i64| {
            let source = move |at: i64| at - at % side + half * side / 2 + at % side / 2;
            (0..width).map(move |at| source(at) + at % 2 * width)
        };
        for _ in 0..rows.len().ilog2() {
            let (upper, lower) = rows.split_at(rows.len() / 2);
            let pairs = upper.iter().zip(lower);
            rows = pairs
                .flat_map(|(&a, &b)| [0, 1].map(|half| self.pick(a, b, zip_half(half))))
                .collect();
        }
        rows
    }
}
