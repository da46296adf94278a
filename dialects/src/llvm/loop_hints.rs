//! The part of a loop's annotation that pragmas can set, and that Kiln's own passes read.

use kiln_ir::{Attr, AttrData, Module, Name, Op, Type};

use super::loop_annotation::{ANNOTATION, LOOP_ANNOTATION};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Disable,
    /// By as much as seems best.
    Enable,
    Full,
    Count(u32),
}

impl Unroll {
    /// What is asked of a loop, or of the loop that a branch repeats.
    pub fn of(module: &Module, op: Op) -> Option<Unroll> {
        let annotation = module.attr(op, LOOP_ANNOTATION)?;
        let unroll = module.attr_entry(annotation, "unroll");
        let number = |key| module.attr_entry(unroll?, key)?.as_int();
        match (number("disable"), number("count"), number("full")) {
            (Some(-1), ..) => Some(Unroll::Disable),
            (_, Some(count), _) => u32::try_from(count).ok().map(Unroll::Count),
            (.., Some(-1)) => Some(Unroll::Full),
            (Some(_), ..) => Some(Unroll::Enable),
            _ => (module.attr_entry(annotation, "disableNonforced") == Some(Attr::bool(true)))
                .then_some(Unroll::Disable),
        }
    }

    /// Replaces what the annotation of `op` says of unrolling, and keeps the rest.
    pub fn attach(self, module: &mut Module, op: Op) {
        set_group(module, op, "unroll", self.param());
    }

    fn param(self) -> (&'static str, Option<Attr>) {
        match self {
            Unroll::Disable => ("disable", Some(Attr::bool(true))),
            Unroll::Enable => ("disable", Some(Attr::bool(false))),
            Unroll::Full => ("full", Some(Attr::bool(true))),
            Unroll::Count(count) => ("count", Some(number(count))),
        }
    }
}

/// Leaves the other groups of the annotation of `op` as they are.
fn set_group(
    module: &mut Module,
    op: Op,
    group: &'static str,
    param: (&'static str, Option<Attr>),
) {
    let annotation = module.attr(op, LOOP_ANNOTATION);
    let mut params = match annotation.and_then(|attr| module.attr_data(attr)) {
        Some(AttrData::Dialect { params, .. }) => params.clone(),
        _ => Vec::new(),
    };
    let key = Some(Name(group));
    params.retain(|param| param.0 != key);
    params.extend(structure(module, "", &[param]).map(|group| (key, group)));
    let name = Name(ANNOTATION);
    let annotation = module.intern_attr(AttrData::Dialect { name, params });
    module.set_attr(op, LOOP_ANNOTATION, annotation);
}

pub fn forbid_licm(module: &mut Module, op: Op) {
    set_group(module, op, "licm", ("disable", Some(Attr::bool(true))));
}

/// Whether `op` is a loop, or repeats one, that nothing may be moved out of.
pub fn forbids_licm(module: &Module, op: Op) -> bool {
    let licm = (module.attr(op, LOOP_ANNOTATION)).and_then(|attr| module.attr_entry(attr, "licm"));
    licm.and_then(|licm| module.attr_entry(licm, "disable")) == Some(Attr::bool(true))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopHints {
    pub unroll: Option<Unroll>,
    pub vectorize: Option<bool>,
    pub predicate: Option<bool>,
    pub width: Option<u32>,
    pub interleave_count: Option<u32>,
    pub distribute: Option<bool>,
    pub pipeline: Option<bool>,
    pub initiation_interval: Option<u32>,
}

impl LoopHints {
    pub fn is_empty(self) -> bool {
        self == LoopHints::default()
    }

    /// Replaces the annotation of `op`.
    pub fn attach(self, module: &mut Module, op: Op) {
        let disable = |enable: Option<bool>| ("disable", enable.map(|enable| Attr::bool(!enable)));
        let vectorize = [
            disable(self.vectorize),
            ("predicateEnable", self.predicate.map(Attr::bool)),
            ("width", self.width.map(number)),
        ];
        let pipeline = [
            disable(self.pipeline),
            ("initiationinterval", self.initiation_interval.map(number)),
        ];
        let groups = [
            ("vectorize", structure(module, "", &vectorize)),
            (
                "interleave",
                structure(module, "", &[("count", self.interleave_count.map(number))]),
            ),
            (
                "unroll",
                structure(module, "", self.unroll.map(Unroll::param).as_slice()),
            ),
            (
                "distribute",
                structure(module, "", &[disable(self.distribute)]),
            ),
            ("pipeline", structure(module, "", &pipeline)),
        ];
        let annotation = structure(module, ANNOTATION, &groups);
        module.set_attr(op, LOOP_ANNOTATION, annotation);
    }
}

fn number(value: u32) -> Attr {
    Attr::int(value.min(i32::MAX as u32).into(), Type::I32)
}

/// A dialect attribute of the parameters that are set, or `None` if none is.
fn structure(
    module: &mut Module,
    name: &'static str,
    params: &[(&'static str, Option<Attr>)],
) -> Option<Attr> {
    let params = params
        .iter()
        .filter_map(|&(key, value)| Some((Some(Name(key)), value?)));
    let (name, params) = (Name(name), params.collect::<Vec<_>>());
    (!params.is_empty()).then(|| module.intern_attr(AttrData::Dialect { name, params }))
}
