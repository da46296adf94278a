//! The ops that change the payload, print it or verify it.

use kiln_ir::def::{Any, Many, Maybe};
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, AttrData, Module, Name, NamedAttr, Op, OpState, Symbol, Type, Value};

use super::{DIALECT, OpIndex, Strings};

kiln_ir::ops! {
    /// Gives each op the attribute `name`: a unit, the one entry of `param`, or an entry each.
    Annotate = "transform.annotate" {
        operands: { target: Any, param: Maybe<Any> },
        attributes: { name: Symbol },
        format: "$target $name attr-dict ( `=` $param^ )? `:` type($target) ( `,` type($param)^ )?",
    }

    /// Merges equal ops inside each target.
    ApplyCse = "transform.apply_cse" {
        operands: { target: Any },
        format: "`to` $target attr-dict `:` type($target)",
    }

    /// Erases dead ops inside each target.
    ApplyDce = "transform.apply_dce" {
        operands: { target: Any },
        format: "`to` $target attr-dict `:` type($target)",
    }

    /// Moves out of each loop what is the same in every round.
    ApplyLicm = "transform.apply_licm" {
        operands: { target: Any },
        format: "`to` $target attr-dict `:` type($target)",
    }

    /// Folds the ops inside each target, and applies the patterns that its region names.
    ApplyPatterns = "transform.apply_patterns" {
        operands: { target: Any },
        attributes: { apply_cse: bool, max_iterations: Option<u64>, max_num_rewrites: Option<u64> },
        regions: [patterns],
        traits: [SingleBlock, NoTerminator],
        format: "`to` $target $patterns attr-dict `:` type($target)",
    }

    /// Names the patterns of the pass `canonicalize`.
    Canonicalization = "transform.apply_patterns.canonicalization" {
        format: "attr-dict",
    }

    /// Converts the dialects that its first region names. Fails if an illegal op is left or,
    /// without `partial_conversion`, one that is not listed as legal.
    ApplyConversionPatterns = "transform.apply_conversion_patterns" {
        operands: { target: Any },
        attributes: {
            legal_ops: Option<Strings>, illegal_ops: Option<Strings>,
            legal_dialects: Option<Strings>, illegal_dialects: Option<Strings>,
            partial_conversion: bool, preserve_handles: bool,
        },
        regions: [patterns],
        traits: [SingleBlock, NoTerminator, VariadicRegions],
        custom: (print_conversion, parse_conversion),
    }

    /// Names the patterns of the pass `convert-DIALECT-to-llvm`.
    DialectToLlvm = "transform.apply_conversion_patterns.dialect_to_llvm" {
        attributes: { dialect_name: Symbol },
        format: "$dialect_name attr-dict",
    }

    /// Says how wide `index` becomes.
    LlvmTypeConverter = "transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter" {
        attributes: { index_bitwidth: Option<u64> },
        format: "attr-dict",
    }

    /// Runs a pass on each target. It consumes them, and gives those that are left.
    ApplyRegisteredPass = "transform.apply_registered_pass" {
        operands: { target: Any, dynamic_options: Many<Any> },
        attributes: { pass_name: Symbol, options: Option<Attr> },
        result: Any,
        custom: (print_pass, parse_pass),
    }

    /// Prints each target, or the whole payload.
    Print = "transform.print" {
        operands: { target: Maybe<Any> },
        attributes: { name: Option<Symbol>, skip_regions: bool },
        format: "$target attr-dict ( `:` type($target)^ )?",
    }

    /// Fails for good if the payload is not valid.
    Verify = "transform.verify" {
        operands: { target: Any },
        format: "$target attr-dict `:` type($target)",
    }
}

impl DialectToLlvm {
    pub fn pass_name(self, m: &Module) -> String {
        format!("convert-{}-to-llvm", m.str(self.dialect_name(m)))
    }
}

fn print_conversion(p: &mut Printer, op: Op) {
    let m = p.module;
    p.write(" to ");
    p.values(m.operands(op));
    for (index, &region) in m.regions(op).iter().enumerate() {
        p.write(if index == 0 {
            " "
        } else {
            " with type_converter "
        });
        p.region(region, true);
    }
    p.attr_dict(op, &[], false);
    p.write(" : ");
    p.types_of(m.operands(op));
}

