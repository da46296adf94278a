//! One of NVIDIA's cards as a device.
#![allow(unsafe_code)]

use std::io::{self, Write};
use std::time::Duration;

use kiln_cuda::{Card, Memory, Rows, Stream};
use kiln_icd::boundary::Status;
use kiln_icd::sys::*;

use crate::backend::{Allocation, Backend, Details, Traits};
use crate::transfer::{Pattern, Place, Size, Source, Transfer};

pub const WARP: u32 = 32;

/// What every allocation has.
const ALIGN: usize = 256;

pub struct Cuda {
    card: &'static Card,
    traits: Traits,
    details: Details,
}

impl Cuda {
    pub fn new(card: &'static Card) -> Cuda {
        let of = &card.properties;
        // Intel's extensions promise other sizes of sub-groups, and the card shares no memory.
        let is_offered =
            |name: &&str| !name.starts_with("cl_intel_") && !name.ends_with("all_devices");
        let traits = Traits {
            device_type: CL_DEVICE_TYPE_GPU,
            name: of.name.clone(),
            card: Some(card),
            compute_units: of.processors as usize,
            work_group_size: of.most_threads as usize,
            local_size: of.longest_block.map(|side| side as usize),
            least_sub_group: WARP,
            vector_bytes: 4,
            cache_line_bytes: 128,
            memory_bytes: of.memory_bytes,
            allocation_bytes: of.memory_bytes / 2,
            constant_bytes: 4 << 20,
            local_bytes: of.shared_bytes.into(),
            align: ALIGN,
            largest_align: ALIGN,
            language: kiln_compiler::EXTENSIONS
                .iter()
                .copied()
                .filter(is_offered)
                .collect(),
        };
        let details = Details {
            megahertz: of.megahertz,
            cache_bytes: of.cache_bytes.into(),
        };
        Cuda {
            card,
            traits,
            details,
        }
    }
}

/// The status of a command that the card has failed. OpenCL has no room for the cause.
pub fn failure(error: kiln_cuda::Error) -> cl_int {
    let _ = writeln!(io::stderr(), "kiln: {error}");
    CL_OUT_OF_RESOURCES
}

impl Allocation for Memory {
    fn address(&self) -> usize {
        Memory::address(self)
    }
}

impl Backend for Cuda {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    fn details(&self) -> &Details {
        &self.details
    }

    fn allocate(&self, size: usize, _align: usize) -> Option<Box<dyn Allocation>> {
        Some(Box::new(Memory::on_card(self.card, size).ok()?))
    }

    fn allocate_mirror(&self, size: usize) -> Option<Box<dyn Allocation>> {
        Some(Box::new(Memory::pinned(self.card, size).ok()?))
    }

    fn is_brief(&self, _: &Transfer) -> bool {
        false
    }

    unsafe fn transfer(&self, transfer: &Transfer, _units: usize) -> Status<Option<Duration>> {
        let (to, size @ [width, height, depth]) = (transfer.to, transfer.size);
        // SAFETY: the caller keeps the memory, and `run` returns only when the stream is done.
        let work = |stream: &Stream| unsafe {
            match &transfer.from {
                Source::Memory(from) => (0..depth).try_for_each(|z| {
                    stream.copy(rows(*from, 0, z), rows(to, 0, z), [width, height])
                }),
                Source::Pattern(pattern) => fill(stream, pattern, to, size),
            }
        };
        self.card.run(work).map(Some).map_err(failure)
    }
}

fn rows(place: Place, y: usize, z: usize) -> Rows {
    Rows {
        address: place.address_of([0, y, z]),
        pitch: place.row_pitch,
    }
}

/// Each is a count of parts that are done, and how many more a copy of those makes.
fn doublings(first: usize, all: usize) -> impl Iterator<Item = (usize, usize)> {
    let done = std::iter::successors(Some(first), |done| Some(2 * done));
    done.take_while(move |&done| done < all)
        .map(move |done| (done, done.min(all - done)))
}

/// The card copies what it has filled, until the box is full.
///
/// # Safety
/// The box is in the card's memory. It and the pattern stay until the stream is done.
unsafe fn fill(
    stream: &Stream,
    Pattern(block): &Pattern,
    to: Place,
    size: Size,
) -> kiln_cuda::Result {
    let ([width, height, depth], first) = (size, rows(to, 0, 0));
    let at = |address| Rows { address, ..first };
    // SAFETY: the caller says so.
    unsafe {
        if block.iter().all(|&byte| byte == block[0]) {
            stream.set(to.address, block[0], width)?;
        } else {
            stream.copy(
                at(block.as_ptr().expose_provenance()),
                first,
                [width.min(block.len()), 1],
            )?;
            for (done, more) in doublings(block.len(), width) {
                stream.copy(first, at(to.address + done), [more, 1])?;
            }
        }
        for (done, more) in doublings(1, height) {
            stream.copy(first, rows(to, done, 0), [width, more])?;
        }
        (1..depth).try_for_each(|z| stream.copy(first, rows(to, 0, z), [width, height]))
    }
}
