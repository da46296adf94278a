//! `#llvm.loop_annotation`: all that can be said about a loop, and its form in LLVM's metadata.
//!
//! One table, [`GROUPS`], drives the verifier, the import and the export.

use std::collections::HashSet;

use kiln_ir::{Attr, AttrData, Module, Name, Op};

use crate::checks::require;

pub const LOOP_ANNOTATION: Name = Name("loop_annotation");
/// On a load or store: a list of `#llvm.access_group<id = distinct[0]<>>`.
pub const ACCESS_GROUPS: Name = Name("access_groups");

/// What a property holds, and how its metadata node says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// True if the node is there. It has no operand.
    Flag,
    /// As a flag, but false if the node with this other name is there.
    FlagUnless(&'static str),
    /// The node holds an `i1`.
    Bool,
    /// The node holds the opposite `i1`.
    NegatedBool,
    /// The node holds an `i32`, and any but zero is true.
    NumberAsBool,
    Number,
    /// The annotation of a loop that a transformation leaves.
    FollowUp,
    /// A `DILocation`, which has no name: the first is the start and the second the end.
    Location,
    AccessGroups,
}

/// The key in the attribute, the name of the metadata node, and what it holds.
pub type Property = (&'static str, &'static str, Form);

/// Properties that are nested under one key. With no key, they are the annotation's own.
pub struct Group {
    pub key: Option<&'static str>,
    /// What the attribute is called when it stands alone.
    name: &'static str,
    pub properties: &'static [Property],
}

pub(super) const ANNOTATION: &str = "llvm.loop_annotation";

const fn nested(key: &'static str, name: &'static str, properties: &'static [Property]) -> Group {
    Group {
        key: Some(key),
        name,
        properties,
    }
}

const fn own(properties: &'static [Property]) -> Group {
    Group {
        key: None,
        name: ANNOTATION,
        properties,
    }
}

/// In the order in which MLIR prints them.
#[rustfmt::skip]
pub const GROUPS: &[Group] = {
    use Form::*;
    &[
        own(&[("disableNonforced", "llvm.loop.disable_nonforced", Flag)]),
        nested("vectorize", "llvm.loop_vectorize", &[
            ("disable", "llvm.loop.vectorize.enable", NegatedBool),
            ("predicateEnable", "llvm.loop.vectorize.predicate.enable", Bool),
            ("scalableEnable", "llvm.loop.vectorize.scalable.enable", Bool),
            ("width", "llvm.loop.vectorize.width", Number),
            ("followupVectorized", "llvm.loop.vectorize.followup_vectorized", FollowUp),
            ("followupEpilogue", "llvm.loop.vectorize.followup_epilogue", FollowUp),
            ("followupAll", "llvm.loop.vectorize.followup_all", FollowUp),
        ]),
        nested("interleave", "llvm.loop_interleave", &[("count", "llvm.loop.interleave.count", Number)]),
        nested("unroll", "llvm.loop_unroll", &[
            ("disable", "llvm.loop.unroll.disable", FlagUnless("llvm.loop.unroll.enable")),
            ("count", "llvm.loop.unroll.count", Number),
            ("runtimeDisable", "llvm.loop.unroll.runtime.disable", Flag),
            ("full", "llvm.loop.unroll.full", Flag),
            ("followupUnrolled", "llvm.loop.unroll.followup_unrolled", FollowUp),
            ("followupRemainder", "llvm.loop.unroll.followup_remainder", FollowUp),
            ("followupAll", "llvm.loop.unroll.followup_all", FollowUp),
        ]),
        nested("unrollAndJam", "llvm.loop_unroll_and_jam", &[
            ("disable", "llvm.loop.unroll_and_jam.disable", FlagUnless("llvm.loop.unroll_and_jam.enable")),
            ("count", "llvm.loop.unroll_and_jam.count", Number),
            ("followupOuter", "llvm.loop.unroll_and_jam.followup_outer", FollowUp),
            ("followupInner", "llvm.loop.unroll_and_jam.followup_inner", FollowUp),
            ("followupRemainderOuter", "llvm.loop.unroll_and_jam.followup_remainder_outer", FollowUp),
            ("followupRemainderInner", "llvm.loop.unroll_and_jam.followup_remainder_inner", FollowUp),
            ("followupAll", "llvm.loop.unroll_and_jam.followup_all", FollowUp),
        ]),
        nested("licm", "llvm.loop_licm", &[
            ("disable", "llvm.licm.disable", Flag),
            ("versioningDisable", "llvm.loop.licm_versioning.disable", Flag),
        ]),
        nested("distribute", "llvm.loop_distribute", &[
            ("disable", "llvm.loop.distribute.enable", NegatedBool),
            ("followupCoincident", "llvm.loop.distribute.followup_coincident", FollowUp),
            ("followupSequential", "llvm.loop.distribute.followup_sequential", FollowUp),
            ("followupFallback", "llvm.loop.distribute.followup_fallback", FollowUp),
            ("followupAll", "llvm.loop.distribute.followup_all", FollowUp),
        ]),
        nested("pipeline", "llvm.loop_pipeline", &[
            ("disable", "llvm.loop.pipeline.disable", Bool),
            ("initiationinterval", "llvm.loop.pipeline.initiationinterval", Number),
        ]),
        nested("peeled", "llvm.loop_peeled", &[("count", "llvm.loop.peeled.count", Number)]),
        nested("unswitch", "llvm.loop_unswitch", &[("partialDisable", "llvm.loop.unswitch.partial.disable", Flag)]),
        own(&[
            ("mustProgress", "llvm.loop.mustprogress", Flag),
            ("isVectorized", "llvm.loop.isvectorized", NumberAsBool),
            ("startLoc", "", Location),
            ("endLoc", "", Location),
            ("parallelAccesses", "llvm.loop.parallel_accesses", AccessGroups),
        ]),
    ]
};

