//! What each thread is running, for a signal's handler to find.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fmt::{self, Display};
use std::ops::Range;
use std::ptr;
use std::sync::OnceLock;

use crate::code_map::{CodeMap, View};

/// Rust's thread-local variables may be allocated on first use, which no handler may do.
static KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();

/// How the groups that code runs lie in the launch that the program asked for.
#[derive(Clone, Copy, Default)]
pub struct Geometry {
    /// These three are the code's, in which `lane_dimension` has traded places with the first.
    pub group_size: [u64; 3],
    pub global_size: [u64; 3],
    pub offset: [u64; 3],
    pub lane_dimension: usize,
    /// These three are the program's. It may have left the groups to Kiln, and be unable to tell.
    pub dimensions: usize,
    pub given_group_size: Option<[u64; 3]>,
    pub given_offset: [u64; 3],
}

/// Some groups along x. It lies on the stack, and so is out of a wild kernel's way.
pub struct Run<'a> {
    pub(crate) map: View,
    geometry: Geometry,
    pub(crate) x: Range<u64>,
    y_and_z: [u64; 2],
    /// Runs the group at this x again.
    pub(crate) again: &'a dyn Fn(u64),
}

impl<'a> Run<'a> {
    #[inline]
    pub fn new(
        map: &'a CodeMap,
        geometry: Geometry,
        (x, y, z): (Range<u64>, u64, u64),
        again: &'a dyn Fn(u64),
    ) -> Run<'a> {
        Run {
            map: map.view(),
            geometry,
            x,
            y_and_z: [y, z],
            again,
        }
    }

    #[inline]
    pub(crate) fn during(&self, work: impl FnOnce()) {
        // SAFETY: the key has no destructor, and names the run only while that is borrowed.
        unsafe {
            let key = *KEY.get_or_init(|| {
                let mut key = libc::pthread_key_t::MAX;
                libc::pthread_key_create(&mut key, None);
                key
            });
            libc::pthread_setspecific(key, ptr::from_ref(self).cast());
            work();
            libc::pthread_setspecific(key, ptr::null());
        }
    }

    /// The thread's run, if it has one, and the address in its code at which the signal came.
    ///
    /// # Safety
    /// `context` is the third argument of a handler, which the result must not outlive.
    pub(crate) unsafe fn interrupted(context: *mut c_void) -> Option<(&'a Run<'a>, usize)> {
        // SAFETY: the caller says so, and a stack in use has a word at its top.
        unsafe {
            let run = libc::pthread_getspecific(*KEY.get()?)
                .cast::<Run>()
                .as_ref()?;
            let [counter, stack] = kiln_os::interrupted_at(context);
            // A function such as `memcpy` has only its return address on the stack.
            let caller = || {
                ptr::with_exposed_provenance::<usize>(stack)
                    .read_unaligned()
                    .wrapping_sub(1)
            };
            Some((
                run,
                if run.map.holds(counter) {
                    counter
                } else {
                    caller()
                },
            ))
        }
    }

    /// Such as `work-group (3, 0)`.
    pub(crate) fn describe(&self, x: Range<u64>) -> impl Display {
        let (it, [y, z]) = (self.geometry, self.y_and_z);
        let first = std::array::from_fn(|d| [x.start, y, z][d] * it.group_size[d]);
        let last = std::array::from_fn(|d| {
            ([x.end, y + 1, z + 1][d] * it.group_size[d]).min(it.global_size[d]) - 1
        });
        let [first, last] = [first, last].map(|item: [u64; 3]| {
            let mut id: [u64; 3] = std::array::from_fn(|d| item[d] + it.offset[d]);
            id.swap(0, it.lane_dimension);
            let group =
                |size: [u64; 3]| std::array::from_fn(|d| (id[d] - it.given_offset[d]) / size[d]);
            it.given_group_size.map_or(id, group)
        });
        let noun = if it.given_group_size.is_some() {
            "work-group"
        } else {
            "work-item"
        };
        let show = move |[x, y, z]: [u64; 3]| {
            fmt::from_fn(move |f| match it.dimensions {
                1 => write!(f, "{x}"),
                2 => write!(f, "({x}, {y})"),
                _ => write!(f, "({x}, {y}, {z})"),
            })
        };
        fmt::from_fn(move |f| match first == last {
            true => write!(f, "{noun} {}", show(first)),
            false => write!(
                f,
                "one of the {noun}s from {} to {}",
                show(first),
                show(last)
            ),
        })
    }
}
