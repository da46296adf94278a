//! The ops that run other transforms. As in MLIR, an inner region may leave out an empty `yield`.

use kiln_ir::builtin::SYMBOL_NAME;
use kiln_ir::def::{Any, EnumAttr, Many, Maybe, SEGMENT_SIZES, SymbolName, SymbolRef};
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, AttrData, Block, Module, Name, Op, OpState, Symbol, Type, Value};

use super::{DIALECT, Dictionaries, OpIndex, SymbolRefs};

kiln_ir::enum_attr! {
    /// What a sequence does about a silenceable failure.
    pub enum Failures("") { Propagate(1) = "propagate", Suppress(2) = "suppress" }
}

kiln_ir::ops! {
    /// A sequence that others can call. Each argument is marked `transform.readonly` or
    /// `transform.consumed`.
    NamedSequence = "transform.named_sequence" {
        attributes: { sym_name: SymbolName, function_type: Type },
        extras: { arg_attrs: Option<Dictionaries>, sym_visibility: Option<Symbol> },
        regions: [body],
        traits: [IsolatedFromAbove, SingleBlock],
        custom: (print_named_sequence, parse_named_sequence),
    }

    /// Runs its body once.
    Sequence = "transform.sequence" {
        operands: { root: Maybe<Any>, extra_bindings: Many<Any> },
        attributes: { failure_propagation_mode: Failures },
        results: Any,
        regions: [body],
        traits: [SingleBlock, NoTerminator],
        custom: (print_sequence, parse_sequence),
    }

    /// Runs a named sequence.
    Include = "transform.include" {
        operands: { arguments: Many<Any> },
        attributes: { target: SymbolRef, failure_propagation_mode: Failures },
        results: Any,
        format: "$target `failures` `(` $failure_propagation_mode `)` `(` $arguments `)` attr-dict `:` functional-type",
    }

    /// Gives the results of the op around it.
    Yield = "transform.yield" {
        operands: { handles: Many<Any> },
        traits: [Terminator],
        format: "$handles attr-dict ( `:` type($handles)^ )?",
    }

    /// Runs each region on the payload as it was, until one has no silenceable failure.
    Alternatives = "transform.alternatives" {
        operands: { scope: Maybe<Any> },
        results: Any,
        regions: [first],
        traits: [IsolatedFromAbove, SingleBlock, NoTerminator, VariadicRegions],
        custom: (print_alternatives, parse_alternatives),
    }

    /// Runs its body for each entry of its operands, and joins what that yields.
    Foreach = "transform.foreach" {
        operands: { targets: Many<Any> },
        attributes: { with_zip_shortest: bool },
        results: Any,
        regions: [body],
        traits: [SingleBlock, NoTerminator],
        custom: (print_foreach, parse_foreach),
    }

    /// For each op inside `root`, inner ones first, runs the action of the first matcher that
    /// accepts it. Gives `root` again, and then what the actions yielded.
    ForeachMatch = "transform.foreach_match" {
        operands: { root: Any, forwarded_inputs: Many<Any> },
        attributes: {
            restrict_root: bool, flatten_results: bool, matchers: SymbolRefs, actions: SymbolRefs,
        },
        results: Any,
        custom: (print_foreach_match, parse_foreach_match),
    }

    /// Joins what `matcher` yields for `root` and each op inside it, inner ones first.
    CollectMatching = "transform.collect_matching" {
        operands: { root: Any },
        attributes: { matcher: SymbolRef },
        results: Any,
        format: "$matcher `in` $root attr-dict `:` functional-type",
    }
}

const FUNCTION_TYPE: Name = Name("function_type");
const ARG_ATTRS: Name = Name("arg_attrs");
const VISIBILITY: Name = Name("sym_visibility");
const MODE: Name = Name("failure_propagation_mode");
const ZIP_SHORTEST: Name = Name("with_zip_shortest");
const MATCH_FLAGS: [Name; 2] = [Name("restrict_root"), Name("flatten_results")];
const PAIRS: [Name; 2] = [Name("matchers"), Name("actions")];

