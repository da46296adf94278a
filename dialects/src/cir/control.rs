//! Structured control flow.
//!
//! A scope or loop names itself by its block's first argument, its label. Because a label is a
//! value, the exits of a construct are that value's uses, and copies of it need no renaming.

use kiln_ir::def::Many;
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, Block, Builder, Folded, Module, Op, OpState, Region, Type, Value};

use super::{Bit, DIALECT, Data, Func, Label, OpIndex, first_operand_type, require, require_types};

kiln_ir::ops! {
    /// Runs one of two regions. Its results are those of the `cir.yield` that ends it.
    If = "cir.if" {
        operands: { condition: Bit },
        results: Data,
        regions: [then_region, else_region],
        traits: [SingleBlock],
        format: "$condition ( `->` type($results)^ )? attr-dict-with-keyword $then_region `else` $else_region",
        verify: verify_if,
    }

    /// Its operand, with the hint that it is seldom true.
    Unlikely = "cir.unlikely" {
        operands: { condition: Bit },
        result: Bit = first_operand_type,
        traits: [Pure],
        format: "$condition attr-dict",
        fold: fold_unlikely,
    }

    /// Runs its body once. Its results are those of the `cir.break` that names it.
    Scope = "cir.scope" {
        results: Data,
        regions: [body],
        traits: [SingleBlock],
        custom: (print_labelled, parse_labelled),
        verify: verify_scope,
    }

    /// Runs its body with `inits`, and again with the values of each `cir.continue` that names
    /// it. Its results are those of the `cir.break` that names it. It need not end.
    Loop = "cir.loop" {
        operands: { inits: Many<Data> },
        extras: { annotation as "loop_annotation": Option<Attr> },
        results: Data,
        regions: [body],
        traits: [SingleBlock],
        custom: (print_labelled, parse_labelled),
        verify: verify_loop,
    }

    /// Ends the `cir.if` that it is directly in.
    Yield = "cir.yield" {
        operands: { values: Many<Data> },
        traits: [Terminator],
        format: "$values attr-dict",
        verify: verify_yield,
    }

    /// Ends the enclosing scope or loop that `label` names.
    Break = "cir.break" {
        operands: { label: Label, values: Many<Data> },
        traits: [Terminator],
        format: "$label ( `(` $values^ `)` )? attr-dict",
        verify: verify_break,
    }

    /// Starts the next round of the enclosing loop that `label` names.
    Continue = "cir.continue" {
        operands: { label: Label, values: Many<Data> },
        traits: [Terminator],
        format: "$label ( `(` $values^ `)` )? attr-dict",
        verify: verify_continue,
    }

    /// Ends the function, from any depth.
    Return = "cir.return" {
        operands: { values: Many<Data> },
        traits: [Terminator],
        format: "$values attr-dict",
        verify: verify_return,
    }

    /// Ends a block whose end cannot be reached, as after an `if` that neither arm falls out of.
    Unreachable = "cir.unreachable" {
        traits: [Terminator],
        format: "attr-dict",
    }
}

fn fold_unlikely(op: Unlikely, m: &Module) -> Option<Folded> {
    m.constant(op.condition(m)).map(Folded::Constant)
}

fn only_block(module: &Module, region: Region) -> Block {
    module.blocks(region)[0]
}

/// The scope or loop that `label` names.
pub fn labelled_op(module: &Module, label: Value) -> Op {
    let block = module.defining_block(label);
    block
        .and_then(|block| module.block_owner(block))
        .expect("a label belongs to a construct")
}

/// The label of a scope or loop.
pub fn label_of(module: &Module, construct: Op) -> Value {
    module.args(only_block(module, module.regions(construct)[0]))[0]
}

/// The construct that a `yield`, `break` or `continue` goes to, and the values that it carries.
pub fn exit_of(module: &Module, op: Op) -> Option<(Op, &[Value])> {
    let operands = module.operands(op);
    if module.is::<Yield>(op) {
        Some((module.parent_op(op)?, operands))
    } else if module.is::<Break>(op) || module.is::<Continue>(op) {
        Some((labelled_op(module, operands[0]), &operands[1..]))
    } else {
        None
    }
}

/// What the values that `exit` carries to `target` become there.
pub fn receivers_of(module: &Module, exit: Op, target: Op) -> &[Value] {
    match module.is::<Continue>(exit) {
        true => Loop(target).carried(module),
        false => module.results(target),
    }
}

/// The `yield`s or `break`s that give an `if`, scope or loop its results.
pub fn result_exits(module: &Module, construct: Op) -> Vec<Op> {
    if module.is::<If>(construct) {
        let ends = module
            .inner_blocks(construct)
            .filter_map(|block| module.last_op(block));
        return ends.filter(|&end| module.is::<Yield>(end)).collect();
    }
    module
        .users(label_of(module, construct))
        .filter(|&exit| module.is::<Break>(exit))
        .collect()
}

impl If {
    /// An `if` with two empty blocks.
    pub fn create(builder: &mut Builder, condition: Value, types: &[Type]) -> If {
        let op = If::build(builder, condition, types);
        for region in [op.then_region(builder), op.else_region(builder)] {
            builder.append_block(region, &[]);
        }
        op
    }

