//! Runs the ops that change the payload, print it or verify it.

use kiln_dialects::cir::Loop;
use kiln_ir::{Attr, Module, Name, Op, Pass, PassOptions, Type, Value, rewrite_greedily};

use super::Interpreter;
use crate::failure::{Failure, Outcome};
use crate::handles::{Item, Items, ops_in};
use crate::ops::{
    Annotate, AnyOp, ApplyConversionPatterns, ApplyPatterns, ApplyRegisteredPass, DialectToLlvm,
    LlvmTypeConverter, Print, lists, option_parts, param_operand,
};

/// Conversion puts these where old and new types meet, and they are always legal.
const CONVERSION_CAST: &str = "builtin.unrealized_conversion_cast";

/// Canonicalization and CSE feed each other, but hardly ever for this long.
const MAX_CSE_ROUNDS: usize = 50;

impl Interpreter<'_> {
    pub(super) fn rewrite(&mut self, op: Op, inputs: &[Items]) -> Outcome<Vec<Items>> {
        let any = AnyOp::of(self.script, op);
        match any {
            AnyOp::Print(op) => self.print(op, inputs.first())?,
            AnyOp::Verify(_) => self.verify()?,
            _ if self.matching => {
                return Err(Failure::definite("a matcher may not change the payload"));
            }
            AnyOp::Annotate(op) => self.annotate(op, inputs)?,
            AnyOp::ApplyCse(_) => self.pass("cse", &PassOptions::default(), &inputs[0])?,
            AnyOp::ApplyDce(_) => self.pass("dce", &PassOptions::default(), &inputs[0])?,
            AnyOp::ApplyLicm(_) => self.licm(&inputs[0])?,
            AnyOp::ApplyPatterns(op) => self.patterns(op, &inputs[0])?,
            AnyOp::ApplyConversionPatterns(op) => self.conversion(op, &inputs[0])?,
            AnyOp::ApplyRegisteredPass(op) => {
                let options = self.options(op, &inputs[1..]);
                self.pass(
                    self.script.str(op.pass_name(self.script)),
                    &options,
                    &inputs[0],
                )?;
                return Ok(vec![inputs[0].clone()]);
            }
            _ => unreachable!(
                "a checked script has no '{}' here",
                self.script.def(op).name
            ),
        }
        Ok(Vec::new())
    }

    fn verify(&mut self) -> Outcome<()> {
        let annotation = self.unverified.take();
        let Some(error) = (kiln_ir::verify(self.payload).err())
            .and_then(|report| report.diagnostics.into_iter().next())
        else {
            return Ok(());
        };
        let failure = Failure::definite(format!("the payload is not valid: {}", error.message))
            .in_payload(error.span, "this op");
        Err(match annotation {
            Some(op) => failure.in_script(self.script.span(op), "the last annotation"),
            None => failure,
        })
    }

    /// An annotation can overwrite an attribute that passes and the printer rely on.
    pub(super) fn require_valid_payload(&mut self) -> Outcome<()> {
        self.unverified.map_or(Ok(()), |_| self.verify())
    }

    fn annotate(&mut self, op: Annotate, inputs: &[Items]) -> Outcome<()> {
        let (targets, unit) = (&inputs[0], vec![Item::Param(Attr::Unit)]);
        let values = inputs.get(1).unwrap_or(&unit);
        if values.len() != 1 && values.len() != targets.len() {
            let (values, targets) = (values.len(), targets.len());
            return Err(Failure::silenceable(format!(
                "cannot share {values} values among {targets} ops"
            )));
        }
        let name = Name::intern(self.script.str(op.name(self.script)));
        for (target, value) in ops_in(targets).zip(params_in(values).cycle()) {
            self.payload.set_attr(target, name, value);
        }
        self.unverified = Some(op.0);
        Ok(())
    }

    fn print(&mut self, op: Print, targets: Option<&Items>) -> Outcome<()> {
        self.require_valid_payload()?;
        let (script, m) = (self.script, &*self.payload);
        let title = op.name(script).map(|name| script.str(name));
        let title = title
            .into_iter()
            .chain(targets.is_none().then_some("top-level"));
        let mut text = format!(
            "[[[ IR printer: {}]]]\n",
            title.flat_map(|word| [word, " "]).collect::<String>()
        );
        for target in ops_in(targets.unwrap_or(&vec![Item::Op(m.root())])) {
            let whole = m.op_text(target);
            match whole.split_once('\n').filter(|_| op.skip_regions(script)) {
                Some((head, _)) => text.extend([head, "...}\n"]),
                None => text.extend([&whole, "\n"]),
            }
        }
        (self.output)(&text);
        Ok(())
    }

    /// Runs `edit` on each target that is still there, and keeps the handles up to date.
    fn edit_each(
        &mut self,
        targets: &[Item],
        mut edit: impl FnMut(&mut Module, Op) -> Outcome<()>,
    ) -> Outcome<()> {
        self.require_valid_payload()?;
        let (outcome, lost) = self.handles.follow(self.payload, |m| {
            ops_in(targets).try_for_each(|op| if m.is_erased(op) { Ok(()) } else { edit(m, op) })
        });
        outcome?;
        let needed = lost
            .iter()
            .find_map(|lost| Some((lost.payload, self.later_user(lost.handle)?)));
        needed.map_or(Ok(()), |(replaced, user)| {
            Err(Failure::silenceable(
                "a handle cannot follow an op that was replaced by another kind",
            )
            .in_script(self.script.span(user), "the handle is still needed here")
            .in_payload(replaced, "the replaced op"))
        })
    }

    /// Within a sequence, ops run in the order of their text.
    fn later_user(&self, handle: Value) -> Option<Op> {
        let script = self.script;
        let is_beside = |&&op: &&Op| script.parent_block(op) == script.defining_block(handle);
        let now = script.span(*self.running.iter().find(is_beside)?);
        let later = script.users(handle).filter(|&user| script.span(user) > now);
        later.min_by_key(|&user| script.span(user))
    }

    fn pass(&mut self, name: &str, options: &PassOptions, targets: &[Item]) -> Outcome<()> {
        let passes = self.schedule.passes;
        self.edit_each(targets, |m, target| {
            run_pass(passes, name, options, m, target).map(drop)
        })?;
        (self.after_pass)(name, self.payload);
        Ok(())
    }

    fn options(&self, op: ApplyRegisteredPass, params: &[Items]) -> PassOptions {
        let script = self.script;
        let texts = |&part: &Attr| match param_operand(script, part) {
            Some(index) => params_in(&params[index])
                .map(|attr| option_text(self.payload, attr))
                .collect(),
            None => vec![option_text(script, part)],
        };
        let mut options = PassOptions::default();
        for (name, value) in op.option_list(script).unwrap_or_default() {
            let parts: Vec<String> = option_parts(script, value).iter().flat_map(texts).collect();
            options.insert(name.0, parts.join(","));
        }
        options
    }

    fn licm(&mut self, targets: &[Item]) -> Outcome<()> {
        match ops_in(targets).find(|&op| !self.payload.is::<Loop>(op)) {
            Some(op) => {
                Err(self.refusal(op, format!("'{}' is no loop", self.payload.def(op).name)))
            }
            None => self.pass("licm", &PassOptions::default(), targets),
        }
    }

    fn patterns(&mut self, op: ApplyPatterns, targets: &[Item]) -> Outcome<()> {
        let canonicalizes = !self.script.nested_ops(op.0).is_empty();
        let merges = op.apply_cse(self.script);
        let (passes, none) = (self.schedule.passes, PassOptions::default());
        self.edit_each(targets, |m, target| {
            for _ in 0..MAX_CSE_ROUNDS {
                if canonicalizes {
                    run_pass(passes, "canonicalize", &none, m, target)?;
                } else {
                    rewrite_greedily(m, target, &[]);
                }
                if !(merges && run_pass(passes, "cse", &none, m, target)?) {
                    break;
                }
            }
            Ok(())
        })
    }

    /// A conversion that fails leaves the payload as it was.
    fn conversion(&mut self, op: ApplyConversionPatterns, targets: &[Item]) -> Outcome<()> {
        let saved = (self.payload.clone(), self.handles.clone());
        let outcome = self
            .convert(op, targets)
            .and_then(|()| self.require_legal(op, targets));
        if outcome.is_err() {
            (*self.payload, self.handles) = saved;
        }
        outcome
    }

    fn convert(&mut self, op: ApplyConversionPatterns, targets: &[Item]) -> Outcome<()> {
        let script = self.script;
        let inner = script.nested_ops(op.0);
        let converter = inner
            .iter()
            .find_map(|&op| script.cast::<LlvmTypeConverter>(op));
        let bits = converter
            .and_then(|op| op.index_bitwidth(script))
            .unwrap_or(64);
        let mut options = PassOptions::default();
        options.insert("index-bitwidth", bits.to_string());
        let is_legal = |name| lists(script, op.legal_dialects(script).unwrap_or_default(), name);
        for patterns in inner
            .iter()
            .filter_map(|&op| script.cast::<DialectToLlvm>(op))
        {
            let dialect = script.str(patterns.dialect_name(script));
            if is_legal("llvm") && !is_legal(dialect) {
                self.pass(&patterns.pass_name(script), &options, targets)?;
            }
        }
        Ok(())
    }

    fn require_legal(&self, op: ApplyConversionPatterns, targets: &[Item]) -> Outcome<()> {
        let (script, m) = (self.script, &*self.payload);
        let has = |list: Option<&[Attr]>, name| lists(script, list.unwrap_or_default(), name);
        let is_illegal = |&inner: &Op| match (m.def(inner).name, m.def(inner).dialect.name) {
            (name, _) if has(op.illegal_ops(script), name) => true,
            (name, _) if has(op.legal_ops(script), name) || name == CONVERSION_CAST => false,
            (_, dialect) if has(op.illegal_dialects(script), dialect) => true,
            (_, dialect) => {
                !has(op.legal_dialects(script), dialect) && !op.partial_conversion(script)
            }
        };
        let targets = ops_in(targets).filter(|&target| !m.is_erased(target));
        let mut ops =
            targets.flat_map(|target| std::iter::once(target).chain(m.nested_ops(target)));
        ops.find(is_illegal).map_or(Ok(()), |left| {
            Err(self.refusal(
                left,
                format!(
                    "the conversion leaves '{}', which is not legal",
                    m.def(left).name
                ),
            ))
        })
    }
}

fn run_pass(
    passes: &[Pass],
    name: &str,
    options: &PassOptions,
    m: &mut Module,
    target: Op,
) -> Outcome<bool> {
    let (pass, span) = (
        Pass::find(passes, name).map_err(Failure::definite)?,
        m.span(target),
    );
    pass.apply(m, target, options).map_err(|reason| {
        Failure::silenceable(format!("cannot apply `{name}`: {reason}"))
            .in_payload(span, "to this op")
    })
}

fn params_in(items: &[Item]) -> impl Iterator<Item = Attr> + Clone {
    items.iter().filter_map(|item| match item {
        Item::Param(attr) => Some(*attr),
        _ => None,
    })
}

/// As a command line would spell it.
fn option_text(m: &Module, value: Attr) -> String {
    match value {
        Attr::Int(number, ty) if ty != Type::I1 => number.to_string(),
        Attr::String(text) => m.str(text).into(),
        _ => m.attr_text(value),
    }
}
