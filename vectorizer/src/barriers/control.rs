//! The constructs that run once a group.
//!
//! If work-items may part ways in one, each records in an array which point it waits at. The
//! construct goes on for as long as any is active, and the others skip its segments. This is the
//! vectoriser's scheme of masks and regions, at the width of the group.

use kiln_dialects::cir::{
    self, AnyOp, Break, Build, Continue, If, Loop, Poison, Predicate, Scope, Unreachable, Yield,
};
use kiln_ir::{Block, Builder, InsertPoint, Op, Type, Value};

use super::{Segment, Splitter};
use crate::shape::speculation;
use crate::slots::{read, variable, write};
use crate::structure::{break_if, when};

/// What an active work-item waits for.
pub const NOTHING: i64 = 0;

/// The point after a construct.
fn end_of(construct: Op) -> i64 {
    2 * i64::from(construct.as_u32()) + 1
}

/// The next round of a loop, or the `else` of an `if`.
fn next_part_of(construct: Op) -> i64 {
    end_of(construct) + 1
}

/// Where the exits to one construct leave their values: a slot for each uniform one, and an
/// array for each other.
#[derive(Clone, Default)]
pub struct Target {
    results: Vec<Value>,
    carried: Vec<Value>,
    /// The label of the construct's copy.
    label: Option<Value>,
}

