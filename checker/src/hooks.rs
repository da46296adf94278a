//! The functions that instrumented code calls. They find their launch in a thread-local variable.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::{ptr, slice};

use kiln_abi::check::{Hook, Plan, SET};

use crate::Launch;
use crate::launch::{Event, Overwrite, OwnWrites};
use crate::objects::Pointer;

/// Where the hook with that symbol is.
pub fn hook_address(symbol: &str) -> Option<usize> {
    let hook = Hook::ALL.into_iter().find(|hook| hook.symbol() == symbol)?;
    let function: *const () = match hook {
        Hook::Size => size as _,
        Hook::Board => board as _,
        Hook::Refuse => refuse as _,
        Hook::Watch => watch as _,
        Hook::WatchRead => watch_read as _,
        Hook::WatchWrite => watch_write as _,
        Hook::Written => written as _,
        Hook::WatchAtomic => watch_atomic as _,
        Hook::Escape => escape as _,
        Hook::FindObject => find_object as _,
        Hook::FindOffset => find_offset as _,
        Hook::Fence => fence as _,
        Hook::Depart => depart as _,
        Hook::JoinSubGroup => join_sub_group as _,
        Hook::LeaveSubGroup => leave_sub_group as _,
        Hook::Marks => marks as _,
        Hook::Unset => unset as _,
        Hook::CopyMarks => copy_marks as _,
        Hook::Subscript => subscript as _,
        Hook::Texel => texel as _,
        Hook::AsyncCopy => async_copy as _,
        Hook::AsyncWait => async_wait as _,
    };
    Some(function.expose_provenance())
}

thread_local! {
    static CURRENT: Cell<*mut Launch> = const { Cell::new(ptr::null_mut()) };
}

impl Launch {
    /// Gives the id of each work-group in turn to `run_group`, which must run the code that this
    /// launch's plan describes, on this thread.
    pub fn run(&mut self, run_group: &mut dyn FnMut([u64; 3])) {
        let range = self.range();
        for number in 0..range.groups.iter().product() {
            self.start_group(number);
            CURRENT.set(self);
            run_group(range.group_id(number));
            CURRENT.set(ptr::null_mut());
            self.end_group();
        }
    }
}

#[inline]
fn with_launch<R>(action: impl FnOnce(&mut Launch) -> R) -> R {
    // SAFETY: instrumented code runs only within `Launch::run`, which leaves the launch to it,
    // and no hook nests these calls.
    action(unsafe { &mut *CURRENT.get() })
}

const fn event(site: usize, item: usize, object: usize, offset: usize) -> Event {
    let pointer = Pointer { object, offset };
    Event {
        site,
        item,
        pointer,
    }
}

/// # Safety
/// The write that `overwrite` is a part of must be inside a live object.
unsafe fn contents<'a>(overwrite: &Overwrite) -> &'a [u8] {
    let start = ptr::with_exposed_provenance(overwrite.address);
    // SAFETY: the caller promises so.
    unsafe { slice::from_raw_parts(start, overwrite.size) }
}

extern "C" fn size(object: usize) -> usize {
    with_launch(|launch| launch.objects.extents[object].size)
}

extern "C" fn board() -> usize {
    with_launch(|launch| launch.board.address())
}

extern "C" fn refuse(site: usize, item: usize, object: usize, offset: usize) -> usize {
    with_launch(|launch| launch.refuse(event(site, item, object, offset)).into())
}

#[inline(never)]
extern "C" fn watch(site: usize, item: usize, object: usize, offset: usize, address: usize) {
    with_launch(|launch| launch.watch(event(site, item, object, offset), address));
}

extern "C" fn watch_read(
    site: usize,
    item: usize,
    object: usize,
    offset: usize,
    address: usize,
    size: usize,
) {
    let needs_nothing = |launch: &mut Launch| {
        launch.settled.contains(address, size) || launch.is_own(item, address, size)
    };
    if !with_launch(needs_nothing) {
        watch_new_read(site, item, object, offset, address, size);
    }
}

#[inline(never)]
extern "C" fn watch_new_read(
    site: usize,
    item: usize,
    object: usize,
    offset: usize,
    address: usize,
    size: usize,
) {
    let event = event(site, item, object, offset);
    if !with_launch(|launch| launch.try_plain_read(event, address, size)) {
        watch(site, item, object, offset, address);
    }
}

