//! What all calls that enqueue a command share.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use kiln_icd::boundary::{Status, put, require};
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;
use kiln_icd::transfer_name;
use kiln_monitor::{Activity, timed};

use crate::memory::{Image, Memory};
use crate::queue::{Command, Event, Queue, WaitList};
use crate::transfer::{Place, Size, Transfer};

/// A call whose queue and wait list have been checked.
pub struct Call {
    pub queue: Handle<Queue>,
    after: WaitList,
    event: *mut cl_event,
    blocks: bool,
}

impl Call {
    /// # Safety
    /// The arguments are as OpenCL asks, and `event` outlives the result.
    pub unsafe fn new(
        queue: cl_command_queue,
        count: u32,
        after: *const cl_event,
        event: *mut cl_event,
    ) -> Status<Call> {
        // SAFETY: the caller says so.
        unsafe {
            let queue = Handle::<Queue>::of(queue)?;
            Ok(Call {
                after: queue.wait_list(count, after)?,
                queue,
                event,
                blocks: false,
            })
        }
    }

    pub fn blocking(self, blocks: cl_bool) -> Call {
        let blocks = blocks != CL_FALSE;
        Call { blocks, ..self }
    }

    /// A buffer or an image of the queue's context.
    ///
    /// # Safety
    /// `raw` is null or a live OpenCL object.
    pub unsafe fn memory(&self, raw: cl_mem) -> Status<Handle<Memory>> {
        // SAFETY: the caller says so.
        let memory = unsafe { Handle::<Memory>::of(raw) }?;
        require(memory.context == self.queue.context, CL_INVALID_CONTEXT).map(|()| memory)
    }

    /// # Safety
    /// As for [`Call::memory`].
    pub unsafe fn buffer(&self, raw: cl_mem) -> Status<Handle<Memory>> {
        // SAFETY: the caller says so.
        let memory = unsafe { self.memory(raw) }?;
        require(!memory.is_image(), CL_INVALID_MEM_OBJECT).map(|()| memory)
    }

    /// # Safety
    /// As for [`Call::memory`].
    pub unsafe fn image(&self, raw: cl_mem) -> Status<(Handle<Memory>, Image)> {
        // SAFETY: the caller says so.
        let memory = unsafe { self.memory(raw) }?;
        let image = memory.image.ok_or(CL_INVALID_MEM_OBJECT)?;
        Ok((memory, image))
    }

    pub fn enqueue(self, command: Command) -> Status {
        // The thread of a call that blocks has nothing better to do than to run it.
        let command = if self.blocks {
            command.brief_if(true)
        } else {
            command
        };
        let event = Queue::enqueue(&self.queue, command, &self.after);
        if self.blocks {
            Event::wait(&event)?;
        }
        if !self.event.is_null() {
            // SAFETY: the caller of `new` gave room for it.
            unsafe { put(self.event, event.hand_out()) };
        }
        Ok(())
    }

    /// A command with nothing to do but to keep `held` until its turn.
    pub fn hold(self, kind: cl_command_type, held: impl Send + 'static) -> Status {
        self.enqueue(Command::new(kind, true, || drop(held)))
    }

    /// # Safety
    /// The transfer's memory is that of `held`, or the program keeps it until the command ends.
    pub unsafe fn transfer(
        self,
        kind: cl_command_type,
        transfer: Transfer,
        held: impl Send + 'static,
    ) -> Status {
        let (backend, units) = (
            Arc::clone(&self.queue.device.backend),
            self.queue.device.units,
        );
        let is_brief = backend.is_brief(&transfer);
        let command = Command::fallible(kind, move || {
            let (_held, _timed) = (
                held,
                timed(Activity::Transfer, transfer_name(kind).unwrap_or("copy")),
            );
            // SAFETY: the caller says so.
            unsafe { backend.transfer(&transfer, units) }
        });
        self.enqueue(command.brief_if(is_brief))
    }

    /// As [`Call::transfer`], for boxes that must not overlap.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn copy(
        self,
        kind: cl_command_type,
        [from, to]: [Place; 2],
        size: Size,
        held: impl Send + 'static,
    ) -> Status {
        require(!from.overlaps(&to, size), CL_MEM_COPY_OVERLAP)?;
        // SAFETY: the caller says so.
        unsafe { self.transfer(kind, Transfer::copy(from, to, size), held) }
    }

    /// A read or a write: `access` is the flag of a map that does the same.
    ///
    /// # Safety
    /// `own` lies in `memory`, and the program keeps `host` until the command ends.
    pub unsafe fn exchange(
        self,
        (kind, access): (cl_command_type, cl_map_flags),
        memory: Handle<Memory>,
        [own, host]: [Place; 2],
        size: Size,
    ) -> Status {
        memory.flags.allow_host(access)?;
        let transfer = match access {
            CL_MAP_READ => Transfer::copy(own, host, size),
            _ => Transfer::copy(host, own, size),
        };
        // SAFETY: the caller says so.
        unsafe { self.transfer(kind, transfer, memory) }
    }

    /// The host gets the object's own memory if it can reach that, and else its mirror.
    pub fn map(
        self,
        kind: cl_command_type,
        memory: Handle<Memory>,
        access: cl_map_flags,
        (own, size): (Place, Size),
    ) -> Status<*mut c_void> {
        check_map_flags(access)?;
        memory.flags.allow_host(access)?;
        let address = memory.on_host(own.address)?;
        let host = Place { address, ..own };
        let is_mirror = address != own.address;
        if is_mirror && access != CL_MAP_WRITE_INVALIDATE_REGION {
            // SAFETY: the object has both boxes.
            unsafe { self.transfer(kind, Transfer::copy(own, host, size), memory.clone()) }?;
        } else {
            self.hold(kind, memory.clone())?;
        }
        let back = (is_mirror && access != CL_MAP_READ).then(|| Transfer::copy(host, own, size));
        memory.note_map(address, back);
        Ok(ptr::with_exposed_provenance_mut(address))
    }

    pub fn unmap(self, memory: Handle<Memory>, address: usize) -> Status {
        match memory.note_unmap(address)? {
            // SAFETY: the object has both boxes.
            Some(back) => unsafe { self.transfer(CL_COMMAND_UNMAP_MEM_OBJECT, back, memory) },
            None => self.hold(CL_COMMAND_UNMAP_MEM_OBJECT, memory),
        }
    }
}

pub fn check_map_flags(access: cl_map_flags) -> Status {
    let is_valid =
        access & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || access == CL_MAP_WRITE_INVALIDATE_REGION;
    require(is_valid, CL_INVALID_VALUE)
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Status {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    require(flags & !known == 0, CL_INVALID_VALUE)
}

/// An origin or a region.
///
/// # Safety
/// `numbers` is null or points to three.
pub unsafe fn triple(numbers: *const usize) -> Status<[usize; 3]> {
    // SAFETY: the caller says so.
    unsafe { numbers.cast::<[usize; 3]>().as_ref() }
        .copied()
        .ok_or(CL_INVALID_VALUE)
}
