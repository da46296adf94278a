//! Attributes of parameters and results. Functions, calls and memory intrinsics hold them alike:
//! as the lists of dictionaries `arg_attrs` and `res_attrs`, which the text spreads over the types.

use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, AttrData, Module, Name, NamedAttr, Op, OpState, Type};

use super::verify_type;
use crate::checks::{require, verify_align};

pub(super) const ARG_ATTRS: Name = Name("arg_attrs");
pub(super) const RES_ATTRS: Name = Name("res_attrs");

/// What is known of one parameter, argument or result. The names are LLVM's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParamAttrs {
    pub align: Option<u64>,
    /// The pointer is to a copy of a value of this type, made for the call.
    pub byval: Option<Type>,
    pub dereferenceable: Option<u64>,
    pub noalias: bool,
    pub nocapture: bool,
    pub noundef: bool,
    pub readonly: bool,
    pub writeonly: bool,
    pub signext: bool,
    pub zeroext: bool,
}

impl ParamAttrs {
    pub fn aligned(align: u64) -> ParamAttrs {
        ParamAttrs {
            align: Some(align),
            ..ParamAttrs::default()
        }
    }

    /// Those of parameter or operand number `index` of `op`.
    pub fn of(module: &Module, op: Op, index: usize) -> ParamAttrs {
        ParamAttrs::read(entries(module, op, ARG_ATTRS, index))
    }

    pub fn of_result(module: &Module, op: Op) -> ParamAttrs {
        ParamAttrs::read(entries(module, op, RES_ATTRS, 0))
    }

    /// Gives `op` one entry of `all` for each parameter or operand.
    pub fn attach_all(module: &mut Module, op: Op, all: &[ParamAttrs]) {
        let list = list_attr(module, all.iter().map(ParamAttrs::entries).collect());
        module.set_attr(op, ARG_ATTRS, list);
    }

    fn read(entries: &[NamedAttr]) -> ParamAttrs {
        let get = |key| {
            entries
                .iter()
                .find(|entry| entry.0 == Name(key))
                .map(|entry| entry.1)
        };
        let number = |key| get(key).and_then(Attr::as_int).map(|number| number as u64);
        ParamAttrs {
            align: number("llvm.align"),
            byval: match get("llvm.byval") {
                Some(Attr::Type(ty)) => Some(ty),
                _ => None,
            },
            dereferenceable: number("llvm.dereferenceable"),
            noalias: get("llvm.noalias").is_some(),
            nocapture: get("llvm.nocapture").is_some(),
            noundef: get("llvm.noundef").is_some(),
            readonly: get("llvm.readonly").is_some(),
            writeonly: get("llvm.writeonly").is_some(),
            signext: get("llvm.signext").is_some(),
            zeroext: get("llvm.zeroext").is_some(),
        }
    }

    /// Those that are set, under MLIR's names: LLVM's with `llvm.` before them.
    pub fn entries(&self) -> Vec<NamedAttr> {
        let number = |value: Option<u64>| value.map(|value| Attr::int(value as i64, Type::I64));
        let flag = |set: bool| set.then_some(Attr::Unit);
        let all = [
            ("llvm.align", number(self.align)),
            ("llvm.byval", self.byval.map(Attr::Type)),
            ("llvm.dereferenceable", number(self.dereferenceable)),
            ("llvm.noalias", flag(self.noalias)),
            ("llvm.nocapture", flag(self.nocapture)),
            ("llvm.noundef", flag(self.noundef)),
            ("llvm.readonly", flag(self.readonly)),
            ("llvm.writeonly", flag(self.writeonly)),
            ("llvm.signext", flag(self.signext)),
            ("llvm.zeroext", flag(self.zeroext)),
        ];
        all.into_iter()
            .filter_map(|(name, attr)| Some((Name(name), attr?)))
            .collect()
    }
}

