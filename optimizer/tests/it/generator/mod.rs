//! Random structured programs, shaped as the frontend makes them: every variable is an alloca.
//! They always end, read nothing that is unset, and do nothing undefined.

mod expressions;
mod statements;

use kiln_abi::target::AddressBits;
use kiln_dialects::cir::{self, Build, Func, Global, Return};
use kiln_ir::{AddressSpace, Builder, InsertPoint, Module, Span, Type, Value};

/// The size of each buffer, and of the largest variable.
pub const OBJECT_SIZE: u64 = 64;

const GLOBAL: Type = Type::ptr(AddressSpace::Global);
const CONSTANT: Type = Type::ptr(AddressSpace::Constant);

/// Every function takes two buffers, a third that is empty unless the count is not zero, the
/// count, and any number.
const PARAMS: [Type; 5] = [GLOBAL, GLOBAL, GLOBAL, Type::I32, Type::I32];

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ z >> 31
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.next() % limit
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize]
    }
}

#[derive(Clone, Copy)]
struct Variable {
    address: Value,
    size: u64,
    /// The type that most accesses have.
    ty: Type,
    is_indexed: bool,
}

struct Generator {
    random: Random,
    callees: Vec<Func>,
    args: Vec<Value>,
    variables: Vec<Variable>,
    /// Those of the enclosing loops, which only their loops write.
    counters: Vec<Value>,
    /// What may be broken out of, and whether it may also be continued.
    labels: Vec<(Value, bool)>,
    has_result: bool,
}

/// A module whose function `main` has [`PARAMS`].
pub fn program(seed: u64) -> Module {
    let mut module = Module::default();
    let mut random = Random(seed);
    cir::set_address_bits(
        &mut module,
        random.pick(&[AddressBits::Bits32, AddressBits::Bits64]),
    );
    let point = InsertPoint::End(module.body());
    let b = &mut Builder::new(&mut module, point, Span::UNKNOWN);
    let bytes: Vec<u8> = (0..OBJECT_SIZE - 5).map(|_| random.next() as u8).collect();
    let (name, bytes) = (b.symbol("table"), b.bytes_attr(&bytes));
    Global::build(b, name, CONSTANT, OBJECT_SIZE, 16, Some(bytes));
    let mut generator = Generator {
        random,
        callees: Vec::new(),
        args: Vec::new(),
        variables: Vec::new(),
        counters: Vec::new(),
        labels: Vec::new(),
        has_result: true,
    };
    for number in 0..generator.random.below(3) {
        generator.function(b, &format!("helper{number}"), 1);
    }
    generator.has_result = false;
    generator.function(b, "main", 3);
    module
}

impl Generator {
    fn function(&mut self, b: &mut Builder, name: &str, depth: u32) {
        let results = &[Type::I32][..self.has_result.into()];
        let func = Func::declare(b, name, &PARAMS, results);
        let body = func.add_block(b);
        let b = &mut b.at_end(body);
        self.args = b.args(body).to_vec();
        self.variables.clear();
        for _ in 0..=depth {
            self.declare(b);
        }
        for _ in 0..=depth {
            self.statement(b, depth);
        }
        self.publish_variables(b);
        self.leave_function(b);
        self.callees.push(func);
    }

    /// Makes the first word of each variable count.
    fn publish_variables(&mut self, b: &mut Builder) {
        for (slot, variable) in (0..4).zip(&self.variables) {
            let (value, address) = (
                b.load(variable.address, variable.ty, 1),
                b.offset_bytes(self.args[1], slot * 16),
            );
            b.store(address, value, 1);
        }
    }

    fn leave_function(&mut self, b: &mut Builder) {
        let result = self.has_result.then(|| self.number(b, Type::I32, 1));
        Return::build(b, result.as_slice());
    }
}
