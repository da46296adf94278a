//! Buffers, and the commands that move their bytes.

use super::events::command;
use super::regions::Region;
use super::*;
use crate::machine::Image;
use crate::memory::GARBAGE;

type Destructor = extern "C" fn(Handle, usize);

/// A buffer or an image.
pub struct Mem {
    pub context: Held,
    pub flags: u64,
    pub address: u64,
    pub size: usize,
    /// Of a sub-buffer, with the offset there.
    pub parent: Option<(Held, usize)>,
    /// With its `cl_mem_object_type`.
    pub image: Option<(Image, u32)>,
    /// The program's copy, under `CL_MEM_USE_HOST_PTR`.
    host: Option<Region>,
    /// The parts of that which are mapped for writing, each with its place on the device.
    written: Mutex<Vec<[Region; 2]>>,
    /// Each with the handle and its own data.
    destructors: Mutex<Vec<(Destructor, usize, usize)>>,
}

impl Mem {
    /// The device has memory of its own, so even `CL_MEM_USE_HOST_PTR` makes a copy.
    pub fn new(context: Given, flags: u64, size: usize) -> Mem {
        let fresh = settings::setting("ZEROS").map_or(GARBAGE, |_| 0);
        Mem {
            context: context.hold(),
            flags,
            address: device_memory().allocate(vec![fresh; size]),
            size,
            parent: None,
            image: None,
            host: None,
            written: Mutex::default(),
            destructors: Mutex::default(),
        }
    }

    /// Takes its first contents from the program, if that gave a pointer.
    pub fn start_from(&mut self, host: Region, whole: Region) -> Outcome {
        if host.start().is_null() {
            return Ok(());
        }
        self.host = (self.flags & CL_MEM_USE_HOST_PTR != 0).then_some(host);
        host.copy_to(whole)
    }

    /// Where the program sees `part`, which starts at `origin`.
    pub fn map(&self, part: Region, origin: [usize; 3], flags: u64) -> Outcome<Region> {
        let Some(host) = self.host.map(|host| host.at(origin, part.extent)) else {
            return Ok(part);
        };
        part.copy_to(host)?;
        if flags != CL_MAP_READ {
            self.written().push([host, part]);
        }
        Ok(host)
    }

    fn written(&self) -> MutexGuard<'_, Vec<[Region; 2]>> {
        self.written.lock().expect("nothing panics")
    }

    fn line(&self, offset: usize, len: usize) -> Outcome<Region> {
        Ok(Region::new(self.pointer(offset, len)?, [0; 2], [len, 1, 1]))
    }

    /// It is good for as long as the object lives.
    pub fn pointer(&self, offset: usize, len: usize) -> Outcome<*mut u8> {
        offset
            .checked_add(len)
            .filter(|&end| end <= self.size)
            .ok_or(CL_INVALID_VALUE)?;
        let mut memory = device_memory();
        Ok(memory
            .bytes(self.address + offset as u64, len)
            .ok_or(CL_INVALID_VALUE)?
            .as_mut_ptr())
    }
}

impl Drop for Mem {
    fn drop(&mut self) {
        let own = std::mem::take(self.destructors.get_mut().expect("nothing panics"));
        // As with NVIDIA's driver, a new object may have the handle by the time they run.
        static LATE: Mutex<Vec<(Destructor, usize, usize)>> = Mutex::new(Vec::new());
        let due = match super::faults::fault() {
            "late-destructors" => {
                std::mem::replace(&mut *LATE.lock().expect("nothing panics"), own)
            }
            _ => own,
        };
        for (function, handle, data) in due.into_iter().rev() {
            function(ptr::with_exposed_provenance_mut(handle), data);
        }
        if self.parent.is_none() {
            device_memory().free(self.address);
        }
    }
}

pub fn install(table: &mut [usize; ENTRIES]) {
    entries! { table:
        clCreateBuffer => buffer,
        clCreateSubBuffer => sub_buffer,
        clGetMemObjectInfo => info,
        clSetMemObjectDestructorCallback => on_destruction,
        clEnqueueReadBuffer => read,
        clEnqueueWriteBuffer => write,
        clEnqueueCopyBuffer => copy_buffer,
        clEnqueueFillBuffer => fill,
        clEnqueueMapBuffer => map,
        clEnqueueUnmapMemObject => unmap,
    }
}

/// One side is the device's, from [`Mem::pointer`], and the other may be the caller's.
pub fn copy(to: *mut u8, from: *const u8, len: usize) -> Outcome {
    // SAFETY: the device's side has been checked, and the caller's has the size that it stated.
    unsafe { to.copy_from(from, len) };
    Ok(())
}

