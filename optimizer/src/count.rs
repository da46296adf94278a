//! Makes kernels count their own arithmetic as they run, which is what a roofline needs.

use kiln_dialects::cir::{Alloca, AnyOp, Atomic, AtomicKind, BinaryKind, Build, Func, Return};
use kiln_ir::{AddressSpace, Block, Builder, InsertPoint, Module, Op, Report, Span, Type, Value};

use crate::inline::inline_all;
use crate::parameters::add_parameter;
use crate::simplify;

/// Gives `kernel` a last argument, a buffer of two `ulong`s, to which it adds its floating-point
/// and its integer operations. A multiply-add is two, and any other built-in is one. Nothing else
/// is left in the module but what the kernel uses.
pub fn count_operations(m: &mut Module, kernel: Func) -> Result<(), Report> {
    inline_all(m, kernel, simplify)?;
    simplify(m, kernel);
    let body = kernel.block(m).expect("a kernel has a body");
    let name = "kiln_operations";
    let totals = add_parameter(m, kernel, name, "ulong*", AddressSpace::Global, 8);
    instrument(m, kernel, body, totals);
    Ok(())
}

/// Each work-item counts privately, and adds to `totals` as it returns.
fn instrument(m: &mut Module, kernel: Func, body: Block, totals: Value) {
    let ops = [kernel.0].into_iter().chain(m.nested_ops(kernel.0));
    let blocks: Vec<Block> = ops.flat_map(|op| m.inner_blocks(op)).collect();
    let first = m.first_op(body).expect("a block has a terminator");
    let b = &mut Builder::new(m, InsertPoint::Before(first), Span::UNKNOWN);
    let counters = [(); 2].map(|()| {
        let (counter, zero) = (Alloca::build(b, 8, 8), b.zero(Type::I64));
        b.store(counter, zero, 8);
        counter
    });
    for block in blocks {
        let mut pending = [0; 2];
        for op in b.op_list(block) {
            if let Some((kind, count)) = operations(b, op) {
                pending[kind] += count;
            }
            b.point = InsertPoint::Before(op);
            // Control may leave the block here.
            if !b.regions(op).is_empty() || b.next_op(op).is_none() {
                for (counter, count) in counters.into_iter().zip(std::mem::take(&mut pending)) {
                    let old = b.load(counter, Type::I64, 8);
                    let new = b.binary_int(BinaryKind::Add, old, count);
                    b.store(counter, new, 8);
                }
            }
            if b.is::<Return>(op) {
                for (counter, offset) in counters.into_iter().zip([0, 8]) {
                    let (total, count) = (
                        b.offset_bytes(totals, offset),
                        b.load(counter, Type::I64, 8),
                    );
                    Atomic::build(b, total, count, AtomicKind::Add);
                }
            }
        }
    }
}

/// Which counter `op` adds to, and how much.
fn operations(m: &Module, op: Op) -> Option<(usize, i64)> {
    let each = match AnyOp::of(m, op) {
        AnyOp::Binary(_) => 1,
        AnyOp::CallBuiltin(call) if ["mad", "fma"].contains(&m.str(call.name(m))) => 2,
        AnyOp::CallBuiltin(_) => 1,
        _ => return None,
    };
    let ty = m.ty(*m.results(op).first()?);
    Some((usize::from(!ty.is_float()), each * i64::from(ty.lanes())))
}