impl NamedSequence {
    pub fn block(self, m: &Module) -> Option<Block> {
        m.entry_block(self.body(m))
    }

    /// Those of the arguments, and those of the results.
    pub fn types(self, m: &Module) -> (&[Type], &[Type]) {
        m.params_and_results(self.function_type(m))
            .unwrap_or_default()
    }

    fn attrs_of(self, m: &Module, argument: usize) -> Option<Attr> {
        self.arg_attrs(m)?.get(argument).copied()
    }

    pub fn marks(self, m: &Module, argument: usize, mark: &str) -> bool {
        (self.attrs_of(m, argument)).is_some_and(|attrs| m.attr_entry(attrs, mark).is_some())
    }
}

/// The handles that `block` yields.
pub fn yielded(m: &Module, block: Block) -> &[Value] {
    m.terminator(block).map_or(&[], |end| m.operands(end))
}

fn print_named_sequence(p: &mut Printer, op: Op) {
    let (m, sequence) = (p.module, NamedSequence(op));
    if let Some(visibility) = sequence.sym_visibility(m) {
        p.display(format_args!(" {}", m.str(visibility)));
    }
    p.write(" ");
    p.symbol(sequence.sym_name(m));
    p.write("(");
    let (params, results) = sequence.types(m);
    p.list(params.iter().enumerate(), |p, (index, &ty)| {
        match sequence.block(m).and_then(|block| m.args(block).get(index)) {
            Some(&arg) => p.argument(arg),
            None => p.ty(ty),
        }
        if let Some(attrs) = sequence.attrs_of(m, index) {
            p.write(" ");
            p.attr(attrs);
        }
    });
    p.write(")");
    if !results.is_empty() {
        p.write(" -> ");
        p.result_types(results);
    }
    p.attr_dict(
        op,
        &[SYMBOL_NAME, FUNCTION_TYPE, ARG_ATTRS, VISIBILITY],
        true,
    );
    if sequence.block(m).is_some() {
        p.write(" ");
        p.region(sequence.body(m), false);
    }
}

fn parse_named_sequence(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    if let Some(word) = ["private", "public", "nested"]
        .into_iter()
        .find(|word| p.eat(word))
    {
        state.attrs.push((VISIBILITY, p.module.string_attr(word)));
    }
    state.attrs.push((SYMBOL_NAME, Attr::String(p.symbol()?)));
    let (mut arg_attrs, mut has_attrs) = (Vec::new(), false);
    let args = p.delimited("(", ")", |p| {
        let arg = p.parameter()?;
        let attrs = if p.at("{") {
            p.dictionary(None)?
        } else {
            Vec::new()
        };
        has_attrs |= !attrs.is_empty();
        arg_attrs.push(p.module.intern_attr(AttrData::Dictionary(attrs)));
        Ok(arg)
    })?;
    if has_attrs {
        state
            .attrs
            .push((ARG_ATTRS, p.module.intern_attr(AttrData::Array(arg_attrs))));
    }
    let results = if p.eat("->") {
        p.result_types()?
    } else {
        Vec::new()
    };
    let params: Vec<Type> = args.iter().map(|arg| arg.1).collect();
    let ty = p.module.function_type(&params, &results);
    state.attrs.push((FUNCTION_TYPE, Attr::Type(ty)));
    p.attr_dict(state, true)?;
    if p.at("{") {
        state.regions.push(p.region(&args)?);
    }
    Ok(())
}

/// ` %a, %b FLAG : A, B -> C`, each part only if there is something to say.
fn print_head(p: &mut Printer, op: Op, flag: &str) {
    let (operands, results) = (p.module.operands(op), p.module.results(op));
    if !operands.is_empty() {
        p.write(" ");
        p.values(operands);
        p.display(format_args!("{flag} : "));
        p.types_of(operands);
    }
    if !results.is_empty() {
        p.write(" -> ");
        p.types_of(results);
    }
}

