//! Memory that lasts for a whole call of the group function.

use kiln_abi::host::{BLOCK_ALIGN, SLACK};
use kiln_dialects::cir::{Alloca, Build, Func};
use kiln_ir::{Block, Builder, Module, Name, Type, Value};

use crate::attributes::{Fields, dictionary, number};
use crate::structure::{base_op, body_of};

/// An attribute of the group function: the bytes that it has taken so far.
const STORAGE: Name = Name("kiln.storage");

/// LLVM can tell pieces of the stack apart, but not pieces of the arena, so small ones go there.
/// The thread may be the application's, whose stack is of unknown size.
const STACK_BUDGET: u64 = 56 << 10;

/// No vector access then straddles a cache line needlessly.
const MIN_ALIGN: u64 = 64;

pub struct Storage {
    /// The function's own block.
    top: Block,
    arena: Value,
    stack_size: u64,
    sink: Option<Value>,
    item_arrays: Option<Alloca>,
    pub arena_size: u64,
}

impl Storage {
    pub fn new(top: Block, arena: Value) -> Storage {
        Storage {
            top,
            arena,
            stack_size: 0,
            sink: None,
            item_arrays: None,
            arena_size: 0,
        }
    }

    /// That of a group function, as the last pass left it.
    pub fn of(m: &Module, function: Func) -> Result<Storage, String> {
        let (fields, top) = (Fields::of(m, function.0, STORAGE)?, body_of(m, function.0));
        let arena = m
            .args(top)
            .get(2)
            .filter(|&&arena| m.ty(arena).is_pointer());
        Ok(Storage {
            stack_size: fields.number("stack")?.min(STACK_BUDGET),
            arena_size: fields.number("arena")?,
            ..Storage::new(
                top,
                *arena.ok_or("the third parameter of a group function must be a pointer")?,
            )
        })
    }

    /// That of a function which this one calls. It has only the arena, as calls may nest deeply.
    pub fn for_callee(&self, top: Block, arena: Value) -> Storage {
        Storage {
            stack_size: STACK_BUDGET,
            arena_size: self.arena_size,
            ..Storage::new(top, arena)
        }
    }

    pub fn arena(&self) -> Value {
        self.arena
    }

    pub fn attach(&self, m: &mut Module, function: Func) {
        let sizes = [
            ("stack", Some(number(self.stack_size))),
            ("arena", Some(number(self.arena_size))),
        ];
        let attr = dictionary(m, &sizes);
        m.set_attr(function.0, STORAGE, attr);
    }

    /// A private pointer that is defined at the start of the function. The memory has [`SLACK`]
    /// on either side.
    pub fn allocate(&mut self, b: &mut Builder, size: u64, align: u64) -> Value {
        let start = b.start_of(self.top);
        let (b, align) = (&mut b.at(start), align.max(MIN_ALIGN));
        let lead = align.max(SLACK as u64);
        let size = size.saturating_add(lead + SLACK as u64);
        let memory = if size.saturating_add(align) <= STACK_BUDGET - self.stack_size {
            self.stack_size += size + align;
            Alloca::build(b, size, align)
        } else {
            self.allocate_in_arena(b, size, align)
        };
        b.offset_bytes(memory, lead as i64)
    }

    /// As [`Storage::allocate`], for an array with an element for each work-item. Those on the stack
    /// are one variable, as LLVM would keep a pointer into each of many.
    pub fn allocate_item_array(&mut self, b: &mut Builder, size: u64) -> Value {
        let room = (size.saturating_add(SLACK as u64)).checked_next_multiple_of(MIN_ALIGN);
        match (self.item_arrays, room) {
            (Some(all), Some(room)) if room <= STACK_BUDGET - self.stack_size => {
                let (end, after) = (all.size(b), b.after(all.0));
                all.set_size(b, end + room);
                self.stack_size += room;
                let all = all.result(b);
                b.at(after).offset_bytes(all, end as i64)
            }
            _ => {
                let array = self.allocate(b, size.next_multiple_of(MIN_ALIGN), 1);
                self.item_arrays = base_op(b, array).and_then(|op| b.cast(op));
                array
            }
        }
    }

    /// A variable of eight bytes that holds `initial` at the start of the function.
    pub fn variable(&mut self, b: &mut Builder, initial: i64) -> Value {
        let start = b.start_of(self.top);
        let b = &mut b.at(start);
        let (slot, initial) = (Alloca::build(b, 8, 8), b.int(initial, Type::INDEX));
        b.store(slot, initial, 8);
        slot
    }

    /// Where inactive lanes may load and store any one value. It is in the arena because LLVM
    /// turns a choice between the stack and other memory into a branch.
    pub fn sink(&mut self, b: &mut Builder) -> Value {
        let (start, size) = (b.start_of(self.top), BLOCK_ALIGN as u64);
        let sink = self
            .sink
            .unwrap_or_else(|| self.allocate_in_arena(&mut b.at(start), size, size));
        *self.sink.insert(sink)
    }

    /// To LLVM such memory always holds some value, even before it is written.
    pub fn allocate_in_arena(&mut self, b: &mut Builder, size: u64, align: u64) -> Value {
        let offset = self
            .arena_size
            .checked_next_multiple_of(align)
            .unwrap_or(u64::MAX);
        self.arena_size = offset.saturating_add(size);
        b.offset_bytes(self.arena, offset as i64)
    }
}
