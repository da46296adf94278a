//! What the runtime tells host code through arguments that the source does not have.

use std::mem::offset_of;

use kiln_abi::host::{BLOCK_ALIGN, Variables, WholeLaunch};
use kiln_dialects::cir::{
    AddressOf, BinaryKind, Build, CastKind, Func, Global, Offset, Predicate, Query, WorkItem,
};
use kiln_ir::{AddressSpace, Builder, Diagnostic, Module, Report, Symbol, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use kiln_optimizer::{add_parameter, remove_unused_symbols};

/// A program's variables in one block, which all its kernels and their variants share.
pub struct VariableBlock {
    pub contents: Variables,
    /// By name, as each extract of the program has symbols of its own.
    offsets: FxHashMap<String, usize>,
}

impl VariableBlock {
    /// `None` if `program` has no variable in `global` memory. Constants that hold addresses, and
    /// those whose addresses are held, go into the block too.
    pub fn of(program: &Module) -> Result<Option<VariableBlock>, Report> {
        let m = program;
        let globals: Vec<Global> = m.ops(m.body()).filter_map(|op| m.cast(op)).collect();
        let is_variable =
            |global: &Global| global.pointer_type(m).address_space() == Some(AddressSpace::Global);
        if !globals.iter().any(is_variable) {
            return Ok(None);
        }
        let relocations = |global: &Global| global.relocation_list(m).unwrap_or_default();
        let targets: FxHashSet<Symbol> = globals
            .iter()
            .flat_map(relocations)
            .map(|found| found.global)
            .collect();
        let members = globals.iter().filter(|global| {
            is_variable(global)
                || global.relocations(m).is_some()
                || targets.contains(&global.sym_name(m))
        });
        let (mut bytes, mut offsets) = (Vec::new(), FxHashMap::default());
        for global in members.clone() {
            if global.align(m) > BLOCK_ALIGN as u64 {
                let message =
                    format!("a variable aligned to more than {BLOCK_ALIGN} bytes is not supported");
                return Err(Report::new(
                    &m.sources,
                    [Diagnostic::error(m.span(global.0), message)],
                ));
            }
            let start = bytes.len().next_multiple_of(global.align(m) as usize);
            offsets.insert(global.sym_name(m), start);
            bytes.resize(start, 0);
            bytes.extend(
                global
                    .bytes(m)
                    .and_then(|bytes| m.attr_bytes(bytes))
                    .unwrap_or_default(),
            );
            bytes.resize(start + global.size(m).max(1) as usize, 0);
        }
        let mut pointers = Vec::new();
        for global in members {
            for found in relocations(global) {
                let target = offsets[&found.global].wrapping_add_signed(found.addend as isize);
                pointers.push((offsets[&global.sym_name(m)] + found.offset as usize, target));
            }
        }
        Ok(Some(VariableBlock {
            contents: Variables { bytes, pointers },
            offsets: (offsets.into_iter())
                .map(|(name, offset)| (m.str(name).to_owned(), offset))
                .collect(),
        }))
    }

    /// Where the globals of `part`, a copy of the program with less in it, lie in the block.
    pub fn offsets_in(&self, part: &Module) -> Vec<Option<usize>> {
        let globals = part
            .ops(part.body())
            .filter_map(|op| part.cast::<Global>(op));
        globals
            .map(|global| self.offsets.get(part.str(global.sym_name(part))).copied())
            .collect()
    }

    /// Makes `kernel`, which has no calls left and is in a copy of the program, take the block as a
    /// last argument.
    pub fn pass_to(&self, m: &mut Module, kernel: Func) {
        let name = "program variables";
        let block = add_parameter(m, kernel, name, "uchar*", AddressSpace::Global, 1);
        for op in m.nested_ops(kernel.0) {
            if let Some(&offset) = m
                .cast::<AddressOf>(op)
                .and_then(|op| self.offsets.get(m.str(op.global(m))))
            {
                let (ty, b) = (m.ty(m.result(op)), &mut Builder::before(m, op));
                let address = b.offset_bytes(block, offset as i64);
                let address = b.convert(CastKind::AddressSpace, address, ty);
                m.replace_op(op, &[address]);
            }
        }
        remove_unused_symbols(m, &[kernel]);
    }
}

/// Makes `kernel`, which has no calls left, run one uniform part of a non-uniform launch. It takes
/// a [`WholeLaunch`] as a last argument.
pub fn run_as_part(m: &mut Module, kernel: Func) {
    let (name, size) = ("whole launch", size_of::<WholeLaunch>() as u64);
    let whole = add_parameter(m, kernel, name, name, AddressSpace::Private, size);
    for op in m.nested_ops(kernel.0) {
        let Some(item) = m.cast::<WorkItem>(op) else {
            continue;
        };
        let (query, dimension) = (item.query(m), item.dimension(m));
        let field = match query {
            Query::GlobalSize => offset_of!(WholeLaunch, global_size),
            Query::GlobalOffset => offset_of!(WholeLaunch, global_offset),
            Query::EnqueuedLocalSize => offset_of!(WholeLaunch, local_size),
            Query::NumGroups => offset_of!(WholeLaunch, num_groups),
            Query::GroupId => offset_of!(WholeLaunch, groups_before),
            _ => continue,
        };
        let b = &mut Builder::before(m, op);
        let (exists, beyond) = (
            b.compare_int(Predicate::Ult, dimension, 3),
            b.int(3, Type::I32),
        );
        let index = b.select(exists, dimension, beyond);
        let (index, list) = (
            b.resize(index, Type::INDEX, false),
            b.offset_bytes(whole, field as i64),
        );
        let address = Offset::build(b, list, index, 8);
        let mut answer = b.load(address, Type::INDEX, 8);
        if query == Query::GroupId {
            let within_part = WorkItem::build(b, dimension, query);
            answer = b.binary(BinaryKind::Add, answer, within_part);
        }
        m.replace_op(op, &[answer]);
    }
}