extern "C" fn buffer(
    context: Given,
    flags: u64,
    size: usize,
    host: *const u8,
    code: Out<cl_int>,
) -> Handle {
    made(code, || {
        let mut buffer = Mem::new(
            context,
            flags,
            Some(size)
                .filter(|&size| size > 0)
                .ok_or(CL_INVALID_BUFFER_SIZE)?,
        );
        let whole = buffer.line(0, size)?;
        buffer.start_from(Region::new(host, [0; 2], whole.extent), whole)?;
        Ok(create(buffer))
    })
}

extern "C" fn sub_buffer(
    parent: Given,
    flags: u64,
    _: u32,
    &[offset, size]: &[usize; 2],
    code: Out<cl_int>,
) -> Handle {
    made(code, || {
        let whole = parent.get::<Mem>()?;
        whole.pointer(offset, size)?;
        Ok(create(Mem {
            context: whole.context.clone(),
            flags,
            address: whole.address + offset as u64,
            size,
            parent: Some((parent.hold(), offset)),
            image: None,
            host: whole.host.map(|host| host.at([offset, 0, 0], [size, 1, 1])),
            written: Mutex::default(),
            destructors: Mutex::default(),
        }))
    })
}

extern "C" fn info(object: Given, name: u32, room: usize, to: Out<u8>, size: Out<usize>) -> cl_int {
    answer(room, to, size, || {
        let mem = object.get::<Mem>()?;
        let (parent, offset) = mem
            .parent
            .as_ref()
            .map_or((ptr::null_mut(), 0), |(parent, offset)| {
                (parent.handle(), *offset)
            });
        Ok(match name {
            CL_MEM_TYPE => values(&[mem.image.map_or(CL_MEM_OBJECT_BUFFER, |image| image.1)]),
            CL_MEM_FLAGS => values(&[mem.flags]),
            CL_MEM_SIZE => values(&[mem.size]),
            CL_MEM_CONTEXT => values(&[mem.context.handle()]),
            CL_MEM_ASSOCIATED_MEMOBJECT => values(&[parent]),
            CL_MEM_OFFSET => values(&[offset]),
            CL_MEM_HOST_PTR => values(&[mem.host.map_or(ptr::null_mut(), Region::start)]),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

extern "C" fn on_destruction(object: Given, function: Destructor, data: usize) -> cl_int {
    status(|| {
        let mut destructors = object
            .get::<Mem>()?
            .destructors
            .lock()
            .expect("nothing panics");
        destructors.push((function, object.hold().handle().expose_provenance(), data));
        Ok(())
    })
}

extern "C" fn read(
    queue: Given,
    buffer: Given,
    _: u32,
    offset: usize,
    len: usize,
    host: *mut u8,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    command(queue, event, || {
        copy(host, buffer.get::<Mem>()?.pointer(offset, len)?, len)
    })
}

extern "C" fn write(
    queue: Given,
    buffer: Given,
    _: u32,
    offset: usize,
    len: usize,
    host: *const u8,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    command(queue, event, || {
        copy(buffer.get::<Mem>()?.pointer(offset, len)?, host, len)
    })
}

extern "C" fn copy_buffer(
    queue: Given,
    from: Given,
    to: Given,
    from_offset: usize,
    to_offset: usize,
    len: usize,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    command(queue, event, || {
        copy(
            to.get::<Mem>()?.pointer(to_offset, len)?,
            from.get::<Mem>()?.pointer(from_offset, len)?,
            len,
        )
    })
}

extern "C" fn fill(
    queue: Given,
    buffer: Given,
    pattern: *const u8,
    step: usize,
    offset: usize,
    len: usize,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    command(queue, event, || {
        let start = buffer.get::<Mem>()?.pointer(offset, len)?;
        (0..len / step).try_for_each(|n| copy(start.wrapping_add(n * step), pattern, step))
    })
}

extern "C" fn map(
    queue: Given,
    buffer: Given,
    _: u32,
    flags: u64,
    offset: usize,
    len: usize,
    _: u32,
    _: Handle,
    event: Out<Handle>,
    code: Out<cl_int>,
) -> Handle {
    made(code, || {
        let mem = buffer.get::<Mem>()?;
        let mapped = mem.map(mem.line(offset, len)?, [offset, 0, 0], flags)?;
        command(queue, event, || Ok(()));
        Ok(mapped.start().cast())
    })
}

extern "C" fn unmap(
    queue: Given,
    object: Given,
    pointer: *mut u8,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    command(queue, event, || {
        let mut written = object.get::<Mem>()?.written();
        let found = written.iter().position(|[host, _]| host.start() == pointer);
        let found = found.map(|position| written.remove(position));
        found.map_or(Ok(()), |[host, device]| host.copy_to(device))
    })
}