/// `: A, B -> C`, where either list may stand in parentheses.
fn parse_head_types(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    if !state.operands.is_empty() {
        p.expect(":")?;
        let is_enclosed = p.eat("(");
        p.types_of(&state.operands)?;
        if is_enclosed {
            p.expect(")")?;
        }
    }
    if p.eat("->") {
        state.result_types = p.result_types()?.into();
        while p.eat(",") {
            state.result_types.push(p.ty()?);
        }
    }
    Ok(())
}

fn print_sequence(p: &mut Printer, op: Op) {
    print_head(p, op, "");
    let mode = Sequence(op).failure_propagation_mode(p.module);
    p.display(format_args!(" failures({})", mode.keyword()));
    p.attr_dict(op, &[MODE, SEGMENT_SIZES], true);
    p.write(" ");
    p.region(Sequence(op).body(p.module), true);
}

fn parse_sequence(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    let operands = p.operands()?;
    let (root, extra_bindings) = operands.split_at(operands.len().min(1));
    state.set_operand_groups(&mut p.module, &[root, extra_bindings]);
    parse_head_types(p, state)?;
    p.expect("failures")?;
    p.expect("(")?;
    state.attrs.push((MODE, p.enum_case(Failures::DEF)?));
    p.expect(")")?;
    p.attr_dict(state, true)?;
    state.regions.push(p.region(&[])?);
    Ok(())
}

fn print_alternatives(p: &mut Printer, op: Op) {
    print_head(p, op, "");
    p.attr_dict(op, &[], true);
    p.write(" ");
    p.list(p.module.regions(op), |p, &region| p.region(region, true));
}

fn parse_alternatives(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    state.operands = p.operands()?.into();
    parse_head_types(p, state)?;
    p.attr_dict(state, true)?;
    while state.regions.is_empty() || p.eat(",") {
        state.regions.push(p.region(&[])?);
    }
    Ok(())
}

fn print_foreach(p: &mut Printer, op: Op) {
    let zips = Foreach(op).with_zip_shortest(p.module);
    print_head(p, op, if zips { " with_zip_shortest" } else { "" });
    p.write(" ");
    p.region(Foreach(op).body(p.module), true);
    p.attr_dict(op, &[ZIP_SHORTEST], false);
}

fn parse_foreach(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    state.operands = p.operands()?.into();
    if p.eat(ZIP_SHORTEST.0) {
        state.attrs.push((ZIP_SHORTEST, Attr::Unit));
    }
    parse_head_types(p, state)?;
    state.regions.push(p.region(&[])?);
    p.attr_dict(state, false)
}

fn print_foreach_match(p: &mut Printer, op: Op) {
    let m = p.module;
    for flag in MATCH_FLAGS
        .into_iter()
        .filter(|&flag| m.attr(op, flag).is_some())
    {
        p.display(format_args!(" {flag}"));
    }
    p.write(" in ");
    p.values(m.operands(op));
    p.write(" ");
    let pairs = ForeachMatch(op)
        .matchers(m)
        .iter()
        .zip(ForeachMatch(op).actions(m));
    p.list(pairs, |p, (&matcher, &action)| {
        p.attr(matcher);
        p.write(" -> ");
        p.attr(action);
    });
    p.attr_dict(op, &[MATCH_FLAGS, PAIRS].concat(), false);
    p.write(" : ");
    p.signature_of(op);
}

fn parse_foreach_match(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    while let Some(flag) = MATCH_FLAGS.into_iter().find(|flag| p.eat(flag.0)) {
        state.attrs.push((flag, Attr::Unit));
    }
    p.expect("in")?;
    state.operands = p.operands()?.into();
    let (mut matchers, mut actions) = (Vec::new(), Vec::new());
    while matchers.is_empty() || p.eat(",") {
        matchers.push(Attr::SymbolRef(p.symbol()?));
        p.expect("->")?;
        actions.push(Attr::SymbolRef(p.symbol()?));
    }
    for (name, list) in PAIRS.into_iter().zip([matchers, actions]) {
        state
            .attrs
            .push((name, p.module.intern_attr(AttrData::Array(list))));
    }
    p.attr_dict(state, false)?;
    p.expect(":")?;
    state.result_types = p.signature_of(&state.operands)?.into();
    Ok(())
}