    pub fn then_block(self, module: &Module) -> Block {
        only_block(module, self.then_region(module))
    }

    pub fn else_block(self, module: &Module) -> Block {
        only_block(module, self.else_region(module))
    }
}

impl Scope {
    /// A scope with an empty block.
    pub fn create(builder: &mut Builder, types: &[Type]) -> Scope {
        let op = Scope::build(builder, types);
        let region = op.body(builder);
        builder.append_block(region, &[Type::LABEL]);
        op
    }

    pub fn block(self, module: &Module) -> Block {
        only_block(module, self.body(module))
    }

    pub fn label(self, module: &Module) -> Value {
        label_of(module, self.0)
    }
}

impl Loop {
    /// A loop with an empty block.
    pub fn create(builder: &mut Builder, inits: &[Value], types: &[Type]) -> Loop {
        let op = Loop::build(builder, inits, types);
        let (region, mut arg_types) = (op.body(builder), builder.types_of(inits));
        arg_types.insert(0, Type::LABEL);
        builder.append_block(region, &arg_types);
        op
    }

    pub fn block(self, module: &Module) -> Block {
        only_block(module, self.body(module))
    }

    pub fn label(self, module: &Module) -> Value {
        label_of(module, self.0)
    }

    /// The values that change from round to round.
    pub fn carried(self, module: &Module) -> &[Value] {
        &module.args(self.block(module))[1..]
    }

    pub fn continues(self, module: &Module) -> Vec<Continue> {
        module
            .users(self.label(module))
            .filter_map(|exit| module.cast(exit))
            .collect()
    }
}

/// `%label(%carried = %init : i32) -> f32 { … }`
fn print_labelled(p: &mut Printer, op: Op) {
    let m = p.module;
    let args = m.args(only_block(m, m.regions(op)[0]));
    p.write(" ");
    p.value(args[0]);
    if args.len() > 1 {
        p.write("(");
        p.list(args[1..].iter().zip(m.operands(op)), |p, (&arg, &init)| {
            p.value(arg);
            p.write(" = ");
            p.argument(init);
        });
        p.write(")");
    }
    if !m.results(op).is_empty() {
        p.write(" -> ");
        p.types_of(m.results(op));
    }
    p.attr_dict(op, &[], true);
    p.write(" ");
    p.region(m.regions(op)[0], false);
}

fn parse_labelled(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    let mut args = vec![(p.argument_name()?, Type::LABEL)];
    if p.at("(") {
        p.delimited("(", ")", |p| {
            let name = p.argument_name()?;
            p.expect("=")?;
            let init = p.operand()?;
            p.expect(":")?;
            p.types_of(&[init])?;
            state.operands.push(init);
            args.push((name, p.module.ty(init)));
            Ok(())
        })?;
    }
    if p.eat("->") {
        state.result_types = p.counted_types(p.result_count())?.into();
    }
    p.attr_dict(state, true)?;
    state.regions.push(p.region(&args)?);
    Ok(())
}

fn verify_region(m: &Module, region: Region, arg_types: &[Type]) -> Result<(), String> {
    let block = m.entry_block(region).ok_or("has an empty region")?;
    require_types(m, m.args(block), arg_types, "its block's arguments")
}

fn verify_if(op: If, m: &Module) -> Result<(), String> {
    m.regions(op.0)
        .iter()
        .try_for_each(|&region| verify_region(m, region, &[]))
}

fn verify_scope(op: Scope, m: &Module) -> Result<(), String> {
    verify_region(m, op.body(m), &[Type::LABEL])
}

fn verify_loop(op: Loop, m: &Module) -> Result<(), String> {
    crate::llvm::loop_annotation::verify(m, op.0)?;
    verify_region(
        m,
        op.body(m),
        &[&[Type::LABEL], &m.types_of(op.inits(m))[..]].concat(),
    )
}

fn verify_yield(op: Yield, m: &Module) -> Result<(), String> {
    let parent = m.parent_op(op.0).and_then(|parent| m.cast::<If>(parent));
    let parent = parent.ok_or("must be directly in a 'cir.if'")?;
    require_types(
        m,
        op.values(m),
        &m.types_of(parent.results(m)),
        "the results",
    )
}

fn verify_break(op: Break, m: &Module) -> Result<(), String> {
    let target = labelled_op(m, op.label(m));
    require(
        m.is::<Scope>(target) || m.is::<Loop>(target),
        "must name a scope or a loop",
    )?;
    require_types(
        m,
        op.values(m),
        &m.types_of(m.results(target)),
        "the results",
    )
}

fn verify_continue(op: Continue, m: &Module) -> Result<(), String> {
    let target = m
        .cast::<Loop>(labelled_op(m, op.label(m)))
        .ok_or("must name a loop")?;
    require_types(
        m,
        op.values(m),
        &m.types_of(target.inits(m)),
        "the next round",
    )
}

fn verify_return(op: Return, m: &Module) -> Result<(), String> {
    let function = m
        .ancestors(op.0)
        .find_map(|op| m.cast::<Func>(op))
        .ok_or("must be in a 'cir.func'")?;
    require_types(
        m,
        op.values(m),
        function.result_types(m),
        "the function's results",
    )
}
