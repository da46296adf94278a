//! Adds steps to the default schedule, in the transform dialect.

use kiln_compiler::Schedule;
use kiln_ir::{
    Attr, AttrData, Builder, InsertPoint, Module, Name, Op, Span, Symbol, Type, TypeData, Value,
};
use kiln_transform::ENTRY;
use kiln_transform::ops::{
    ApplyRegisteredPass, CollectMatching, Failures, Foreach, MatchOperationName, MatchParamCmpI,
    NamedSequence, NumAssociations, ParamConstant, Predicate, Sequence, Yield,
};
use serde::Deserialize;

/// The name of an option of a pass, and its value.
pub type PassOption = (&'static str, OptionValue);

#[derive(Deserialize)]
#[serde(untagged)]
pub enum OptionValue {
    Number(i64),
    List(Vec<i64>),
}

pub struct Script {
    module: Module,
    /// The `yield` of the main sequence. Steps go before it.
    end: Op,
    /// The handle to the whole payload, which each pass on it replaces.
    payload: Value,
}

impl Script {
    pub fn standard() -> Script {
        let module = Schedule::standard().script().clone();
        let find_end = || {
            let main: NamedSequence = module.cast(module.lookup(ENTRY)?)?;
            let end = module.terminator(main.block(&module)?)?;
            Some((end, module.result(module.prev_op(end)?)))
        };
        let (end, payload) = find_end().expect("the default schedule ends with a pass");
        Script {
            module,
            end,
            payload,
        }
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Runs `pass` on the whole payload.
    pub fn on_module(&mut self, pass: &str, options: &[PassOption]) {
        let b = &mut Builder::before(&mut self.module, self.end);
        self.payload = apply_pass(b, self.payload, pass, options);
    }

    /// Runs `pass` on each nest of just so many `loops`, and passes over those that it fails on.
    pub fn on_nests(&mut self, pass: &str, options: &[PassOption], loops: u32) {
        let matcher = nest_matcher(&mut self.module, loops);
        let b = &mut Builder::before(&mut self.module, self.end);
        let handle = b.ty(self.payload);
        let nests = collect(b, self.payload, matcher);

        let body = Foreach::build(b, &[nests], false, &[]).body(b);
        let block = b.append_block(body, &[handle]);
        let nest = b.args(block)[0];
        let b = &mut b.at_end(block);
        let body = Sequence::build(b, Some(nest), &[], Failures::Suppress, &[]).body(b);
        let block = b.append_block(body, &[handle]);
        let nest = b.args(block)[0];
        apply_pass(&mut b.at_end(block), nest, pass, options);
    }
}

fn apply_pass(b: &mut Builder, target: Value, pass: &str, options: &[PassOption]) -> Value {
    let number = |&number: &i64| Attr::int(number, Type::I64);
    let entries = options.iter().map(|(name, value)| {
        let value = match value {
            OptionValue::Number(value) => number(value),
            OptionValue::List(items) => {
                b.intern_attr(AttrData::Array(items.iter().map(number).collect()))
            }
        };
        (Name(name), value)
    });
    let entries: Vec<_> = entries.collect();
    let options = (!entries.is_empty()).then(|| b.intern_attr(AttrData::Dictionary(entries)));
    let (pass, handle) = (b.symbol(pass), b.ty(target));
    ApplyRegisteredPass::build(b, target, &[], pass, options, handle)
}

/// The ops in `root` that `matcher` accepts.
fn collect(b: &mut Builder, root: Value, matcher: Symbol) -> Value {
    let handle = b.ty(root);
    let found = CollectMatching::build(b, root, matcher, &[handle]);
    b.result(found.0)
}

/// Accepts a loop that holds so many `loops`, counting itself.
fn nest_matcher(m: &mut Module, loops: u32) -> Symbol {
    let is_loop = loop_matcher(m, "is_loop", |_, _| {});
    loop_matcher(m, &format!("is_nest_of_{loops}"), |b, op| {
        let number = b.intern_type(TypeData::Opaque("transform.param<i64>".into()));
        let inside = collect(b, op, is_loop);
        let count = NumAssociations::build(b, inside, number);
        let wanted = ParamConstant::build(b, Attr::int(loops.into(), Type::I64), number);
        MatchParamCmpI::build(b, count, wanted, Predicate::Eq);
    })
}

/// Defines `name`, unless it is there, to accept the loops that pass the tests of `add_tests`.
fn loop_matcher(m: &mut Module, name: &str, add_tests: impl FnOnce(&mut Builder, Value)) -> Symbol {
    let symbol = m.symbol(name);
    if m.named(symbol).is_some() {
        return symbol;
    }
    let handle = m.intern_type(TypeData::Opaque("transform.any_op".into()));
    let signature = m.function_type(&[handle], &[handle]);
    let readonly = vec![(Name("transform.readonly"), Attr::Unit)];
    let readonly = m.intern_attr(AttrData::Dictionary(readonly));
    let names = [m.string_attr("cir.loop")];

    let end = InsertPoint::End(m.body());
    let b = &mut Builder::new(m, end, Span::UNKNOWN);
    let sequence = NamedSequence::build(b, symbol, signature);
    sequence.set_arg_attrs(b, Some(&[readonly]));
    let body = sequence.body(b);
    let block = b.append_block(body, &[handle]);
    let op = b.args(block)[0];
    let b = &mut b.at_end(block);
    MatchOperationName::build(b, op, &names);
    add_tests(b, op);
    Yield::build(b, &[op]);
    symbol
}
