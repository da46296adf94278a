//! Builds the function that the runtime calls around a kernel's body.

use std::mem::offset_of;

use kiln_abi::host::{BLOCK_ALIGN, Grid, LaunchFacts};
use kiln_abi::signature::KernelArg;
use kiln_dialects::cir::{
    Alloca, AnyOp, BinaryKind, Break, Build, CastKind, CopyBytes, Func, Global, Offset, Predicate,
    Query, Return, Scope,
};
use kiln_ir::{AddressSpace, Block, Builder, InsertPoint, Module, Op, Symbol, Type, Value};
use rustc_hash::FxHashMap;

use crate::items::Items;
use crate::storage::Storage;
use crate::structure::{counted_loop, local_id};
use crate::sub_groups;

pub struct Entry {
    pub function: Func,
    /// The kernel's body, which ends in a `break` where the kernel returned.
    pub body: Scope,
    pub items: Items,
    /// The launch's, which those of the items may be flattened from.
    local_size: [u32; 3],
    sub_groups: Option<sub_groups::Rows>,
    pub storage: Storage,
    pub arg_offsets: Vec<usize>,
    pub args_size: usize,
}

/// The parameters of a [`GroupFunction`](kiln_abi::host::GroupFunction).
struct Params {
    args: Value,
    grid: Value,
    arena: Value,
    /// The first group in each dimension.
    group: [Value; 3],
    x_end: Value,
    local_size: [Value; 3],
}

/// Replaces `kernel`. With `fuse_groups`, the groups of a call run as one wide group. The items
/// have the local size `size`, which may be [flattened](crate::items::flattened), unless the kernel
/// has sub-groups.
pub fn wrap(
    module: &mut Module,
    kernel: Func,
    facts: &LaunchFacts,
    size: [u32; 3],
    fuse_groups: bool,
) -> Entry {
    let b = &mut Builder::before(module, kernel.0);
    let (function, top, mut params) = declare(b, kernel, facts);
    b.point = InsertPoint::Before(Return::build(&mut b.at_end(top), &[]).0);
    let before_groups = b.point;
    let sub_groups = sub_groups::observed_size(b, kernel)
        .map(|width| sub_groups::Rows::new(b, width, params.local_size, facts));
    let by_sub_group = sub_groups.as_ref().map(|rows| rows.items(b, facts));
    let mut extents = [None; 3];
    if facts.ragged || facts.any_size {
        extents[1] = Some(rows_left(b, &params));
    }
    if facts.any_size {
        extents[2] = Some(params.local_size[2]);
        extents[0] = Some(params.local_size[0]);
    }
    if fuse_groups {
        let groups = b.binary(BinaryKind::Sub, params.x_end, params.group[0]);
        extents[0] = Some(b.binary(BinaryKind::Mul, groups, params.local_size[0]));
    } else {
        (params.group[0], b.point) = counted_loop(b, params.group[0], params.x_end, 1);
    }
    let items = by_sub_group.unwrap_or(Items {
        size,
        extents,
        is_fused: fuse_groups,
    });
    let body = Scope::create(b, &[]);
    let storage = Storage::new(top, params.arena);
    let mut entry = Entry {
        function,
        body,
        items,
        local_size: facts.local_size,
        sub_groups,
        storage,
        arg_offsets: Vec::new(),
        args_size: 0,
    };

    let source = kernel.block(b).expect("a kernel has a body");
    let signature = kernel.signature(b).expect("a kernel has a signature");
    let first_loop_op = b.ops(top).find(|&op| !b.regions(op).is_empty());
    b.point = first_loop_op.map_or(before_groups, InsertPoint::Before);
    for (index, arg) in signature.args.iter().enumerate() {
        let param = b.args(source)[index];
        let value = entry.argument(b, &params, arg, param);
        b.replace_all_uses(param, value);
    }
    let inside = InsertPoint::End(body.block(b));
    for op in b.op_list(source) {
        b.move_op(op, inside);
    }
    b.erase(kernel.0);
    entry.rewrite_body(b, &params);
    if let Some(rows) = &entry.sub_groups {
        let (start, end) = (b.start_of(body.block(b)), body.label(b));
        rows.leave_if_beyond(&mut b.at(start), end);
    }
    entry
}

