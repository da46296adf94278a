//! Runs cir for one work-item. It shares no arithmetic with the folds, and panics on an access
//! outside its object.

use std::collections::{BTreeSet, HashMap};

use kiln_dialects::cir::{self, AnyOp, BinaryKind, CastKind, Func, Global, Predicate};
use kiln_ir::{Attr, Block, Module, Op, Symbol, Type, Value};

/// The bits of each lane, zero-extended. A pointer is an object's number and an offset in it.
pub type Lanes = Vec<u64>;

const OFFSET_BITS: u32 = 12;
const POISON: u64 = 0xA5A5_A5A5_A5A5_A5A5;

pub fn pointer_to(object: usize) -> u64 {
    (object as u64) << OFFSET_BITS
}

/// All that a run shows to the outside.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    /// The buffers at each barrier, and at the end.
    snapshots: Vec<Vec<Vec<u8>>>,
    written: BTreeSet<u64>,
    volatile_accesses: usize,
}

/// Runs `kernel`. The first objects are `buffers`.
pub fn run(m: &Module, kernel: Func, args: &[u64], buffers: &[Vec<u8>]) -> Outcome {
    let mut machine = Machine {
        m,
        values: HashMap::new(),
        objects: buffers.to_vec(),
        buffer_count: buffers.len(),
        allocas: HashMap::new(),
        globals: HashMap::new(),
        outcome: Outcome {
            snapshots: Vec::new(),
            written: BTreeSet::new(),
            volatile_accesses: 0,
        },
    };
    machine.call(kernel, args.iter().map(|&arg| vec![arg]).collect());
    machine.synchronize();
    machine.outcome
}

enum Exit {
    Yield,
    Break(Value),
    Continue(Value),
    Return,
}

struct Machine<'m> {
    m: &'m Module,
    values: HashMap<Value, Lanes>,
    objects: Vec<Vec<u8>>,
    buffer_count: usize,
    allocas: HashMap<Op, usize>,
    globals: HashMap<Symbol, usize>,
    outcome: Outcome,
}