fn parse_conversion(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    p.expect("to")?;
    state.operands.push(p.operand()?);
    state.regions.push(p.region(&[])?);
    if p.eat("with") {
        p.expect("type_converter")?;
        state.regions.push(p.region(&[])?);
    }
    p.attr_dict(state, false)?;
    p.expect(":")?;
    p.types_of(&state.operands)
}

const PASS_NAME: Name = Name("pass_name");
const OPTIONS: Name = Name("options");
/// Stands among the options for one of the `dynamic_options`.
const PARAM_OPERAND: Name = Name("transform.param_operand");

impl ApplyRegisteredPass {
    /// `None` if they are no dictionary.
    pub fn option_list(self, m: &Module) -> Option<&[NamedAttr]> {
        match self.options(m).map(|options| m.attr_data(options)) {
            None => Some(&[]),
            Some(Some(AttrData::Dictionary(entries))) => Some(entries),
            Some(_) => None,
        }
    }
}

/// Which of the `dynamic_options` an option's `value` stands for, if any.
pub fn param_operand(m: &Module, value: Attr) -> Option<usize> {
    match m.attr_data(value)? {
        AttrData::Dialect { name, .. } if *name == PARAM_OPERAND => {
            Some(m.attr_entry(value, "index")?.as_int()? as usize)
        }
        _ => None,
    }
}

/// The entries of an option's `value` if it is an array, and else the value alone.
pub fn option_parts<'a>(m: &'a Module, value: &'a Attr) -> &'a [Attr] {
    m.attr_array(*value).unwrap_or(std::slice::from_ref(value))
}

fn print_pass(p: &mut Printer, op: Op) {
    let (m, pass) = (p.module, ApplyRegisteredPass(op));
    p.write(" ");
    p.attr(Attr::String(pass.pass_name(m)));
    if let Some(options @ [_, ..]) = pass.option_list(m) {
        p.write(" with options = {");
        p.list(options, |p, (name, value)| {
            let (open, close) = m.attr_array(*value).map_or(("", ""), |_| ("[", "]"));
            p.display(format_args!("{:?} = {open}", name.0));
            p.list(option_parts(m, value), |p, &part| {
                match param_operand(m, part).and_then(|index| pass.dynamic_options(m).get(index)) {
                    Some(&param) => p.value(param),
                    None => p.attr(part),
                }
            });
            p.write(close);
        });
        p.write("}");
    }
    p.write(" to ");
    p.value(pass.target(m));
    p.attr_dict(op, &[PASS_NAME, OPTIONS], false);
    p.write(" : ");
    p.signature_of(op);
}

fn parse_pass(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    state.attrs.push((PASS_NAME, p.attr()?));
    let mut params = Vec::new();
    if p.eat("with") {
        p.expect("options")?;
        p.expect("=")?;
        let options = p.delimited("{", "}", |p| parse_option(p, &mut params))?;
        state
            .attrs
            .push((OPTIONS, p.module.intern_attr(AttrData::Dictionary(options))));
    }
    p.expect("to")?;
    state.operands.push(p.operand()?);
    state.operands.extend(params);
    p.attr_dict(state, false)?;
    p.expect(":")?;
    state.result_types = p.signature_of(&state.operands)?.into();
    Ok(())
}

fn parse_option(p: &mut Parser, params: &mut Vec<Value>) -> ParseResult<NamedAttr> {
    let name = if p.at("\"") {
        Name::intern(&String::from_utf8_lossy(&p.string()?))
    } else {
        Name::intern(p.word()?)
    };
    p.expect("=")?;
    if !p.at("[") {
        return Ok((name, parse_option_part(p, params)?));
    }
    let parts = p.delimited("[", "]", |p| parse_option_part(p, params))?;
    Ok((name, p.module.intern_attr(AttrData::Array(parts))))
}

fn parse_option_part(p: &mut Parser, params: &mut Vec<Value>) -> ParseResult<Attr> {
    if !p.at("%") {
        return p.attr();
    }
    let index = Attr::int(params.len() as i64, Type::I64);
    params.push(p.operand()?);
    Ok(p.module.intern_attr(AttrData::Dialect {
        name: PARAM_OPERAND,
        params: vec![(Some(Name("index")), index)],
    }))
}
