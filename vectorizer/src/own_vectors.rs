//! Kernels that are best left with the vectors that their source has.
//!
//! Vectorising across work-items transposes each `float8` or `uchar16` on its way in and out. Where
//! those fill registers already and little is done to them, that is most of the work.

use kiln_abi::cpu::Cpu;
use kiln_abi::host::Lean;
use kiln_dialects::cir::{AnyOp, Binary, Func, Loop, is_sub_group_op};
use kiln_ir::{Module, Name, Op, Value};

use crate::choices::Choices;

/// An attribute of a kernel that keeps its vectors or has [strips](crate::strips) for them, and whose work-items run one at a time.
pub const OWN_VECTORS: Name = Name("kiln.own_vectors");

/// With more arithmetic to an access, several work-items at once repay their transposition.
const MAX_OPS_PER_ACCESS: u64 = 4;

/// A loop is taken to run this often.
const ROUNDS: u64 = 16;

/// A smaller vector, such as a `float4`, is seldom meant to fill a register.
const LEAST_FULL_BYTES: u64 = 32;

/// Four elements are often a point in space, whose arithmetic soon comes down to scalars. So an op on
/// them counts for less than a wider one, by this factor.
const POINT_DISCOUNT: u64 = 4;

/// Whether any function computes with vectors.
pub fn has_own_vectors(m: &Module) -> bool {
    let mut ops = m.nested_ops(m.root()).into_iter();
    ops.any(|op| m.is::<Binary>(op) && m.ty(m.result(op)).is_vector())
}

pub fn keeps_own_vectors(m: &Module, kernel: Func, cpu: &Cpu) -> bool {
    let keeps = m.attr(kernel.0, OWN_VECTORS).is_some() || is_mostly_own_vectors(m, kernel, cpu);
    match Choices::of(m, kernel).leans(Lean::OtherVectors) {
        true => !keeps && has_own_vectors(m),
        false => keeps,
    }
}

fn is_mostly_own_vectors(m: &Module, kernel: Func, cpu: &Cpu) -> bool {
    let full_bytes = u64::from(cpu.register_bits / 8).max(LEAST_FULL_BYTES);
    let is_full = |value: Value| m.ty(value).store_size(64) >= full_bytes;
    let is_wide = |value: Value| {
        is_full(value) || m.ty(value).lanes() >= 8 && m.ty(value).store_size(64) >= 16
    };
    let ops = m.nested_ops(kernel.0);
    let has_wide = |&op: &Op| {
        m.operands(op)
            .iter()
            .chain(m.results(op))
            .any(|&v| is_wide(v))
    };
    if Choices::of(m, kernel).vector_width > Some(1) || !ops.iter().any(has_wide) {
        return false;
    }
    let (mut accesses, mut arithmetic, mut others, mut full, mut points) = (0, 0, 0, 0, 0);
    let is_arithmetic = |op| matches!(AnyOp::of(m, op), AnyOp::Binary(_) | AnyOp::CallBuiltin(_));
    for op in ops {
        let count = match AnyOp::of(m, op) {
            AnyOp::Barrier(_) => return false,
            _ if is_sub_group_op(m, op) && m.ancestors(op).any(|outer| m.is::<Loop>(outer)) => {
                return false;
            }
            AnyOp::Load(_) | AnyOp::Store(_) if has_wide(&op) => &mut accesses,
            AnyOp::Binary(_) | AnyOp::Select(_) | AnyOp::CallBuiltin(_) if has_wide(&op) => {
                &mut arithmetic
            }
            // The rest of the integer arithmetic is mostly that of addresses.
            AnyOp::Binary(binary) if !binary.kind(m).is_float() => continue,
            AnyOp::Load(_) | AnyOp::Store(_) | AnyOp::Binary(_) | AnyOp::CallBuiltin(_) => {
                &mut others
            }
            AnyOp::Extract(_) | AnyOp::Insert(_) | AnyOp::Shuffle(_) => &mut others,
            _ => continue,
        };
        let loops = m.ancestors(op).filter(|&outer| m.is::<Loop>(outer));
        let weight = ROUNDS.pow(loops.take(4).count() as u32);
        *count += weight;
        match *m.results(op) {
            [result] if is_arithmetic(op) && is_full(result) => match m.ty(result).lanes() {
                ..8 => points += weight,
                _ => full += weight,
            },
            _ => {}
        }
    }
    // Split, each of those ops would take a register for each element, and gain no lane.
    full + points / POINT_DISCOUNT > others
        || others <= accesses && (1..=MAX_OPS_PER_ACCESS * accesses).contains(&arithmetic)
}
