//! Work of Kiln's own, such as a large copy, dealt out to the pool as a kernel's groups are.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use kiln_abi::host::{EntryLayout, Grid};

use crate::variant::Variant;
use crate::{Arg, Job, Shape, pool};

type Work<'a> = &'a (dyn Fn(Range<usize>) + Sync);

/// Calls `work` on up to `cores` threads, with ranges that make up `0..pieces`. It must not panic.
pub fn share(pieces: usize, cores: usize, work: Work) {
    unsafe extern "C" fn entry(
        args: *const u8,
        _: *const Grid,
        _: *mut u8,
        start: u64,
        end: u64,
        _: u64,
        _: u64,
    ) {
        // SAFETY: the one argument is the address of `work`, and `share` is waiting for this call.
        let work = unsafe { *ptr::with_exposed_provenance::<Work>(args.cast::<usize>().read()) };
        work(start as usize..end as usize);
    }
    if pieces.min(cores) < 2 {
        return work(0..pieces);
    }
    let layout = EntryLayout {
        symbol: String::new(),
        arg_offsets: vec![0],
        args_size: size_of::<usize>(),
        arena_size: 0,
        groups_per_run: 1,
    };
    let shape = Shape {
        dimensions: 1,
        global: [pieces, 1, 1],
        local: None,
        offset: [0; 3],
    };
    let address = (&raw const work).expose_provenance().to_ne_bytes();
    let variant = Arc::new(Variant::new(entry, layout, None));
    let job = Job::new(variant, &[Arg::Value(&address)], &shape, [1; 3], cores);
    match pool::prepare(&job) {
        // SAFETY: the job is new, and `work` outlives the call.
        Ok(()) => unsafe { pool::run(&Arc::new(job)) },
        Err(_) => work(0..pieces),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU8, Ordering};

    #[test]
    fn each_piece_is_done_once() {
        for (pieces, cores) in [(0, 2), (1, 2), (1000, 1), (1000, 8)] {
            let counts: Vec<_> = (0..pieces).map(|_| AtomicU8::new(0)).collect();
            super::share(pieces, cores, &|range| {
                for count in &counts[range] {
                    count.fetch_add(1, Ordering::Relaxed);
                }
            });
            assert!(counts.into_iter().all(|count| count.into_inner() == 1));
        }
    }
}