fn entries(module: &Module, op: Op, list: Name, index: usize) -> &[NamedAttr] {
    let dictionary = module
        .attr(op, list)
        .and_then(|list| module.attr_array(list)?.get(index));
    match dictionary.and_then(|&dictionary| module.attr_data(dictionary)) {
        Some(AttrData::Dictionary(entries)) => entries,
        _ => &[],
    }
}

/// `None` if every dictionary is empty.
fn list_attr(module: &mut Module, dictionaries: Vec<Vec<NamedAttr>>) -> Option<Attr> {
    if dictionaries.iter().all(Vec::is_empty) {
        return None;
    }
    let items = dictionaries
        .into_iter()
        .map(|entries| module.intern_attr(AttrData::Dictionary(entries)))
        .collect();
    Some(module.intern_attr(AttrData::Array(items)))
}

/// ` {llvm.noalias}`, if entry `index` of the list has anything.
pub(super) fn print_param_attrs(p: &mut Printer, op: Op, list: Name, index: usize) {
    let entries = entries(p.module, op, list, index);
    if !entries.is_empty() {
        p.write(" ");
        p.dictionary(entries);
    }
}

/// `i8`, `(i8 {llvm.signext})` or `()`.
pub(super) fn print_result(p: &mut Printer, op: Op, result: Option<Type>) {
    let bare = result.is_some() && entries(p.module, op, RES_ATTRS, 0).is_empty();
    p.write(if bare { "" } else { "(" });
    if let Some(ty) = result {
        p.ty(ty);
        print_param_attrs(p, op, RES_ATTRS, 0);
    }
    p.write(if bare { "" } else { ")" });
}

/// A type, and the dictionary after it if there is one.
pub(super) fn parse_param(p: &mut Parser) -> ParseResult<(Type, Vec<NamedAttr>)> {
    let ty = p.ty()?;
    Ok((
        ty,
        if p.at("{") {
            p.dictionary(None)?
        } else {
            Vec::new()
        },
    ))
}

/// Puts the dictionaries of `params` on the op as `list`, and gives their types.
pub(super) fn keep_attrs(
    p: &mut Parser,
    state: &mut OpState,
    list: Name,
    params: Vec<(Type, Vec<NamedAttr>)>,
) -> Vec<Type> {
    let (types, dictionaries) = params.into_iter().unzip();
    state
        .attrs
        .extend(list_attr(&mut p.module, dictionaries).map(|attr| (list, attr)));
    types
}

/// Reads what [`print_result`] writes.
pub(super) fn parse_result(p: &mut Parser, state: &mut OpState) -> ParseResult<Option<Type>> {
    if !p.at("(") {
        return p.ty().map(Some);
    }
    let start = p.mark();
    let results = p.delimited("(", ")", parse_param)?;
    match keep_attrs(p, state, RES_ATTRS, results)[..] {
        [] => Ok(None),
        [ty] => Ok(Some(ty)),
        _ => p.error_from(start, "there may be only one result"),
    }
}

pub(super) fn verify_param_lists(
    m: &Module,
    op: Op,
    params: usize,
    results: usize,
) -> Result<(), String> {
    for (list, count) in [(ARG_ATTRS, params), (RES_ATTRS, results)] {
        let Some(attr) = m.attr(op, list) else {
            continue;
        };
        let is_dictionary =
            |&item: &Attr| matches!(m.attr_data(item), Some(AttrData::Dictionary(_)));
        require(
            m.attr_array(attr)
                .is_some_and(|items| items.len() == count && items.iter().all(is_dictionary)),
            &format!("needs '{list}' to be a list of {count} dictionaries"),
        )?;
        for index in 0..count {
            let attrs = ParamAttrs::read(entries(m, op, list, index));
            attrs.align.map_or(Ok(()), verify_align)?;
            attrs.byval.map_or(Ok(()), |ty| verify_type(m, ty))?;
        }
    }
    Ok(())
}
