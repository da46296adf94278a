//! What is known of a program's buffers between launches: which bytes have been written, what their
//! flags forbid, and what the host has mapped.
//!
//! A command counts from the moment that it is enqueued, and nothing makes a byte unwritten again.
//! So a fault may be missed, but none is invented.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kiln_abi::check::SET;

/// What `CL_MEM_READ_ONLY` or `CL_MEM_WRITE_ONLY` says.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Permission {
    #[default]
    Any,
    ReadOnly,
    WriteOnly,
}

/// The memory of a buffer and all its sub-buffers.
struct Allocation {
    /// A later one may have the same address, but never the same number.
    serial: u64,
    bytes: Range<usize>,
    /// One for each byte, until the host has written them all.
    marks: Option<Arc<Box<[AtomicU8]>>>,
    /// Each with whether the host may write there, and the pointer that it has.
    mapped: Vec<(Range<usize>, bool, usize)>,
}

struct Buffer {
    bytes: Range<usize>,
    permission: Permission,
    allocation: Arc<Mutex<Allocation>>,
}

/// Buffers are named by their handles.
pub struct Buffers {
    made: u64,
    by_handle: BTreeMap<usize, Buffer>,
    /// The start, the end and the handle of each.
    by_place: BTreeSet<(usize, usize, usize)>,
}

/// What a launch is to know of one argument.
pub(crate) struct View {
    pub allocation: u64,
    pub permission: Permission,
    /// Addresses, each range with whether the host may write there.
    pub mapped: Vec<(Range<usize>, bool)>,
    /// With the position of the argument's first.
    marks: Option<(Arc<Box<[AtomicU8]>>, usize)>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Those of this process.
pub fn buffers() -> MutexGuard<'static, Buffers> {
    static BUFFERS: Mutex<Buffers> = Mutex::new(Buffers {
        made: 0,
        by_handle: BTreeMap::new(),
        by_place: BTreeSet::new(),
    });
    lock(&BUFFERS)
}

/// They take memory only as they are touched.
fn unwritten(size: usize) -> Box<[AtomicU8]> {
    // SAFETY: the two types have the same layout.
    unsafe { Box::from_raw(Box::into_raw(vec![0u8; size].into_boxed_slice()) as *mut [AtomicU8]) }
}

impl Buffers {
    pub fn add(
        &mut self,
        handle: usize,
        bytes: Range<usize>,
        permission: Permission,
        has_contents: bool,
    ) {
        self.made += 1;
        let marks = (!has_contents).then(|| Arc::new(unwritten(bytes.len())));
        let allocation = Allocation {
            serial: self.made,
            bytes: bytes.clone(),
            marks,
            mapped: Vec::new(),
        };
        self.insert(
            handle,
            Buffer {
                bytes,
                permission,
                allocation: Arc::new(allocation.into()),
            },
        );
    }

    pub fn add_part(
        &mut self,
        handle: usize,
        bytes: Range<usize>,
        permission: Permission,
        parent: usize,
    ) {
        if let Some(parent) = self.by_handle.get(&parent) {
            let allocation = Arc::clone(&parent.allocation);
            self.insert(
                handle,
                Buffer {
                    bytes,
                    permission,
                    allocation,
                },
            );
        }
    }

    fn insert(&mut self, handle: usize, buffer: Buffer) {
        self.remove(handle);
        self.by_place
            .insert((buffer.bytes.start, buffer.bytes.end, handle));
        self.by_handle.insert(handle, buffer);
    }

    pub fn remove(&mut self, handle: usize) {
        if let Some(Buffer { bytes, .. }) = self.by_handle.remove(&handle) {
            self.by_place.remove(&(bytes.start, bytes.end, handle));
        }
    }

    /// `size` may reach past the end.
    pub fn write(&self, handle: usize, offset: usize, size: usize) {
        self.by_handle
            .get(&handle)
            .inspect(|buffer| buffer.write(offset, size));
    }

    /// For commands that cannot be followed.
    pub fn write_all(&self) {
        self.by_handle
            .values()
            .for_each(|buffer| buffer.write(0, usize::MAX));
    }

    /// For a launch that is not checked.
    pub fn write_at(&self, bytes: Range<usize>) {
        self.at(bytes)
            .for_each(|buffer| buffer.write(0, usize::MAX));
    }

    /// `pointer` is what the host gets.
    pub fn map(
        &self,
        handle: usize,
        (offset, size): (usize, usize),
        may_write: bool,
        pointer: usize,
    ) {
        let Some(buffer) = self.by_handle.get(&handle) else {
            return;
        };
        lock(&buffer.allocation)
            .mapped
            .push((buffer.part(offset, size), may_write, pointer));
        if may_write {
            buffer.write(offset, size);
        }
    }

    pub fn unmap(&self, handle: usize, pointer: usize) {
        if let Some(buffer) = self.by_handle.get(&handle) {
            let mapped = &mut lock(&buffer.allocation).mapped;
            mapped
                .iter()
                .position(|map| map.2 == pointer)
                .map(|position| mapped.remove(position));
        }
    }

    fn at(&self, Range { start, end }: Range<usize>) -> impl Iterator<Item = &Buffer> {
        let places = self
            .by_place
            .range((start, end, 0)..=(start, end, usize::MAX));
        places.map(|place| &self.by_handle[&place.2])
    }

    pub(crate) fn view(&self, bytes: Range<usize>) -> Option<View> {
        let buffer = self.at(bytes.clone()).next()?;
        // A sub-buffer may be as large as its parent, and have other flags.
        let is_sure = self
            .at(bytes.clone())
            .all(|other| other.permission == buffer.permission);
        let whole = lock(&buffer.allocation);
        Some(View {
            allocation: whole.serial,
            permission: if is_sure {
                buffer.permission
            } else {
                Permission::Any
            },
            mapped: whole
                .mapped
                .iter()
                .map(|(bytes, may_write, _)| (bytes.clone(), *may_write))
                .collect(),
            marks: (whole.marks.clone()).map(|marks| (marks, bytes.start - whole.bytes.start)),
        })
    }
}

impl Buffer {
    fn part(&self, offset: usize, size: usize) -> Range<usize> {
        let start = self.bytes.start.saturating_add(offset).min(self.bytes.end);
        start..start.saturating_add(size).min(self.bytes.end)
    }

    fn write(&self, offset: usize, size: usize) {
        let (part, whole) = (self.part(offset, size), &mut *lock(&self.allocation));
        // A launch that is yet to run may hold the marks, and come after this write.
        let is_shared = whole
            .marks
            .as_ref()
            .is_some_and(|marks| Arc::strong_count(marks) > 1);
        if let Some(marks) = whole
            .marks
            .as_ref()
            .filter(|_| is_shared || part != whole.bytes)
        {
            let marks = marks[part.start - whole.bytes.start..]
                .iter()
                .take(part.len());
            marks.for_each(|mark| mark.store(SET, Ordering::Relaxed));
        }
        if part == whole.bytes {
            whole.marks = None;
        }
    }
}

impl View {
    /// Zero if every byte is written.
    pub fn marks(&self) -> usize {
        (self.marks.as_ref()).map_or(0, |(marks, start)| {
            marks.as_ptr().expose_provenance() + start
        })
    }

    pub fn forbids_reads(&self) -> bool {
        self.permission == Permission::WriteOnly
            || self.mapped.iter().any(|(_, may_write)| *may_write)
    }
}
