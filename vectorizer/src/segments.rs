//! Segments in the IR: scopes with a number, `kiln.segment`, and later a plan, `kiln.plan`.

use kiln_dialects::cir::{Func, Scope};
use kiln_ir::{Attr, AttrData, Module, Name, Op, with_stack};

use crate::attributes::{Fields, dictionary, flag, number};
use crate::choices::MAX_COARSENING;
use crate::coarsen::Rows;
use crate::interleave;
use crate::items::{Items, MAX_WIDTH};
use crate::plan::{Goal, LoopVersion, Plan, Tile};
use crate::scalar_arms;
use crate::shape::{Shapes, speculation_sites};

const SEGMENT: Name = Name("kiln.segment");
const PLAN: Name = Name("kiln.plan");

pub fn mark(m: &mut Module, segments: &[Scope]) {
    for (position, segment) in (0..).zip(segments) {
        m.set_attr(segment.0, SEGMENT, number(position));
    }
}

pub fn unmark(m: &mut Module, segment: Scope) {
    m.set_attr(segment.0, SEGMENT, None);
    m.set_attr(segment.0, PLAN, None);
}

/// In the order of their numbers.
pub fn of(m: &Module, function: Func) -> Vec<Scope> {
    let mut segments = Vec::new();
    collect(m, function.0, &mut segments);
    segments.sort_by_key(|segment| m.attr(segment.0, SEGMENT).and_then(Attr::as_int));
    segments
}

fn collect(m: &Module, parent: Op, segments: &mut Vec<Scope>) {
    for op in m.children(parent).filter(|&op| !m.regions(op).is_empty()) {
        match m.cast(op).filter(|_| m.attr(op, SEGMENT).is_some()) {
            Some(segment) => segments.push(segment),
            None => with_stack(|| collect(m, op, segments)),
        }
    }
}

/// With no `plan`, the segment is to stay scalar.
pub fn attach_plan(m: &mut Module, segment: Scope, plan: Option<&Plan>) {
    scalar_arms::mark(m, plan.map_or(&[], |plan| &plan.scalar_arms));
    let attr = match plan {
        Some(plan) => plan_attr(m, plan),
        None => dictionary(m, &[("scalar", flag(true))]),
    };
    m.set_attr(segment.0, PLAN, attr);
}

fn plan_attr(m: &mut Module, plan: &Plan) -> Attr {
    let count = |value: u32| Some(number(value.into()));
    let versions = plan.versions.iter().map(|version| {
        let entries = [
            ("width", count(version.width)),
            ("speculates", flag(version.speculates)),
            ("masked", flag(version.masked)),
        ];
        dictionary(m, &entries)
    });
    let versions = AttrData::Array(versions.collect());
    let tile = (plan.tile.as_ref()).map(|tile| {
        dictionary(
            m,
            &[("width", count(tile.width)), ("height", count(tile.height))],
        )
    });
    let entries = [
        ("versions", Some(m.intern_attr(versions))),
        ("tile", tile),
        ("columns_first", flag(plan.columns_first)),
        ("packs", flag(plan.packs)),
    ];
    dictionary(m, &entries)
}

/// `None` if the segment is to stay scalar.
pub fn plan_of(
    m: &Module,
    segment: Scope,
    items: &Items,
    goal: Goal,
) -> Result<Option<Plan>, String> {
    let fields = Fields::of(m, segment.0, PLAN)?;
    if fields.flag("scalar") {
        return Ok(None);
    }
    let (versions, lane_set) = (versions(m, fields)?, goal.lane_set(items));
    let tile = fields.get("tile").map(|tile| {
        let height = fields.inner(tile).power_of_two("height", MAX_COARSENING)?;
        let width = fields.inner(tile).power_of_two("width", MAX_WIDTH)?;
        let rows = if width == 1 {
            Rows::of_items(m, segment, items.lane_dimension())
        } else {
            let candidates = speculation_sites::candidates(m, segment.0, goal.fits_30_bits);
            let shapes = Shapes::of(m, segment.0, lane_set, &candidates);
            Rows::of(m, segment, &shapes, &candidates)
        };
        let stay_together = match width {
            1 => interleave::is_possible(m, segment, &rows.shapes),
            _ => items.lane_dimension() == 0 && !rows.shapes.is_divergent(segment.0),
        };
        let fits = stay_together
            && items.has_whole_tiles(rows.dimension, height)
            && width >= versions[0].width;
        let tile = Tile { rows, height, width };
        let wanted = "as wide as the first version, of a height that divides the local size, and for rows that stay together";
        fits.then_some(tile).ok_or_else(|| fields.fault("tile", wanted))
    });
    Ok(Some(Plan {
        tile: tile.transpose()?,
        versions,
        columns_first: fields.flag("columns_first"),
        packs: fields.flag("packs"),
        scalar_arms: scalar_arms::marked(m, segment.0),
        lane_set,
        goal,
    }))
}

fn versions(m: &Module, plan: Fields) -> Result<Vec<LoopVersion>, String> {
    let read = |&attr: &Attr| {
        let fields = plan.inner(attr);
        Ok(LoopVersion {
            width: fields.power_of_two("width", MAX_WIDTH)?,
            speculates: fields.flag("speculates"),
            masked: fields.flag("masked"),
        })
    };
    let list = plan.get("versions").and_then(|list| m.attr_array(list));
    let versions =
        (list.unwrap_or_default().iter().map(read)).collect::<Result<Vec<_>, String>>()?;
    let is_sound = versions.is_sorted_by(|first, next| first.width >= next.width)
        && versions.last().is_some_and(|last| !last.speculates);
    let wanted = "a list whose widths do not grow, and whose last entry does not speculate";
    is_sound
        .then_some(versions)
        .ok_or_else(|| plan.fault("versions", wanted))
}
