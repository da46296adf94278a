//! Calls, and what they share with functions: conventions and the attributes of parameters.

use kiln_dialects::llvm::{Call, CallConv, CallIntrinsic, Memcpy, Memset, ParamAttrs};
use kiln_ir::{self as ir, Attr, AttrData, Module, Op};

use super::body::Body;
use super::handles::{Attribute, Shape, Value};
use super::{Outcome, symbol, types};

/// Intrinsics that only tell an optimiser or a debugger something.
const HINTS: [&str; 6] = [
    "assume",
    "dbg.",
    "donothing",
    "experimental.noalias.scope.decl",
    "lifetime.",
    "sideeffect",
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

/// Those at one place of a function or call. See [`Value::attribute`].
fn attributes(m: &mut Module, owner: Value, place: u32) -> Outcome<ParamAttrs> {
    let has = |name| owner.attribute(place, name).is_some();
    Ok(ParamAttrs {
        align: match owner.attribute(place, "align") {
            Some(Attribute::Number(bytes)) => Some(bytes),
            _ => None,
        },
        byval: match owner.attribute(place, "byval") {
            Some(Attribute::Type(ty)) => Some(types::stored(m, ty)?),
            _ => None,
        },
        noalias: has("noalias"),
        readonly: has("readonly"),
        writeonly: has("writeonly"),
        signext: has("signext"),
        zeroext: has("zeroext"),
        ..ParamAttrs::default()
    })
}

/// Gives `op` the attributes of the first `count` parameters of a function or call.
pub fn copy_param_attrs(m: &mut Module, owner: Value, count: usize, op: Op) -> Outcome<()> {
    let all = (1..=count as u32).map(|place| attributes(m, owner, place));
    let all = all.collect::<Outcome<Vec<_>>>()?;
    ParamAttrs::attach_all(m, op, &all);
    Ok(())
}

/// The `res_attrs` of a function or call.
pub fn result_attrs(m: &mut Module, owner: Value) -> Outcome<Option<Attr>> {
    let entries = attributes(m, owner, 0)?.entries();
    Ok((!entries.is_empty()).then(|| {
        let dictionary = m.intern_attr(AttrData::Dictionary(entries));
        m.intern_attr(AttrData::Array(vec![dictionary]))
    }))
}

impl<'m> Body<'m, '_> {
    pub fn call(&mut self, call: Value<'m>) -> Outcome<Option<ir::Value>> {
        let values = call.operands();
        let (args, callee) = (&values[..call.arg_count()], values[values.len() - 1]);
        if !callee.is_function() || callee.value_type() != call.called_type() {
            return Err("a call of anything but a function of the same type".into());
        }
        let name = String::from_utf8_lossy(&callee.name()).into_owned();
        let stem = name.strip_prefix("llvm.");
        if let Some(stem) = stem {
            if HINTS.iter().any(|hint| stem.starts_with(hint)) {
                return Ok(None);
            }
            if stem.starts_with("memcpy.") || stem.starts_with("memset.") {
                return self.bytes(stem, call, args).map(|()| None);
            }
            if let Some(result) = self.expand(stem, call, args)? {
                return Ok(Some(result));
            }
        }
        self.require_stored(args)?;
        let args = self.operands(args)?;
        let b = &mut self.b;
        let result = Some(types::stored(b, call.ty())?).filter(|&ty| ty != ir::Type::VOID);
        let (name, result_attrs) = (symbol(b, callee)?, result_attrs(b, call)?);
        let op = if stem.is_some() {
            let op = CallIntrinsic::build(b, &args, name, result.as_slice());
            op.set_res_attrs(b, result_attrs);
            op.0
        } else {
            let ty = callee.value_type();
            let is_variadic = matches!(ty.shape(), Shape::Function { variadic: true, .. });
            let ty = is_variadic.then(|| types::stored(b, ty)).transpose()?;
            let op = Call::build(b, &args, name, convention(callee)?, ty, result.as_slice());
            op.set_res_attrs(b, result_attrs);
            op.0
        };
        copy_param_attrs(b, call, args.len(), op)?;
        self.copy_fast_math(call, op);
        Ok(self.b.results(op).first().copied())
    }

    /// The last argument of `memcpy` and `memset` says whether they are volatile.
    fn bytes(&mut self, stem: &str, call: Value<'m>, args: &[Value<'m>]) -> Outcome<()> {
        let (args, is_volatile) = (&args[..3], !args[3].is_zero());
        self.require_stored(args)?;
        let args = self.operands(args)?;
        let b = &mut self.b;
        let op = match stem.starts_with("memcpy.") {
            true => Memcpy::build(b, args[0], args[1], args[2], is_volatile).0,
            false => Memset::build(b, args[0], args[1], args[2], is_volatile).0,
        };
        copy_param_attrs(b, call, args.len(), op)
    }
}
