//! How instrumented code talks to the checker: by calls, and through its board.

use kiln_abi::check::{Hook, Site};
use kiln_dialects::cir::{BinaryKind, Build, Call, CastKind, Func, Offset, Query, WorkItem};
use kiln_ir::{AddressSpace, Builder, Symbol, Type, Value};
use rustc_hash::FxHashMap;

pub const WORD_SIZE: u64 = size_of::<usize>() as u64;

pub struct Hooks {
    declared: FxHashMap<Hook, Symbol>,
    /// The work-item's position in its group.
    pub item: Value,
    board: Value,
    pub sites: Vec<Site>,
}

pub fn number(b: &mut Builder, number: usize) -> Value {
    b.int(number as i64, Type::INDEX)
}

pub fn as_index(b: &mut Builder, value: Value) -> Value {
    match b.ty(value).is_pointer() {
        true => b.convert(CastKind::PointerToIndex, value, Type::INDEX),
        false => b.resize(value, Type::INDEX, false),
    }
}

impl Hooks {
    pub fn add_site(&mut self, b: &mut Builder, site: Site) -> Value {
        self.sites.push(site);
        number(b, self.sites.len() - 1)
    }

    /// `b` is at the start of the kernel.
    pub fn new(b: &mut Builder) -> Hooks {
        let item = (0..3).rev().fold(number(b, 0), |outer, dimension| {
            let dimension = b.int(dimension, Type::I32);
            let [size, id] = [Query::LocalSize, Query::LocalId]
                .map(|query| WorkItem::build(b, dimension, query));
            let before = b.binary(BinaryKind::Mul, outer, size);
            b.binary(BinaryKind::Add, before, id)
        });
        let mut hooks = Hooks {
            declared: FxHashMap::default(),
            item,
            board: item,
            sites: Vec::new(),
        };
        let address = hooks.ask(b, Hook::Board, &[]);
        let ty = Type::ptr(AddressSpace::Global);
        hooks.board = b.convert(CastKind::IndexToPointer, address, ty);
        hooks
    }

    pub fn read_board(&self, b: &mut Builder, word: usize) -> Value {
        let address = b.offset_bytes(self.board, (word as u64 * WORD_SIZE) as i64);
        b.load(address, Type::INDEX, WORD_SIZE)
    }

    /// The address of this work-item's word in a list on the board.
    pub fn own_word(&self, b: &mut Builder, first_word: usize) -> Value {
        let word = b.binary_int(BinaryKind::Add, self.item, first_word as i64);
        Offset::build(b, self.board, word, WORD_SIZE)
    }

    /// Pointers and integers among `args` become indices.
    pub fn call(&mut self, b: &mut Builder, hook: Hook, args: &[Value]) -> Call {
        let results = &[Type::INDEX][..usize::from(hook.has_result())];
        let callee = *self.declared.entry(hook).or_insert_with(|| {
            let (params, end) = (vec![Type::INDEX; args.len()], b.body());
            Func::declare(&mut b.at_end(end), hook.symbol(), &params, results).sym_name(b)
        });
        let args: Vec<Value> = args.iter().map(|&arg| as_index(b, arg)).collect();
        Call::build(b, &args, callee, results)
    }

    /// Calls a hook that has a result.
    pub fn ask(&mut self, b: &mut Builder, hook: Hook, args: &[Value]) -> Value {
        self.call(b, hook, args).results(b)[0]
    }
}
