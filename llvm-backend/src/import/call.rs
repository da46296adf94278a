//! Calls, and what they share with functions: conventions and the attributes of parameters.

use kiln_dialects::llvm::CallConv;

use super::body::Body;
use super::handles::{Attribute, Shape, Type, Value};
use super::instruction::fast_math;
use super::{Outcome, symbol, types};
use crate::assembly::spelling::{commas, quoted};

/// Intrinsics that only tell an optimiser or a debugger something.
const HINTS: [&str; 6] = [
    "assume",
    "dbg.",
    "donothing",
    "experimental.noalias.scope.decl",
    "lifetime.",
    "sideeffect",
];

const PARAM_ATTRIBUTES: [&str; 7] = [
    "align",
    "byval",
    "noalias",
    "readonly",
    "writeonly",
    "signext",
    "zeroext",
];

pub fn convention(function: Value) -> Outcome<CallConv> {
    let known = [
        CallConv::C,
        CallConv::Fast,
        CallConv::SpirFunc,
        CallConv::SpirKernel,
    ];
    let number = function.call_conv();
    let found = known.into_iter().find(|&known| known as u32 == number);
    found.ok_or_else(|| format!("calling convention {number}"))
}

/// The dictionary for one place of a function or call. See [`Value::attribute`].
fn attributes(owner: Value, place: u32) -> Outcome<String> {
    let entry = |name: &str| {
        Some(match owner.attribute(place, name)? {
            Attribute::Number(0) => Ok(format!("llvm.{name}")),
            Attribute::Number(number) => Ok(format!("llvm.{name} = {number}")),
            Attribute::Type(ty) => types::stored(ty).map(|ty| format!("llvm.{name} = {ty}")),
        })
    };
    let entries: Outcome<Vec<_>> = PARAM_ATTRIBUTES.into_iter().filter_map(entry).collect();
    Ok(format!("{{{}}}", commas(entries?)))
}

/// `i8 {llvm.signext}`
pub fn param(owner: Value, place: u32, ty: Type) -> Outcome<String> {
    Ok(format!(
        "{} {}",
        types::stored(ty)?,
        attributes(owner, place)?
    ))
}

pub fn result(owner: Value, ty: Type) -> Outcome<String> {
    match ty.shape() {
        Shape::Void => Ok("()".into()),
        _ => Ok(format!("({})", param(owner, 0, ty)?)),
    }
}

impl<'m> Body<'m, '_> {
    pub fn call(&mut self, call: Value<'m>) -> Outcome<Option<String>> {
        let values = call.operands();
        let (args, callee) = (&values[..call.arg_count()], values[values.len() - 1]);
        if !callee.is_function() || callee.value_type() != call.called_type() {
            return Err("a call of anything but a function of the same type".into());
        }
        let name = String::from_utf8_lossy(&callee.name()).into_owned();
        let head = match name.strip_prefix("llvm.") {
            Some(stem) if HINTS.iter().any(|hint| stem.starts_with(hint)) => return Ok(None),
            Some(stem) if stem.starts_with("memcpy.") || stem.starts_with("memset.") => {
                return self
                    .bytes(&stem[.."memcpy".len()], call, args)
                    .map(|()| None);
            }
            Some(stem) => match self.expand(stem, call, args)? {
                Some(result) => return Ok(Some(result)),
                None => format!("llvm.call_intrinsic {}", quoted(name.as_bytes())),
            },
            None => format!(
                "llvm.call {} {}",
                convention(callee)?.keyword(),
                symbol(callee)
            ),
        };
        let variadic = match callee.value_type().shape() {
            Shape::Function { variadic: true, .. } => {
                format!(" vararg({})", types::stored(callee.value_type())?)
            }
            _ => String::new(),
        };
        let params = args
            .iter()
            .zip(1..)
            .map(|(arg, place)| param(call, place, arg.ty()));
        let params = commas(params.collect::<Outcome<Vec<_>>>()?);
        let (args, flags, result) = (
            commas(self.operands(args)?),
            fast_math(call),
            result(call, call.ty())?,
        );
        let text = format!("{head}({args}){variadic}{flags} : ({params}) -> {result}");
        if matches!(call.ty().shape(), Shape::Void) {
            self.effect(text);
            return Ok(None);
        }
        Ok(Some(self.value(text)))
    }

    /// The last argument of `memcpy` and `memset` says whether they are volatile.
    fn bytes(&mut self, op: &str, call: Value<'m>, args: &[Value<'m>]) -> Outcome<()> {
        let (args, is_volatile) = (&args[..3], !args[3].is_zero());
        let types = args.iter().map(|arg| types::stored(arg.ty()));
        let types = commas(types.collect::<Outcome<Vec<_>>>()?);
        let attrs = commas(
            (1..=3)
                .map(|place| attributes(call, place))
                .collect::<Outcome<Vec<_>>>()?,
        );
        let args = commas(self.operands(args)?);
        self.effect(format_args!(
            "\"llvm.intr.{op}\"({args}) {{arg_attrs = [{attrs}], isVolatile = {is_volatile}}} : ({types}) -> ()"
        ));
        Ok(())
    }
}
