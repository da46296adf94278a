//! Makes a loop fill its tiles every few rounds, and read from them.

use kiln_dialects::cir::{
    AddressOf, Barrier, BinaryKind, Build, Global, If, Offset, Predicate, Query, WorkItem, Yield,
};
use kiln_ir::{AddressSpace, Builder, InsertPoint, Type, Value, ValueMap};
use kiln_optimizer::induction::Counted;

use super::plan::{StagedLoop, Tile};

/// `CLK_LOCAL_MEM_FENCE`
const LOCAL_FENCE: i64 = 1;

pub fn barrier(b: &mut Builder) {
    let flags = b.int(LOCAL_FENCE, Type::I32);
    Barrier::build(b, flags);
}

/// The address of a new variable in local memory.
pub fn local_variable(b: &mut Builder, size: u64, align: u64) -> Value {
    let mut names = (0..).map(|number| format!("kiln.tile.{number}"));
    let name = names.find(|name| b.lookup(name).is_none());
    let (name, ty) = (
        b.symbol(&name.expect("the numbers do not end")),
        Type::ptr(AddressSpace::Local),
    );
    let start = b.start_of(b.body());
    Global::build(&mut b.at(start), name, ty, size, align, None);
    AddressOf::build(b, name, ty)
}

fn query(b: &mut Builder, query: Query, dimension: usize) -> Value {
    let dimension = b.int(dimension as i64, Type::I32);
    WorkItem::build(b, dimension, query)
}

/// `high * count + low`
fn join(b: &mut Builder, high: Value, count: u64, low: Value) -> Value {
    let start = b.binary_int(BinaryKind::Mul, high, count as i64);
    b.binary(BinaryKind::Add, start, low)
}

/// The quotient and the remainder.
fn split(b: &mut Builder, value: Value, count: u64) -> (Value, Value) {
    (
        b.binary_int(BinaryKind::UDiv, value, count as i64),
        b.binary_int(BinaryKind::URem, value, count as i64),
    )
}

struct Filler {
    counted: Counted,
    depth: u64,
    local: [u64; 2],
    /// The work-item's local ids, of 32 bits as are all the numbers within a tile.
    ids: [Value; 2],
}

pub fn stage_loop(b: &mut Builder, staged: &StagedLoop, local: [u64; 2]) {
    let (counted, depth) = (staged.counted, staged.depth);
    let first = b.next_op(counted.guard).expect("the latch follows");
    let b = &mut b.at(InsertPoint::Before(first));
    let ids = [0, 1].map(|d| {
        let id = query(b, Query::LocalId, d);
        b.resize(id, Type::I32, false)
    });
    let filler = Filler {
        counted,
        depth,
        local,
        ids,
    };
    let distance = b.binary(BinaryKind::Sub, counted.counter, counted.start);
    let round = b.binary_int(BinaryKind::UDiv, distance, counted.step);
    let column = b.binary_int(BinaryKind::URem, round, depth as i64);
    let column = b.resize(column, Type::I32, false);
    let variables = Vec::from_iter(staged.tiles.iter().map(|tile| {
        let (size, align) = (tile.bytes(b, depth), tile.element_bytes(b));
        local_variable(b, size, align)
    }));

    let is_first = b.compare_int(Predicate::Eq, column, 0);
    let branch = If::create(b, is_first, &[]);
    let (then, otherwise) = (branch.then_block(b), branch.else_block(b));
    Yield::build(&mut b.at_end(otherwise), &[]);
    let inside = &mut b.at_end(then);
    barrier(inside);
    for (tile, &variable) in staged.tiles.iter().zip(&variables) {
        filler.fill(inside, tile, variable);
    }
    barrier(inside);
    Yield::build(inside, &[]);

    for (tile, &variable) in staged.tiles.iter().zip(&variables) {
        let b = &mut b.at(InsertPoint::Before(tile.load.0));
        let [x, y] = [0, 1].map(|d| b.binary_int(BinaryKind::URem, ids[d], tile.sides[d] as i64));
        let row = join(b, y, tile.sides[0], x);
        let cell = filler.cell(b, tile, variable, row, column);
        let (ty, align) = (b.ty(tile.load.result(b)), tile.element_bytes(b));
        let value = b.load(cell, ty, align);
        b.replace_op(tile.load.0, &[value]);
    }
}

impl Filler {
    fn cell(
        &self,
        b: &mut Builder,
        tile: &Tile,
        variable: Value,
        row: Value,
        column: Value,
    ) -> Value {
        let index = join(b, row, self.depth + 1, column);
        let (index, scale) = (b.resize(index, Type::INDEX, false), tile.element_bytes(b));
        Offset::build(b, variable, index, scale)
    }

    /// Neighbouring work-items copy neighbouring elements. There is no branch, so that all loads
    /// are under way at once: where there is nothing to copy, an element is copied again.
    fn fill(&self, b: &mut Builder, tile: &Tile, variable: Value) {
        let (items, cells) = (self.local[0] * self.local[1], tile.rows() * self.depth);
        let own = join(b, self.ids[1], self.local[0], self.ids[0]);
        for first in (0..cells).step_by(items as usize) {
            let number = b.binary_int(BinaryKind::Add, own, first as i64);
            let number = b.binary_int(BinaryKind::URem, number, cells as i64);
            let (row, column) = match tile.runs_along_rounds {
                true => split(b, number, self.depth),
                false => {
                    let (column, row) = split(b, number, tile.rows());
                    (row, column)
                }
            };
            let address = self.address(b, tile, row, column);
            let (ty, align) = (b.ty(tile.load.result(b)), tile.load.align(b));
            let value = b.load(address, ty, align);
            let (cell, align) = (
                self.cell(b, tile, variable, row, column),
                tile.element_bytes(b),
            );
            b.store(cell, value, align);
        }
    }

    /// What the work-items of `row` will read so many rounds on, or now if the loop ends before.
    fn address(&self, b: &mut Builder, tile: &Tile, row: Value, rounds: Value) -> Value {
        let Counted { counter, bound, .. } = self.counted;
        let ty = b.ty(counter);
        let rounds = b.resize(rounds, ty, false);
        let ahead = b.binary_int(BinaryKind::Mul, rounds, self.counted.step);
        let left = b.binary(BinaryKind::Sub, bound, counter);
        let within = match self.counted.is_inclusive {
            true => Predicate::Ule,
            false => Predicate::Ult,
        };
        let is_made = b.compare(within, ahead, left);
        let later = b.binary(BinaryKind::Add, counter, ahead);
        let map = &mut ValueMap::default();
        map.insert(counter, b.select(is_made, later, counter));

        let (y, x) = split(b, row, tile.sides[0]);
        for &op in &tile.ops {
            let copy = b.clone_op(op, map);
            let moved = b.cast::<WorkItem>(op).and_then(|item| {
                let is_id = matches!(item.query(b), Query::GlobalId | Query::LocalId);
                let d = b.constant_int(item.dimension(b))? as usize;
                (is_id && d < 2).then_some(d)
            });
            if let Some(d) = moved {
                let shift = b.binary(BinaryKind::Sub, [x, y][d], self.ids[d]);
                let (own, shift) = (b.result(copy), b.resize(shift, Type::INDEX, true));
                map.insert(b.result(op), b.binary(BinaryKind::Add, own, shift));
            }
        }
        map[&tile.load.address(b)]
    }
}
