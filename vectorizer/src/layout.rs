//! What the caller of a group function must provide, from the function's attributes.

use kiln_abi::host::{BLOCK_ALIGN, EntryLayout, SLACK};
use kiln_dialects::cir::Func;
use kiln_ir::{Attr, Module, Name};

use crate::attributes::{Fields, dictionary, number, numbers};
use crate::entry::Entry;
use crate::items::Items;
use crate::launch::Launch;
use crate::storage::Storage;

const ARGUMENTS: Name = Name("kiln.arguments");
const GROUPS_PER_RUN: Name = Name("kiln.groups_per_run");

/// The most local and private memory that one work-group may need.
const MAX_ARENA_SIZE: u64 = 1 << 36;

pub fn attach_arguments(m: &mut Module, entry: &Entry) {
    let offsets = numbers(m, entry.arg_offsets.iter().map(|&offset| offset as i64));
    let size = number(entry.args_size as u64);
    let attr = dictionary(m, &[("offsets", Some(offsets)), ("size", Some(size))]);
    m.set_attr(entry.function.0, ARGUMENTS, attr);
}

/// `width` is that of the widest vectors in the function. A run of fused groups should fill them.
pub fn attach_run_length(m: &mut Module, function: Func, items: &Items, width: u32) {
    let shared_factor = 1 << items.size[0].trailing_zeros().min(width.trailing_zeros());
    let groups = match items.extents {
        _ if !items.is_fused => 1,
        [_, _, Some(_)] => width,
        _ => width / shared_factor,
    };
    m.set_attr(function.0, GROUPS_PER_RUN, number(groups.into()));
}

/// Fails if a work-group would need too much memory.
pub fn of(m: &Module, function: Func) -> Result<EntryLayout, String> {
    let arena_size = Storage::of(m, function)?.arena_size;
    if arena_size > MAX_ARENA_SIZE {
        let items = Items::of(m, function, Launch::of(m, function)?.facts.local_size);
        return Err(format!(
            "a work-group of {} items of this kernel needs {arena_size} bytes of local and private memory; the limit is {MAX_ARENA_SIZE}",
            items.count(),
        ));
    }
    let arguments = Fields::of(m, function.0, ARGUMENTS)?;
    let offsets = arguments.numbers("offsets")?.iter();
    let groups_per_run = m.attr(function.0, GROUPS_PER_RUN).and_then(Attr::as_int);
    Ok(EntryLayout {
        symbol: function.name(m).into(),
        arg_offsets: offsets.map(|&offset| offset as usize).collect(),
        args_size: arguments.number("size")? as usize,
        arena_size: (arena_size as usize + SLACK).next_multiple_of(BLOCK_ALIGN),
        groups_per_run: groups_per_run.unwrap_or(1) as u64,
    })
}
