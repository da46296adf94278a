//! The processor as a device.
#![allow(unsafe_code)]

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{ptr, thread};

use kiln_abi::signature::SUB_GROUP_SIZES;
use kiln_abi::target::VectorIsa;
use kiln_icd::boundary::Status;
use kiln_icd::sys::CL_DEVICE_TYPE_CPU;
use kiln_os::HostMemory;

use crate::backend::{Allocation, Backend, Details, Traits};
use crate::transfer::{Pattern, Source, Transfer};

/// One core moves this much in about the time that another takes to wake.
const PIECE_BYTES: usize = 256 << 10;

/// The system lends more than it has, and kills the process that then uses it all. Counting turns
/// that into an error code.
static ALLOCATED: AtomicU64 = AtomicU64::new(0);

pub struct Cpu(Traits);

impl Cpu {
    /// `None` if Kiln makes no code for this processor.
    pub fn detect() -> Option<Cpu> {
        let cpu = VectorIsa::detect()?.cpu();
        // The rest is for the program's own data, and for the system.
        let memory_bytes = (kiln_os::memory_limit() / 8 * 7) >> 20 << 20;
        let processor = kiln_os::processor_name();
        Some(Cpu(Traits {
            device_type: CL_DEVICE_TYPE_CPU,
            name: processor.map_or("Kiln CPU".into(), |name| format!("Kiln CPU ({name})")),
            // `cpu_count` would settle the size of the pool, in a process that may only list devices.
            compute_units: thread::available_parallelism().map_or(1, usize::from),
            card: None,
            work_group_size: 4096,
            local_size: [4096; 3],
            least_sub_group: SUB_GROUP_SIZES[0],
            vector_bytes: cpu.register_bits / 8,
            cache_line_bytes: cpu.cache_line_bytes,
            memory_bytes,
            allocation_bytes: memory_bytes / 2,
            constant_bytes: 4 << 20,
            local_bytes: 256 << 10,
            align: HostMemory::ALIGN,
            largest_align: kiln_os::page_size(),
            language: (kiln_compiler::EXTENSIONS.iter().copied())
                .filter(|&name| name != kiln_compiler::INDEPENDENT_SUB_GROUPS)
                .collect(),
        }))
    }
}

impl Backend for Cpu {
    fn traits(&self) -> &Traits {
        &self.0
    }

    fn details(&self) -> &Details {
        static DETAILS: LazyLock<Details> = LazyLock::new(|| Details {
            megahertz: kiln_os::processor_megahertz().unwrap_or(1000),
            cache_bytes: kiln_os::cache_bytes().unwrap_or(1 << 20),
        });
        &DETAILS
    }

    fn allocate(&self, size: usize, align: usize) -> Option<Box<dyn Allocation>> {
        let memory = HostMemory::aligned(size, align)?;
        let before = ALLOCATED.fetch_add(size as u64, Ordering::Relaxed);
        let counted = Box::new(Counted { memory, size });
        (before + size as u64 <= self.0.memory_bytes).then_some(counted)
    }

    fn is_brief(&self, transfer: &Transfer) -> bool {
        transfer.bytes() <= PIECE_BYTES
    }

    unsafe fn transfer(&self, transfer: &Transfer, units: usize) -> Status<Option<Duration>> {
        let bytes = transfer.bytes();
        // The last piece takes the remainder too.
        let pieces = (bytes / PIECE_BYTES).max(1);
        let bound = |piece| {
            if piece == pieces {
                bytes
            } else {
                piece * PIECE_BYTES
            }
        };
        kiln_executor::share(pieces, units, &|pieces| {
            for span in transfer.spans(bound(pieces.start)..bound(pieces.end)) {
                let to = ptr::with_exposed_provenance_mut(transfer.to.address_of(span.start));
                // SAFETY: the span lies in the transfer's memory, which the caller keeps.
                unsafe {
                    match &transfer.from {
                        Source::Memory(from) => {
                            let from = ptr::with_exposed_provenance(from.address_of(span.start));
                            ptr::copy(from, to, span.bytes);
                        }
                        Source::Pattern(pattern) => fill(to, span.bytes, pattern),
                    }
                }
            }
        });
        Ok(None)
    }
}

/// # Safety
/// `to` has room for `bytes`.
unsafe fn fill(to: *mut u8, bytes: usize, Pattern(block): &Pattern) {
    let (blocks, rest) = (bytes / block.len(), bytes % block.len());
    // SAFETY: the caller says so.
    unsafe {
        if blocks > 1 && block[1..] == block[..block.len() - 1] {
            return to.write_bytes(block[0], bytes);
        }
        for index in 0..blocks {
            ptr::copy_nonoverlapping(block.as_ptr(), to.add(index * block.len()), block.len());
        }
        ptr::copy_nonoverlapping(block.as_ptr(), to.add(bytes - rest), rest);
    }
}

struct Counted {
    memory: HostMemory,
    size: usize,
}

impl Allocation for Counted {
    fn address(&self) -> usize {
        self.memory.address()
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        ALLOCATED.fetch_sub(self.size as u64, Ordering::Relaxed);
    }
}