impl Machine<'_> {
    fn call(&mut self, func: Func, args: Vec<Lanes>) -> Vec<Lanes> {
        let body = func.block(self.m).unwrap();
        self.set(self.m.args(body), args);
        self.block(body).1
    }

    fn set(&mut self, values: &[Value], contents: Vec<Lanes>) {
        assert_eq!(values.len(), contents.len());
        for (&value, lanes) in values.iter().zip(contents) {
            let mask = u64::MAX >> (64 - self.bits(self.m.ty(value)));
            self.values
                .insert(value, lanes.iter().map(|lane| lane & mask).collect());
        }
    }

    fn bits(&self, ty: Type) -> u32 {
        cir::element_bits(self.m, ty)
    }

    fn block(&mut self, block: Block) -> (Exit, Vec<Lanes>) {
        let m = self.m;
        for op in m.ops(block) {
            let data = m
                .operands(op)
                .iter()
                .filter(|&&value| m.ty(value) != Type::LABEL);
            let inputs: Vec<Lanes> = data.map(|value| self.values[value].clone()).collect();
            let results = match AnyOp::of(m, op) {
                AnyOp::Yield(_) => return (Exit::Yield, inputs),
                AnyOp::Break(op) => return (Exit::Break(op.label(m)), inputs),
                AnyOp::Continue(op) => return (Exit::Continue(op.label(m)), inputs),
                AnyOp::Return(_) => return (Exit::Return, inputs),
                AnyOp::If(_) | AnyOp::Scope(_) | AnyOp::Loop(_) => match self.construct(op, inputs)
                {
                    (Exit::Yield, results) => results,
                    outer => return outer,
                },
                AnyOp::Call(call) => {
                    self.call(Func(m.lookup(m.str(call.callee(m))).unwrap()), inputs)
                }
                _ => self.simple_op(op, &inputs).into_iter().collect(),
            };
            self.set(m.results(op), results);
        }
        unreachable!("a block ends in a terminator")
    }

    /// Gives `Exit::Yield` if the op after it is next.
    fn construct(&mut self, op: Op, mut inputs: Vec<Lanes>) -> (Exit, Vec<Lanes>) {
        let blocks: Vec<Block> = self.m.inner_blocks(op).collect();
        let Some((&label, carried)) = self.m.args(blocks[0]).split_first() else {
            return self.block(blocks[1 - inputs[0][0] as usize]);
        };
        for _ in 0..10_000 {
            self.set(carried, inputs);
            match self.block(blocks[0]) {
                (Exit::Continue(target), values) if target == label => inputs = values,
                (Exit::Break(target), values) if target == label => return (Exit::Yield, values),
                outer => return outer,
            }
        }
        panic!("a loop does not end")
    }

    fn simple_op(&mut self, op: Op, x: &[Lanes]) -> Option<Lanes> {
        let m = self.m;
        let Some(ty) = m.results(op).first().map(|&result| m.ty(result)) else {
            self.effect(op, x);
            return None;
        };
        let from = m.operands(op).first().map_or(ty, |&value| m.ty(value));
        let (from_bits, bits) = (self.bits(from), self.bits(ty));
        let at = |operand: usize, lane: usize| *x[operand].get(lane).unwrap_or(&x[operand][0]);
        let each =
            |lane: &mut dyn FnMut(usize) -> u64| (0..ty.lanes() as usize).map(lane).collect();
        Some(match AnyOp::of(m, op) {
            AnyOp::Constant(op) => match op.value(m) {
                Attr::Float(bits, _) => vec![bits],
                number => vec![number.as_int().unwrap() as u64],
            },
            AnyOp::Poison(_) => each(&mut |_| POISON),
            AnyOp::Binary(op) => each(&mut |i| binary(op.kind(m), at(0, i), at(1, i), bits)),
            AnyOp::Negate(_) => each(&mut |i| at(0, i) ^ 1 << (bits - 1)),
            AnyOp::Compare(op) => {
                each(&mut |i| compare(op.predicate(m), at(0, i), at(1, i), from_bits).into())
            }
            AnyOp::Cast(op) if op.kind(m) == CastKind::Bitcast => {
                let bit = |n: u32| x[0][(n / from_bits) as usize] >> (n % from_bits) & 1;
                each(&mut |i| (0..bits).map(|n| bit(i as u32 * bits + n) << n).sum())
            }
            AnyOp::Cast(op) => each(&mut |i| cast(op.kind(m), at(0, i), from_bits, bits)),
            AnyOp::Select(_) => each(&mut |i| at(2 - at(0, i) as usize, i)),
            AnyOp::Splat(_) => each(&mut |_| x[0][0]),
            AnyOp::Vector(_) => x.concat(),
            AnyOp::Extract(_) => vec![x[0][x[1][0] as usize]],
            AnyOp::Insert(_) => each(&mut |i| {
                if i as u64 == x[1][0] {
                    x[2][0]
                } else {
                    x[0][i]
                }
            }),
            AnyOp::Shuffle(op) => each(&mut |i| x.concat()[op.picks(m)[i] as usize]),
            AnyOp::Offset(op) => {
                each(&mut |i| at(0, i).wrapping_add(at(1, i).wrapping_mul(op.scale(m))))
            }
            AnyOp::CallBuiltin(op) => {
                assert_eq!(m.str(op.name(m)), "min");
                let less = if op.unsigned(m) {
                    Predicate::Ult
                } else {
                    Predicate::Slt
                };
                each(&mut |i| at(compare(less, at(1, i), at(0, i), bits).into(), i))
            }
            AnyOp::Alloca(alloca) => vec![self.alloca(op, alloca.size(m))],
            AnyOp::AddressOf(op) => vec![self.global(op.global(m))],
            AnyOp::Load(load) => {
                self.outcome.volatile_accesses += usize::from(load.volatile(m));
                let is_on = |i| x.get(1).is_none_or(|mask| mask[i] == 1);
                each(&mut |i| {
                    if is_on(i) {
                        self.read(lane_address(&x[0], i, bits), bits)
                    } else {
                        0
                    }
                })
            }
            other => panic!("cannot run {other:?}"),
        })
    }

    fn effect(&mut self, op: Op, x: &[Lanes]) {
        let m = self.m;
        match AnyOp::of(m, op) {
            AnyOp::Store(store) => {
                self.outcome.volatile_accesses += usize::from(store.volatile(m));
                let bits = self.bits(m.ty(store.value(m)));
                for (i, lane) in x[1].iter().enumerate() {
                    if x.get(2).is_none_or(|mask| mask[i] == 1) {
                        self.write(
                            lane_address(&x[0], i, bits),
                            &lane.to_le_bytes()[..bits as usize / 8],
                        );
                    }
                }
            }
            AnyOp::CopyBytes(copy) => {
                let bytes = self.bytes(x[1][0], copy.size(m) as usize).to_vec();
                self.write(x[0][0], &bytes);
            }
            AnyOp::Fill(fill) => self.write(x[0][0], &vec![0; fill.size(m) as usize]),
            AnyOp::Barrier(_) => self.synchronize(),
            other => panic!("cannot run {other:?}"),
        }
    }

    /// Other work-items see the buffers, and change every byte.
    fn synchronize(&mut self) {
        let buffers = &mut self.objects[..self.buffer_count];
        self.outcome.snapshots.push(buffers.to_vec());
        buffers
            .iter_mut()
            .flatten()
            .for_each(|byte| *byte = byte.wrapping_add(3));
    }

    fn alloca(&mut self, op: Op, size: u64) -> u64 {
        let object = *self.allocas.entry(op).or_insert(self.objects.len());
        self.objects
            .resize(self.objects.len().max(object + 1), Vec::new());
        self.objects[object] = vec![POISON as u8; size as usize];
        pointer_to(object)
    }

    fn global(&mut self, name: Symbol) -> u64 {
        let m = self.m;
        pointer_to(*self.globals.entry(name).or_insert_with(|| {
            let global = Global(m.lookup(m.str(name)).unwrap());
            let mut bytes = m.attr_bytes(global.bytes(m).unwrap()).unwrap().to_vec();
            bytes.resize(global.size(m) as usize, 0);
            self.objects.push(bytes);
            self.objects.len() - 1
        }))
    }

    fn bytes(&mut self, address: u64, size: usize) -> &mut [u8] {
        let offset = address as usize % (1 << OFFSET_BITS);
        &mut self.objects[address as usize >> OFFSET_BITS][offset..offset + size]
    }

    fn read(&mut self, address: u64, bits: u32) -> u64 {
        let bytes = self.bytes(address, bits as usize / 8).iter().rev();
        bytes.fold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.bytes(address, bytes.len()).copy_from_slice(bytes);
        if address < pointer_to(self.buffer_count) {
            self.outcome
                .written
                .extend(address..address + bytes.len() as u64);
        }
    }
}

