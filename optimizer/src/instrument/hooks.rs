//! Calls from instrumented code to the checker.

use kiln_checker::Hook;
use kiln_dialects::cir::{BinaryKind, Build, Call, CastKind, Func, Query, WorkItem};
use kiln_ir::{Builder, Symbol, Type, Value};
use rustc_hash::FxHashMap;

pub struct Hooks {
    declared: FxHashMap<Hook, Symbol>,
    /// The work-item's position in its group.
    pub item: Value,
}

pub fn number(b: &mut Builder, number: usize) -> Value {
    b.int(number as i64, Type::INDEX)
}

impl Hooks {
    /// `b` is at the start of the kernel.
    pub fn new(b: &mut Builder) -> Hooks {
        let item = (0..3).rev().fold(number(b, 0), |outer, dimension| {
            let dimension = b.int(dimension, Type::I32);
            let [size, id] = [Query::LocalSize, Query::LocalId]
                .map(|query| WorkItem::build(b, dimension, query));
            let before = b.binary(BinaryKind::Mul, outer, size);
            b.binary(BinaryKind::Add, before, id)
        });
        Hooks {
            declared: FxHashMap::default(),
            item,
        }
    }

    /// Pointers and integers among `args` become indices.
    pub fn call(&mut self, b: &mut Builder, hook: Hook, args: &[Value]) -> Call {
        let results = &[Type::INDEX][..usize::from(hook.has_result())];
        let callee = *self.declared.entry(hook).or_insert_with(|| {
            let (params, end) = (vec![Type::INDEX; args.len()], b.body());
            Func::declare(&mut b.at_end(end), hook.symbol(), &params, results).sym_name(b)
        });
        let as_index = |&arg: &Value| match b.ty(arg).is_pointer() {
            true => b.convert(CastKind::PointerToIndex, arg, Type::INDEX),
            false => b.resize(arg, Type::INDEX, false),
        };
        let args: Vec<Value> = args.iter().map(as_index).collect();
        Call::build(b, &args, callee, results)
    }

    /// Calls a hook that has a result.
    pub fn ask(&mut self, b: &mut Builder, hook: Hook, args: &[Value]) -> Value {
        self.call(b, hook, args).results(b)[0]
    }
}
