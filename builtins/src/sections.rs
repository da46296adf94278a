//! The `.cl` files, cut into sections at their `//@` lines.
//!
//! - `//@ NAME… [: TAG…]` opens the body of those built-ins, for overloads with all those tags.
//!   The first that fits is taken, and the name `*` stands for any built-in that has none.
//!   `combination` stands for the reductions and scans of sub-groups.
//!   The tags `host`, `gpu`, `nvidia`, `amd` and `relaxed` ask about the machine.
//! - `//@ define NAME…` opens macros and functions that other sections use by those names.

use std::sync::LazyLock;

use kiln_dialects::builtin::{Base, Overload};
use rustc_hash::FxHashMap;

use crate::machine::Machine;

/// The first three come first, as their bodies take the place of more general ones.
const FILES: &[&str] = &[
    include_str!("../cl/relaxed.cl"),
    include_str!("../cl/instructions.cl"),
    include_str!("../cl/warps.cl"),
    include_str!("../cl/arithmetic.cl"),
    include_str!("../cl/common.cl"),
    include_str!("../cl/conversion.cl"),
    include_str!("../cl/erf.cl"),
    include_str!("../cl/exponential.cl"),
    include_str!("../cl/gamma.cl"),
    include_str!("../cl/geometric.cl"),
    include_str!("../cl/groups.cl"),
    include_str!("../cl/half.cl"),
    include_str!("../cl/hyperbolic.cl"),
    include_str!("../cl/image.cl"),
    include_str!("../cl/integer.cl"),
    include_str!("../cl/inverse.cl"),
    include_str!("../cl/logarithm.cl"),
    include_str!("../cl/memory.cl"),
    include_str!("../cl/power.cl"),
    include_str!("../cl/shared.cl"),
    include_str!("../cl/sub_groups.cl"),
    include_str!("../cl/trigonometric.cl"),
];

struct Body {
    tags: &'static str,
    text: &'static str,
}

#[derive(Default)]
struct Index {
    bodies: FxHashMap<&'static str, Vec<Body>>,
    definitions: FxHashMap<&'static str, &'static str>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    let sections = FILES.iter().flat_map(|file| file.split("\n//@ ").skip(1));
    for (heading, text) in sections.filter_map(|section| section.split_once('\n')) {
        if let Some(names) = heading.strip_prefix("define ") {
            index
                .definitions
                .extend(names.split_whitespace().map(|name| (name, text)));
            continue;
        }
        let (names, tags) = heading.split_once(':').unwrap_or((heading, ""));
        for name in names.split_whitespace() {
            index
                .bodies
                .entry(name)
                .or_default()
                .push(Body { tags, text });
        }
    }
    index
});

/// The section with the function `body` for an overload.
pub(crate) fn body(overload: &Overload, machine: Machine) -> Option<&'static str> {
    let family = overload
        .builtin()
        .combination()
        .map_or("*", |_| "combination");
    let names = [overload.builtin().name(), family].into_iter();
    let mut bodies = names.filter_map(|name| INDEX.bodies.get(name)).flatten();
    let body = bodies.find(|body| {
        body.tags.split_whitespace().all(|tag| {
            machine
                .has_tag(tag)
                .unwrap_or_else(|| has_tag(overload, tag))
        })
    })?;
    Some(body.text)
}

/// The section that defines a macro or a function.
pub(crate) fn definition(name: &str) -> Option<&'static str> {
    INDEX.definitions.get(name).copied()
}

/// A tag describes the overload's `gentype`, with `to-` its result, or with `at-` its last parameter.
fn has_tag(overload: &Overload, tag: &str) -> bool {
    let (ty, tag) = match (tag.split_once('-'), overload.params.last()) {
        (Some(("to", tag)), _) => (overload.result, tag),
        (Some(("at", tag)), Some(&last)) => (last, tag),
        _ => (overload.gentype, tag),
    };
    match tag {
        "unsampled" => overload.params.iter().all(|ty| ty.base != Base::Sampler),
        "buffer" => ty.base.image().is_none(),
        "scalar" => ty.lanes == 1,
        "vector" => ty.lanes > 1,
        "integer" => ty.base.is_integer(),
        "real" => matches!(ty.base, Base::Float | Base::Double),
        _ => tag == ty.base.name(),
    }
}