extern "C" fn watch_write(
    site: usize,
    item: usize,
    object: usize,
    offset: usize,
    address: usize,
    size: usize,
) {
    if !with_launch(|launch| launch.is_own(item, address, size)) {
        watch_new_write(site, item, object, offset, address, size);
    }
}

#[inline(never)]
extern "C" fn watch_new_write(
    site: usize,
    item: usize,
    object: usize,
    offset: usize,
    address: usize,
    size: usize,
) {
    let event = event(site, item, object, offset);
    if !with_launch(|launch| launch.try_plain_write(event, address, size)) {
        watch(site, item, object, offset, address);
        with_launch(save_overwritten);
    }
}

#[inline(never)]
fn save_overwritten(launch: &mut Launch) {
    for overwrite in launch.overwrites() {
        // SAFETY: the code has checked the write's bounds.
        let before = unsafe { contents(overwrite) };
        overwrite.before[..before.len()].copy_from_slice(before);
    }
}

extern "C" fn written() {
    if with_launch(|launch| !launch.overwrites().is_empty()) {
        with_launch(compare_overwritten);
    }
}

#[inline(never)]
fn compare_overwritten(launch: &mut Launch) {
    // A write of the same value is no race, but the first writer's next one may be.
    launch.own = OwnWrites::default();
    // SAFETY: the code has just made the write.
    let has_changed = |part: &Overwrite| !part.before.starts_with(unsafe { contents(part) });
    let changed = launch.overwrites().drain(..).find(has_changed);
    if let Some(changed) = changed {
        launch.report_overwrite(changed);
    }
}

extern "C" fn watch_atomic(
    site: usize,
    item: usize,
    object: usize,
    offset: usize,
    address: usize,
    size: usize,
) {
    if !with_launch(|launch| launch.try_atomic(event(site, item, object, offset), size)) {
        watch(site, item, object, offset, address);
    }
}

extern "C" fn escape(address: usize, object: usize, offset: usize) {
    with_launch(|launch| launch.objects.escape(address, Pointer { object, offset }));
}

extern "C" fn find_object(address: usize) -> usize {
    with_launch(|launch| launch.objects.find(address).object)
}

extern "C" fn find_offset(address: usize) -> usize {
    with_launch(|launch| launch.objects.find(address).offset)
}

extern "C" fn fence(item: usize) {
    with_launch(|launch| launch.fence(item));
}

extern "C" fn depart(site: usize, flags: usize) {
    with_launch(|launch| launch.depart(site, flags));
}

extern "C" fn join_sub_group(item: usize) {
    with_launch(|launch| launch.judge.clock.join_sub_group(item));
}

extern "C" fn leave_sub_group(item: usize, size: usize, flags: usize) {
    with_launch(|launch| launch.judge.clock.leave_sub_group(item, size, flags));
}

extern "C" fn marks(object: usize, start: usize) -> usize {
    with_launch(|launch| launch.marks(object, start))
}

extern "C" fn unset(site: usize, item: usize, mark: usize) {
    with_launch(|launch| launch.report_unset(event(site, item, mark, 0)));
}

extern "C" fn copy_marks(to: usize, from: usize, size: usize, unwritten: usize) {
    for offset in (0..size).take_while(|_| to != 0) {
        // SAFETY: the code has checked that both objects have so many bytes, and so as many marks.
        unsafe {
            let mark = if from == 0 {
                SET
            } else {
                *ptr::with_exposed_provenance(from + offset)
            };
            *ptr::with_exposed_provenance_mut(to + offset) =
                if mark == 0 { unwritten as u8 } else { mark };
        }
    }
}

extern "C" fn subscript(site: usize, item: usize, index: i64) {
    with_launch(|launch| launch.report_subscript(event(site, item, Plan::NOWHERE, 0), index));
}

extern "C" fn texel(
    site: usize,
    item: usize,
    object: usize,
    sampler: usize,
    x: usize,
    y: usize,
    z: usize,
) {
    with_launch(|launch| {
        launch.watch_texel(
            event(site, item, object, 0),
            sampler,
            [x, y, z].map(|bits| bits as u32),
        );
        save_overwritten(launch);
    });
}

extern "C" fn async_copy(
    site: usize,
    item: usize,
    to: usize,
    from: usize,
    count: usize,
    stride: usize,
) {
    with_launch(|launch| launch.start_copy(site, item, [to, from, count, stride]));
}

extern "C" fn async_wait(site: usize, item: usize, count: usize, place: usize) {
    with_launch(|launch| launch.await_copies(site, item, [count, place]));
}
