//! Which line of the source each instruction of host code comes from.
//!
//! Code names a line by an op of the kernel that the frontend made. So the cache may give it to a
//! source whose lines have moved.

use gimli::{DebugLine, DebugLineOffset, LittleEndian};
use kiln_abi::debug::{DebugInfo, Location};
use kiln_dialects::llvm::{Gather, Load};
use kiln_ir::{Effect, Line, Module, Op};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;

use super::{HostKernel, HostObject};
use crate::debug_info::Describer;

/// From this offset in the code on, the instructions are those of an op, or of no line.
pub type Row = (u32, Option<u32>);

/// The op for each file, line and column that LLVM is given.
pub(super) type Ops = FxHashMap<(String, u32, u32), u32>;

impl HostKernel {
    fn positions(&self) -> &[u32] {
        self.positions.get_or_init(|| {
            let ops = self.source.nested_ops(self.source.root()).into_iter();
            ops.map(|op| self.source.span(op).start).collect()
        })
    }

    /// The rows of `compiled`, with their lines.
    pub fn lines<'a>(
        &'a self,
        compiled: &'a HostObject,
    ) -> impl Iterator<Item = (u32, Option<Line<'a>>)> {
        let line = |op: u32| {
            self.source
                .sources
                .line(*self.positions().get(op as usize)?)
        };
        (compiled.rows.iter()).map(move |&(offset, op)| (offset, op.and_then(line)))
    }

    /// `None` if nobody wants to know.
    pub(super) fn debug_info(&self, module: &Module) -> Option<(DebugInfo, Ops)> {
        if !self.has_lines {
            return None;
        }
        let ops = self.positions().iter().enumerate().rev();
        let mut op_at = FxHashMap::from_iter(ops.map(|(op, &position)| (position, op as u32)));
        op_at.remove(&0);
        if !self.options.has_debug_info() {
            return Some(numbered_by_op(module, &op_at));
        }
        let kernel = (self.name(), self.source.span(self.kernel.0));
        let mut describer = Describer::new(&module.sources, Some(kernel));
        self.frame
            .get()
            .inspect(|slots| describer.add_frame(slots, &self.declarations));
        let info = describer.describe(module);
        let places =
            info.locations
                .iter()
                .zip(&describer.positions)
                .filter_map(|(at, position)| {
                    Some((
                        (file_name(&info.files[at.file as usize]), at.line, at.column),
                        *op_at.get(position)?,
                    ))
                });
        let ops = places.collect();
        Some((info, ops))
    }
}

/// The number of each line is that of an op, plus one.
fn numbered_by_op(module: &Module, op_at: &FxHashMap<u32, u32>) -> (DebugInfo, Ops) {
    const FILE: &str = "ops";
    let (mut locations, mut numbers) = (Vec::new(), FxHashMap::default());
    let locate = |op| {
        let origin_of = |op| op_at.get(&module.span(op).start);
        let origin = *origin_of(blamed(module, op)).or(origin_of(op))?;
        Some(*numbers.entry(origin).or_insert_with(|| {
            locations.push(Location {
                file: 0,
                line: origin + 1,
                column: 0,
                inlined: None,
            });
            locations.len() as u32 - 1
        }))
    };
    let ops = module
        .nested_ops(module.root())
        .into_iter()
        .map(locate)
        .collect();
    let info = DebugInfo {
        files: vec![FILE.into()],
        locations,
        ops,
        ..DebugInfo::default()
    };
    (
        info,
        numbers
            .into_keys()
            .map(|op| ((FILE.into(), op + 1, 0), op))
            .collect(),
    )
}

/// A processor waits for a load at the first instruction that needs its result, which LLVM often makes
/// the same one. Loads of whole vectors are left out: they are fetched ahead, and seldom the cause.
fn blamed(m: &Module, op: Op) -> Op {
    let may_stall = |load: Op| {
        m.is::<Gather>(load) || (m.is::<Load>(load) && !m.ty(m.result(load)).is_vector())
    };
    let sources = m
        .operands(op)
        .iter()
        .filter_map(|&value| m.defining_op(value));
    let mut loads = sources.filter(|&it| may_stall(it) && m.parent_block(it) == m.parent_block(op));
    let only_computes = !m.results(op).is_empty() && m.effect(op) != Effect::Reads;
    loads.next_back().filter(|_| only_computes).unwrap_or(op)
}

/// DWARF keeps the folder apart.
fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().into()
}

/// In the order of their offsets. An instruction that LLVM has left no line counts to the one before.
pub(super) fn rows(object: &[u8], ops: &Ops) -> Option<Vec<Row>> {
    let file = object::File::parse(object).ok()?;
    let functions = file
        .symbols()
        .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition());
    let mut rows = Vec::from_iter(functions.map(|function| (function.address() as u32, None)));
    let table = DebugLine::new(
        file.section_by_name(".debug_line")?.data().ok()?,
        LittleEndian,
    );
    // Every function has lines, so the table starts where the code does, and needs no relocation.
    let mut program = table
        .program(DebugLineOffset(0), 8, None, None)
        .ok()?
        .rows();
    while let Some((header, row)) = program.next_row().ok()? {
        let (Some(line), gimli::AttributeValue::String(path)) =
            (row.line(), row.file(header)?.path_name())
        else {
            continue;
        };
        let column = match row.column() {
            gimli::ColumnType::Column(column) => column.get() as u32,
            gimli::ColumnType::LeftEdge => 0,
        };
        let op = ops.get(&(
            file_name(&path.to_string_lossy()),
            line.get() as u32,
            column,
        ));
        rows.extend(
            op.filter(|_| !row.end_sequence())
                .map(|&op| (row.address() as u32, Some(op))),
        );
    }
    rows.sort_by_key(|row| row.0);
    Some(rows)
}
