//! Turns the copies and fills of small variables into loads and stores.
//!
//! Memory has no types, so the members of a struct are guessed from how it, and whatever it is
//! copied to or from, is accessed. A wrong guess costs only a bitcast.

use std::collections::BTreeMap;

use kiln_dialects::cir::{AnyOp, Build};
use kiln_ir::{Builder, Module, Op, Type};

use super::accesses::{Transfer, Variable};

/// A variable with a longer copy or fill stays in memory.
const MAX_BYTES: u64 = 512;

#[derive(Clone, Copy)]
struct Member {
    offset: u64,
    size: u64,
    ty: Type,
}

/// Members that do not overlap, by offset.
#[derive(Default)]
struct Layout(BTreeMap<u64, Member>);

impl Layout {
    fn add(&mut self, member: Member) {
        let before = self.0.range(..member.offset + member.size).next_back();
        let is_free = before.is_none_or(|(_, other)| other.offset + other.size <= member.offset);
        if is_free && !member.ty.is_compound() {
            self.0.insert(member.offset, member);
        }
    }

    /// The members that `transfer` moves whole, with offsets counted from its start.
    fn moved_by(&self, transfer: Transfer) -> Vec<Member> {
        let (start, end) = (transfer.offset, transfer.offset + transfer.size);
        let members = self.0.range(start..end).map(|(_, &member)| member);
        members
            .filter(|member| member.offset + member.size <= end)
            .map(|member| Member {
                offset: member.offset - start,
                ..member
            })
            .collect()
    }
}

/// For each copy or fill, the one or two variables that it touches, by number.
type Ends = BTreeMap<Op, Vec<(usize, Transfer)>>;

pub(super) fn expand(m: &mut Module, variables: &[Variable]) -> bool {
    let (mut layouts, mut ends) = (Vec::new(), Ends::new());
    for variable in variables {
        let longest = variable
            .transfers
            .iter()
            .map(|transfer| transfer.size)
            .max();
        if longest.is_none_or(|size| size > MAX_BYTES) {
            continue;
        }
        for &transfer in &variable.transfers {
            ends.entry(transfer.op)
                .or_default()
                .push((layouts.len(), transfer));
        }
        let mut layout = Layout::default();
        for access in &variable.accesses {
            layout.add(Member {
                offset: access.offset,
                size: access.size,
                ty: access.ty,
            });
        }
        layouts.push(layout);
    }
    for pair in ends.values().chain(ends.values().rev()) {
        if let [first, second] = pair[..] {
            share_members(&mut layouts, first, second);
            share_members(&mut layouts, second, first);
        }
    }
    for (&op, pair) in &ends {
        let (number, transfer) = pair[0];
        let members = fill_gaps(layouts[number].moved_by(transfer), transfer.size);
        move_members(&mut Builder::before(m, op), op, &members);
        m.erase(op);
    }
    !ends.is_empty()
}

fn share_members(layouts: &mut [Layout], from: (usize, Transfer), to: (usize, Transfer)) {
    for member in layouts[from.0].moved_by(from.1) {
        layouts[to.0].add(Member {
            offset: to.1.offset + member.offset,
            ..member
        });
    }
}

/// Covers the rest of `size` bytes with integers.
fn fill_gaps(known: Vec<Member>, size: u64) -> Vec<Member> {
    let (mut members, mut offset) = (Vec::new(), 0);
    let mut known = known.into_iter().peekable();
    while offset < size {
        let room = known.peek().map_or(size, |next| next.offset) - offset;
        let member = known.next_if(|_| room == 0).unwrap_or_else(|| {
            let size = align_at(4, offset).min(1 << room.ilog2());
            Member {
                offset,
                size,
                ty: Type::int(8 * size as u32),
            }
        });
        offset += member.size;
        members.push(member);
    }
    members
}

/// The alignment `offset` bytes after an address that has `align`.
fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

fn move_members(b: &mut Builder, op: Op, members: &[Member]) {
    let (destination, source, align) = match AnyOp::of(b, op) {
        AnyOp::CopyBytes(copy) => (copy.destination(b), Some(copy.source(b)), copy.align(b)),
        AnyOp::Fill(fill) => (fill.destination(b), None, fill.align(b)),
        _ => unreachable!("a transfer is a copy or a fill"),
    };
    for &Member { offset, ty, .. } in members {
        let align = align_at(align, offset);
        let value = match source {
            Some(source) => {
                let address = b.offset_bytes(source, offset as i64);
                b.load(address, ty, align)
            }
            None => b.zero(ty),
        };
        let address = b.offset_bytes(destination, offset as i64);
        b.store(address, value, align);
    }
}
