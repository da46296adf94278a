//! Gathers a work-item's variables in one piece of memory, its *frame*, where a debugger finds them.
//!
//! Barriers move a variable to a place of its own for each work-item. So the code says where the
//! frame is wherever a segment may start.

use kiln_abi::debug::{FRAME_SYMBOL, VARIABLE};
use kiln_dialects::cir::{self, Alloca, AnyOp, Build, Call, Func, Query, WorkItem};
use kiln_ir::{AddressSpace, Attr, Builder, InsertPoint, Module, Report, Span, Type};
use kiln_optimizer::inline_all;

/// The frame starts with three `size_t` for each of these.
pub const FRAME_IDS: [(&str, Query); 3] = [
    ("__global_id", Query::GlobalId),
    ("__local_id", Query::LocalId),
    ("__group_id", Query::GroupId),
];

/// One variable of one inlined call.
#[derive(Clone)]
pub struct FrameSlot {
    /// What the attribute [`VARIABLE`] said.
    pub declaration: usize,
    pub span: Span,
    pub offset: u64,
}

/// Inlines all calls first.
pub fn gather_frame(m: &mut Module, kernel: Func) -> Result<Vec<FrameSlot>, Report> {
    inline_all(m, kernel, |_, _| false)?;
    let (ops, body) = (
        m.nested_ops(kernel.0),
        kernel.block(m).expect("a kernel has a body"),
    );
    let start = m.start_of(body);
    let b = &mut Builder::new(m, start, Span::UNKNOWN);
    let (mut size, mut align, mut slots) = (24 * FRAME_IDS.len() as u64, 8, Vec::new());
    let frame = Alloca::build(b, size, align);
    for (word, ((_, query), dimension)) in
        (0..).zip(FRAME_IDS.iter().flat_map(|id| [0, 1, 2].map(|d| (id, d))))
    {
        let (dimension, address) = (b.int(dimension, Type::I32), b.offset_bytes(frame, 8 * word));
        let id = WorkItem::build(b, dimension, *query);
        b.store(address, id, 8);
    }
    let mut starts = vec![b.point];
    for &op in &ops {
        if !b.regions(op).is_empty() || cir::is_convergent(b, op) {
            starts.extend(b.inner_blocks(op).map(|block| b.start_of(block)));
            starts.push(b.after(op));
        }
    }
    let (end, pointer) = (b.body(), Type::ptr(AddressSpace::Private));
    let marker = Func::declare(&mut b.at_end(end), FRAME_SYMBOL, &[pointer], &[]).sym_name(b);
    for start in starts {
        Call::build(&mut b.at(start), &[frame], marker, &[]);
    }
    for op in ops {
        let Some((alloca, declaration)) = b
            .cast::<Alloca>(op)
            .zip(b.attr(op, VARIABLE).and_then(Attr::as_int))
        else {
            continue;
        };
        let offset = size.next_multiple_of(alloca.align(b));
        (size, align) = (
            offset.saturating_add(alloca.size(b)),
            align.max(alloca.align(b)),
        );
        slots.push(FrameSlot {
            declaration: declaration as usize,
            span: b.span(op),
            offset,
        });
        // So each statement reads and writes what the debugger shows.
        for user in Vec::from_iter(b.users(alloca.result(b))) {
            match AnyOp::of(b, user) {
                AnyOp::Load(load) => load.set_volatile(b, true),
                AnyOp::Store(store) => store.set_volatile(b, true),
                _ => {}
            }
        }
        let address = b
            .at(InsertPoint::Before(op))
            .offset_bytes(frame, offset as i64);
        b.replace_op(op, &[address]);
    }
    let frame = b.defined_by::<Alloca>(frame).expect("it was just built");
    frame.set_size(b, size);
    frame.set_align(b, align);
    Ok(slots)
}