/// A place in a source file, spelled `loc(fused<"function">["file":line:column])`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'m> {
    /// These two keep their quotes and escapes, which LLVM reads alike.
    pub function: &'m str,
    pub file: &'m str,
    pub line: u32,
    pub column: u16,
}

impl Location<'_> {
    /// Where MLIR has debug information in place of the function's name, the name is empty.
    pub fn of(module: &Module, attr: Attr) -> Option<Location<'_>> {
        let Attr::Keyword(text) = attr else {
            return None;
        };
        let inside = module
            .str(text)
            .strip_prefix("loc(fused<")?
            .strip_suffix("])")?;
        let (scope, place) = inside.rsplit_once(">[")?;
        let (rest, column) = place.rsplit_once(':')?;
        let (file, line) = rest.rsplit_once(':')?;
        let is_string = |text: &&str| {
            let inside = text
                .strip_prefix('"')
                .and_then(|text| text.strip_suffix('"'));
            inside.is_some_and(|inside| !inside.contains('"'))
        };
        Some(Location {
            function: Some(scope).filter(is_string).unwrap_or("\"\""),
            file: Some(file).filter(is_string)?,
            line: line.parse().ok()?,
            column: column.parse().ok()?,
        })
    }
}

/// The number in `#llvm.access_group<id = distinct[7]<>>`.
pub fn access_group_id(module: &Module, group: Attr) -> Option<u64> {
    let [(Some(Name("id")), Attr::Keyword(id))] =
        params(module, group, "llvm.access_group").ok()?
    else {
        return None;
    };
    module
        .str(*id)
        .strip_prefix("distinct[")?
        .strip_suffix("]<>")?
        .parse()
        .ok()
}