fn grid_field(b: &mut Builder, grid: Value, field: usize, dimension: usize) -> Value {
    let address = b.offset_bytes(grid, (field + 8 * dimension) as i64);
    b.load(address, Type::INDEX, 8)
}

/// The rows of the group, which the last one may have fewer of.
fn rows_left(b: &mut Builder, params: &Params) -> Value {
    let all = grid_field(b, params.grid, offset_of!(Grid, global_size), 1);
    let height = params.local_size[1];
    let before = b.binary(BinaryKind::Mul, params.group[1], height);
    let left = b.binary(BinaryKind::Sub, all, before);
    let is_last = b.compare(Predicate::Ult, left, height);
    b.select(is_last, left, height)
}

fn declare(b: &mut Builder, kernel: Func, facts: &LaunchFacts) -> (Func, Block, Params) {
    // No C identifier has a dot, so this cannot clash with a library function.
    let name = format!("kiln.{}", kernel.name(b));
    let mut types = [Type::INDEX; 7];
    types[..3].fill(Type::ptr(AddressSpace::Private));
    let function = Func::declare(b, &name, &types, &[]);
    let top = function.add_block(b);
    let &[args, grid, arena, x, x_end, y, z] = b.args(top) else {
        unreachable!("seven were declared")
    };
    let b = &mut b.at_end(top);
    let local_size = std::array::from_fn(|dimension| match facts.any_size {
        true => grid_field(b, grid, offset_of!(Grid, local_size), dimension),
        false => b.int(facts.local_size[dimension].into(), Type::INDEX),
    });
    (
        function,
        top,
        Params {
            args,
            grid,
            arena,
            group: [x, y, z],
            x_end,
            local_size,
        },
    )
}

/// Whether memory is only ever read through `address`.
fn is_read_only(m: &Module, address: Value) -> bool {
    m.users(address).all(|user| match AnyOp::of(m, user) {
        AnyOp::Load(_) => true,
        AnyOp::CopyBytes(copy) => copy.destination(m) != address,
        AnyOp::Offset(offset) => kiln_ir::with_stack(|| is_read_only(m, offset.result(m))),
        _ => false,
    })
}

impl Entry {
    /// Gives an argument its place in the argument block, and reads it from there.
    fn argument(
        &mut self,
        b: &mut Builder,
        params: &Params,
        arg: &KernelArg,
        param: Value,
    ) -> Value {
        let ty = b.ty(param);
        let by_address = arg.is_pointer() || ty.is_compound();
        let (size, align) = if by_address {
            (8, 8)
        } else {
            (arg.size, arg.align.clamp(1, BLOCK_ALIGN as u64))
        };
        let offset = self.args_size.next_multiple_of(align as usize);
        self.arg_offsets.push(offset);
        self.args_size = offset + size as usize;
        let address = b.offset_bytes(params.args, offset as i64);
        match ty.address_space() {
            Some(AddressSpace::Local) => {
                let offset = b.load(address, Type::INDEX, align);
                let arena = b.convert(CastKind::AddressSpace, params.arena, ty);
                Offset::build(b, arena, offset, 1)
            }
            Some(AddressSpace::Private) if is_read_only(b, param) => address,
            Some(AddressSpace::Private) => {
                let block = self.body.block(b);
                let b = &mut b.at_end(block);
                let copy = Alloca::build(b, size, arg.align.max(1));
                CopyBytes::build(b, copy, address, size, align);
                copy
            }
            _ => b.load(address, ty, align),
        }
    }