fn lane_address(addresses: &[u64], lane: usize, bits: u32) -> u64 {
    match addresses {
        [start] => start + lane as u64 * u64::from(bits / 8),
        _ => addresses[lane],
    }
}

fn signed(value: u64, bits: u32) -> i128 {
    i128::from(value) - (i128::from(value >> (bits - 1)) << bits)
}

fn to_float(value: u64, bits: u32) -> f64 {
    if bits == 32 {
        f32::from_bits(value as u32).into()
    } else {
        f64::from_bits(value)
    }
}

fn binary(kind: BinaryKind, a: u64, b: u64, bits: u32) -> u64 {
    use BinaryKind::*;
    macro_rules! float {
        ($operator:tt) => {
            match bits {
                32 => (f32::from_bits(a as u32) $operator f32::from_bits(b as u32)).to_bits().into(),
                _ => (f64::from_bits(a) $operator f64::from_bits(b)).to_bits(),
            }
        };
    }
    match kind {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        SDiv => (signed(a, bits) / signed(b, bits)) as u64,
        SRem => (signed(a, bits) % signed(b, bits)) as u64,
        UDiv => a / b,
        URem => a % b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << b,
        LShr => a >> b,
        AShr => (signed(a, bits) >> b) as u64,
        FAdd => float!(+),
        FSub => float!(-),
        FMul => float!(*),
        FDiv => float!(/),
    }
}

fn compare(predicate: Predicate, a: u64, b: u64, bits: u32) -> bool {
    use Predicate::*;
    let (signed_a, signed_b) = (signed(a, bits), signed(b, bits));
    let (x, y) = (to_float(a, bits), to_float(b, bits));
    let is_unordered = x.is_nan() || y.is_nan();
    match predicate {
        Eq => a == b,
        Ne => a != b,
        Slt => signed_a < signed_b,
        Sle => signed_a <= signed_b,
        Sgt => signed_a > signed_b,
        Sge => signed_a >= signed_b,
        Ult => a < b,
        Ule => a <= b,
        Ugt => a > b,
        Uge => a >= b,
        Oeq => x == y,
        One => x != y && !is_unordered,
        Olt => x < y,
        Ole => x <= y,
        Ogt => x > y,
        Oge => x >= y,
        Ord => !is_unordered,
        Une => x != y,
        Uno => is_unordered,
    }
}

fn cast(kind: CastKind, value: u64, from: u32, to: u32) -> u64 {
    macro_rules! round {
        ($number:expr) => {
            if to == 32 {
                ($number as f32).to_bits().into()
            } else {
                ($number as f64).to_bits()
            }
        };
    }
    match kind {
        CastKind::SExt => signed(value, from) as u64,
        CastKind::FloatToFloat => round!(to_float(value, from)),
        CastKind::SignedToFloat => round!(signed(value, from)),
        CastKind::UnsignedToFloat => round!(value),
        CastKind::FloatToSigned => to_float(value, from) as i64 as u64,
        CastKind::FloatToUnsigned => to_float(value, from) as u64,
        _ => value,
    }
}