impl Group {
    /// What `annotation` has for the property `key`. Only access groups come in numbers.
    pub fn values(&self, module: &Module, annotation: Attr, key: &str) -> Vec<Attr> {
        let holder = self
            .key
            .map_or(Some(annotation), |key| module.attr_entry(annotation, key));
        let params = holder.and_then(|holder| params(module, holder, self.name).ok());
        let mut lists = lists(params.unwrap_or_default());
        let list = lists.find(|list| list[0].0.is_some_and(|name| name.0 == key));
        list.unwrap_or_default()
            .iter()
            .map(|param| param.1)
            .collect()
    }
}

type Param = (Option<Name>, Attr);

/// Each named parameter, with the unnamed ones after it.
fn lists(params: &[Param]) -> impl Iterator<Item = &[Param]> {
    params.chunk_by(|_, next| next.0.is_none())
}

fn params<'m>(module: &'m Module, attr: Attr, wanted: &str) -> Result<&'m [Param], String> {
    match module.attr_data(attr) {
        Some(AttrData::Dialect { name, params }) if ["", wanted].contains(&name.0) => Ok(params),
        _ => Err(format!("has something else in place of a #{wanted}")),
    }
}

/// Checks the annotation of a loop or branch, if it has one.
pub fn verify(module: &Module, op: Op) -> Result<(), String> {
    let Some(annotation) = module.attr(op, LOOP_ANNOTATION) else {
        return Ok(());
    };
    let (mut pending, mut seen) = (vec![(annotation, None)], HashSet::new());
    while let Some((attr, key)) = pending.pop() {
        if seen.insert((attr, key)) {
            verify_params(module, attr, key, &mut pending)?;
        }
    }
    Ok(())
}

/// Checks the group with the key `level`, and adds what is nested in it to `pending`.
fn verify_params(
    m: &Module,
    attr: Attr,
    level: Option<&'static str>,
    pending: &mut Vec<(Attr, Option<&'static str>)>,
) -> Result<(), String> {
    let groups = || GROUPS.iter().filter(move |group| group.key == level);
    let name = groups().next().map_or(ANNOTATION, |group| group.name);
    let mut keys = Vec::new();
    for list in lists(params(m, attr, name)?) {
        let (key, value) = (list[0].0.map_or("", |key| key.0), list[0].1);
        let fault = |what: &str| format!("has a #{name} in which '{key}' {what}");
        require(!keys.contains(&key), &fault("is given twice"))?;
        keys.push(key);
        let mut properties = groups().flat_map(|group| group.properties);
        let form = properties
            .find(|property| property.0 == key)
            .map(|property| property.2);
        require(
            list.len() == 1 || form == Some(Form::AccessGroups),
            &fault("has several values"),
        )?;
        let (fits, wanted) = match form {
            None if level.is_none() && GROUPS.iter().any(|group| group.key == Some(key)) => {
                pending.push((value, Some(key)));
                continue;
            }
            None => return Err(fault("is unknown")),
            Some(Form::FollowUp) => {
                pending.push((value, None));
                continue;
            }
            Some(Form::Number) => {
                let number = value.as_int().filter(|_| !is_bool(value));
                (
                    number.is_some_and(|number| i32::try_from(number).is_ok()),
                    "a 32-bit number",
                )
            }
            Some(Form::Location) => (Location::of(m, value).is_some(), "a fused location"),
            Some(Form::AccessGroups) => (
                list.iter()
                    .all(|param| access_group_id(m, param.1).is_some()),
                "access groups",
            ),
            Some(_) => (is_bool(value), "true or false"),
        };
        require(fits, &fault(&format!("must be {wanted}")))?;
    }
    Ok(())
}

fn is_bool(attr: Attr) -> bool {
    attr == Attr::bool(true) || attr == Attr::bool(false)
}

pub(super) fn verify_access_groups(module: &Module, op: Op) -> Result<(), String> {
    let is_group = |&group: &Attr| access_group_id(module, group).is_some();
    let is_list = |list| {
        module
            .attr_array(list)
            .is_some_and(|list| list.iter().all(is_group))
    };
    require(
        module.attr(op, ACCESS_GROUPS).is_none_or(is_list),
        "needs 'access_groups' to be a list of #llvm.access_group",
    )
}