    /// Takes out what only a kernel may hold: returns, local variables, and all queries but
    /// local ids.
    fn rewrite_body(&mut self, b: &mut Builder, params: &Params) {
        let symbols = b.symbol_table();
        let mut locals: FxHashMap<Symbol, Value> = FxHashMap::default();
        let (label, before_body) = (self.body.label(b), InsertPoint::Before(self.body.0));
        for op in b.nested_ops(self.body.0) {
            (b.point, b.location) = (InsertPoint::Before(op), b.span(op));
            let value = match AnyOp::of(b, op) {
                AnyOp::Return(_) => {
                    Break::build(b, label, &[]);
                    None
                }
                AnyOp::WorkItem(item) => {
                    let dimension = b
                        .constant_int(item.dimension(b))
                        .expect("the kernel was specialised");
                    Some(self.answer(b, before_body, params, item.query(b), dimension as usize))
                }
                AnyOp::AddressOf(address) if is_local(b, symbols[&address.global(b)]) => {
                    let global = Global(symbols[&address.global(b)]);
                    let (size, align, ty) =
                        (global.size(b), global.align(b), global.pointer_type(b));
                    let memory = locals.entry(address.global(b));
                    let memory = *memory.or_insert_with(|| self.storage.allocate(b, size, align));
                    Some(b.convert(CastKind::AddressSpace, memory, ty))
                }
                _ => continue,
            };
            b.replace_op(op, value.as_slice());
        }
        for op in symbols.into_values() {
            if is_local(b, op) {
                b.erase(op);
            }
        }
    }

    fn local_id(&self, b: &mut Builder, dimension: usize) -> Value {
        if let Some(rows) = &self.sub_groups {
            return rows.local_id(b, dimension);
        }
        let (own, items) = (self.local_size, self.items.size);
        if own[dimension] == items[dimension] {
            return local_id(b, dimension);
        }
        let (flat, below) = (local_id(b, 0), own[..dimension].iter().product::<u32>());
        let id = b.binary_int(BinaryKind::LShr, flat, below.ilog2().into());
        match below * own[dimension] == items[0] {
            true => id,
            false => b.binary_int(BinaryKind::And, id, i64::from(own[dimension]) - 1),
        }
    }

    /// The part that is the same for the whole group is built at `before_body`.
    fn answer(
        &self,
        b: &mut Builder,
        before_body: InsertPoint,
        params: &Params,
        query: Query,
        dimension: usize,
    ) -> Value {
        let (size, shared) = (params.local_size[dimension], &mut b.at(before_body));
        let field = |b: &mut Builder, field| grid_field(b, params.grid, field, dimension);
        match query {
            Query::WorkDim => field(shared, offset_of!(Grid, work_dim)),
            Query::NumGroups => field(shared, offset_of!(Grid, num_groups)),
            Query::GlobalOffset => field(shared, offset_of!(Grid, global_offset)),
            Query::GroupId => params.group[dimension],
            Query::LocalSize | Query::EnqueuedLocalSize => size,
            Query::GlobalSize => field(shared, offset_of!(Grid, global_size)),
            Query::LocalId => self.local_id(b, dimension),
            Query::SubGroupLocalId => local_id(b, 0),
            Query::SubGroupId => local_id(b, 1),
            Query::MaxSubGroupSize => shared.int(self.items.size[0].into(), Type::INDEX),
            Query::GlobalId => {
                let before = shared.binary(BinaryKind::Mul, params.group[dimension], size);
                let offset = field(shared, offset_of!(Grid, global_offset));
                let first = shared.binary(BinaryKind::Add, before, offset);
                let has_extent =
                    self.sub_groups.is_none() && self.items.extents[dimension].is_some();
                if shared.constant_int(size) == Some(1) && !has_extent {
                    return first;
                }
                let id = self.local_id(b, dimension);
                b.binary(BinaryKind::Add, first, id)
            }
        }
    }
}

fn is_local(module: &Module, op: Op) -> bool {
    let space = module
        .cast::<Global>(op)
        .and_then(|global| global.pointer_type(module).address_space());
    space == Some(AddressSpace::Local)
}