impl Splitter<'_> {
    fn places_for(&mut self, values: &[Value]) -> Vec<Value> {
        let place = |&value: &Value| {
            let ty = self.b.ty(value);
            if !self.shapes.is_uniform(value) {
                return self.item_array(ty);
            }
            let (slot, nothing) = (variable(&mut self.b, ty), Poison::build(&mut self.b, ty));
            write(&mut self.b, slot, nothing);
            slot
        };
        values.iter().map(place).collect()
    }

    /// Passes `values` to `receivers`, which live in `places`, and ends the open segment.
    fn assign(&mut self, receivers: &[Value], places: &[Value], values: &[Value]) {
        let moves = receivers
            .iter()
            .zip(places)
            .zip(values)
            .map(|((&to, &place), &value)| (to, place, value));
        let (uniform, varying): (Vec<_>, Vec<_>) =
            moves.partition(|&(to, ..)| self.shapes.is_uniform(to));
        // All are read before any is written, since a loop may permute its values.
        let varying: Vec<_> = varying
            .into_iter()
            .map(|(_, array, value)| (array, self.item_value(value)))
            .collect();
        for (array, value) in varying {
            let segment = self.open_segment();
            self.write_element(segment, array, value);
        }
        self.close_segment();
        for (_, slot, value) in uniform {
            let value = self.group_value(value);
            write(&mut self.b, slot, value);
        }
    }

    fn bind(&mut self, values: &[Value], places: &[Value]) {
        for (&value, &place) in values.iter().zip(places) {
            if self.shapes.is_uniform(value) {
                let ty = self.b.ty(value);
                self.group_values
                    .insert(value, read(&mut self.b, place, ty));
            } else {
                self.homes.insert(value, place);
            }
        }
    }

    pub(super) fn construct(&mut self, op: Op) {
        let (results, divergent) = (self.b.results(op).to_vec(), self.shapes.is_divergent(op));
        let outer_waiting = self.waiting;
        if divergent && self.waiting.is_none() {
            let (waiting, segment) = (self.item_array(Type::I32), self.open_segment());
            self.wait_for(segment, waiting, NOTHING);
            self.waiting = Some(waiting);
        }
        let places = self.places_for(&results);
        self.targets.insert(
            op,
            Target {
                results: places.clone(),
                ..Target::default()
            },
        );
        match (AnyOp::of(&self.b, op), divergent) {
            (AnyOp::If(branch), false) => self.uniform_if(branch),
            (AnyOp::If(branch), true) => self.divergent_if(branch),
            (AnyOp::Loop(repeat), _) => self.repeat(repeat),
            (_, true) => self.region(Scope(op).block(&self.b), false),
            (_, false) => {
                self.close_segment();
                let copy = Scope::create(&mut self.b, &[]);
                self.target(op).label = Some(copy.label(&self.b));
                self.fill(copy.block(&self.b), |s| s.block(Scope(op).block(&s.b)));
            }
        }
        self.waiting = outer_waiting;
        if divergent {
            self.wake(end_of(op));
        }
        if self.shapes.is_leaky(op) {
            self.leave_if_none_active(self.region);
        }
        self.bind(&results, &places);
    }

    fn target(&mut self, construct: Op) -> &mut Target {
        self.targets
            .get_mut(&construct)
            .expect("exits are inside their targets")
    }

    fn fill(&mut self, block: Block, emit: impl FnOnce(&mut Self)) {
        let outside = std::mem::replace(&mut self.b.point, InsertPoint::End(block));
        emit(self);
        self.b.point = outside;
    }

    fn region(&mut self, source: Block, may_be_empty: bool) {
        self.close_segment();
        let region = Scope::create(&mut self.b, &[]);
        let outer = self.region.replace(region.label(&self.b));
        self.fill(region.block(&self.b), |s| {
            if may_be_empty {
                s.leave_if_none_active(s.region);
            }
            s.block(source);
        });
        self.region = outer;
    }

    fn uniform_if(&mut self, branch: If) {
        self.close_segment();
        let condition = self.group_value(branch.condition(&self.b));
        let copy = If::create(&mut self.b, condition, &[]);
        self.fill(copy.then_block(&self.b), |s| {
            s.block(branch.then_block(&s.b))
        });
        self.fill(copy.else_block(&self.b), |s| {
            s.block(branch.else_block(&s.b))
        });
    }

    fn divergent_if(&mut self, branch: If) {
        let (condition, segment) = (
            self.item_value(branch.condition(&self.b)),
            self.open_segment(),
        );
        let inside = &mut self.b.at(segment.end);
        let [active, postponed] =
            [NOTHING, next_part_of(branch.0)].map(|point| inside.int(point, Type::I32));
        let point = inside.select(condition, active, postponed);
        self.write_element(
            segment,
            self.waiting.expect("the construct is divergent"),
            point,
        );
        self.region(branch.then_block(&self.b), true);
        self.wake(next_part_of(branch.0));
        self.region(branch.else_block(&self.b), true);
    }

    fn repeat(&mut self, repeat: Loop) {
        let (carried, inits) = (
            repeat.carried(&self.b).to_vec(),
            repeat.inits(&self.b).to_vec(),
        );
        let places = self.places_for(&carried);
        self.assign(&carried, &places, &inits);
        let copy = Loop::create(&mut self.b, &[], &[]);
        let (body, label) = (repeat.block(&self.b), copy.label(&self.b));
        let target = self.target(repeat.0);
        (target.carried, target.label) = (places.clone(), Some(label));
        self.fill(copy.block(&self.b), |s| {
            s.bind(&carried, &places);
            if !s.shapes.is_divergent(repeat.0) {
                return s.block(body);
            }
            s.region(body, false);
            s.wake(next_part_of(repeat.0));
            s.leave_if_none_active(Some(label));
            Continue::build(&mut s.b, label, &[]);
        });
    }

    pub(super) fn terminator(&mut self, exit: Op) {
        let Some((construct, values)) =
            cir::exit_of(&self.b, exit).map(|(op, values)| (op, values.to_vec()))
        else {
            self.close_segment();
            return self.leave_region();
        };
        let (target, continues) = (self.target(construct).clone(), self.b.is::<Continue>(exit));
        let divergent = self.shapes.is_divergent(construct);
        if let Some(waiting) = self.waiting.filter(|_| divergent) {
            let segment = self.open_segment();
            self.wait_for(
                segment,
                waiting,
                if continues {
                    next_part_of(construct)
                } else {
                    end_of(construct)
                },
            );
        }
        if continues {
            self.pass_to_next_round(exit, Loop(construct), &target.carried, &values);
        } else {
            let results = self.b.results(construct).to_vec();
            self.assign(&results, &target.results, &values);
        }
        match target.label {
            _ if divergent => self.leave_region(),
            Some(label) if continues => drop(Continue::build(&mut self.b, label, &[])),
            Some(label) => drop(Break::build(&mut self.b, label, &[])),
            None => drop(Yield::build(&mut self.b, &[])),
        }
    }

    /// An accumulator is mostly updated just before a barrier. If its old value is not read after
    /// that, the segment can write it in place, which spares a pass over the group to copy it.
    fn pass_to_next_round(&mut self, exit: Op, repeat: Loop, places: &[Value], values: &[Value]) {
        let (body, carried) = (repeat.block(&self.b), repeat.carried(&self.b).to_vec());
        let ends_body = self.b.parent_block(exit) == Some(body);
        let (mut receivers, mut other_places, mut other_values) =
            (Vec::new(), Vec::new(), Vec::new());
        for ((&receiver, &place), &value) in carried.iter().zip(places).zip(values) {
            let in_place = self.origins.get(&value).copied().filter(|&(number, _)| {
                ends_body
                    && !self.shapes.is_uniform(receiver)
                    && !self.is_from_open_segment(value)
                    && self.b.defining_block(value) == Some(body)
                    && !values.contains(&receiver)
                    && self
                        .last_reads
                        .get(&place)
                        .is_none_or(|&last| last <= number)
            });
            if let Some((number, computed)) = in_place {
                // A way out of the loop may have given it an array already, which this one can be.
                match self.homes.get(&value).filter(|home| !places.contains(home)) {
                    Some(&home) => self.b.replace_all_uses(home, place),
                    None => self.write_element(self.segments[number], place, computed),
                }
                self.homes.insert(value, place);
            } else {
                receivers.push(receiver);
                other_places.push(place);
                other_values.push(value);
            }
        }
        self.assign(&receivers, &other_places, &other_values);
    }

    fn leave_region(&mut self) {
        match self.region {
            Some(region) => drop(Break::build(&mut self.b, region, &[])),
            None => drop(Unreachable::build(&mut self.b)),
        }
    }

    fn wait_for(&mut self, segment: Segment, waiting: Value, point: i64) {
        let point = self.b.at(segment.end).int(point, Type::I32);
        self.write_element(segment, waiting, point);
    }

    /// The place in `segment` that only the work-items which wait for `point` reach.
    pub(super) fn when_waiting_for(
        &mut self,
        segment: Segment,
        waiting: Value,
        point: i64,
    ) -> InsertPoint {
        let awaited = self.read_element(segment, waiting, Type::I32);
        let inside = &mut self.b.at(segment.end);
        let is_waiting = inside.compare_int(Predicate::Eq, awaited, point);
        if point == NOTHING {
            speculation::mark_usual(inside, is_waiting);
        }
        when(inside, is_waiting)
    }

    /// Makes the work-items that wait for `point` active.
    fn wake(&mut self, point: i64) {
        let Some(waiting) = self.waiting else { return };
        let mut segment = self.segment_for_all();
        segment.end = self.when_waiting_for(segment, waiting, point);
        self.wait_for(segment, waiting, NOTHING);
    }

    fn leave_if_none_active(&mut self, label: Option<Value>) {
        let label = label.expect("work-items leave only from inside a divergent construct");
        self.close_segment();
        let set = |b: &mut Builder, flag, value: bool| {
            let value = b.int(value.into(), Type::I1);
            write(b, flag, value);
        };
        let none_active = variable(&mut self.b, Type::I1);
        set(&mut self.b, none_active, true);
        let segment = self.open_segment();
        set(&mut self.b.at(segment.end), none_active, false);
        self.close_segment();
        let none_active = read(&mut self.b, none_active, Type::I1);
        break_if(&mut self.b, none_active, label);
    }
}
