//! Buffers, sub-buffers and images.

mod flags;
pub mod formats;
mod image;
mod texel;

use std::ptr;
use std::sync::{Mutex, OnceLock};

use kiln_executor::lock;
use kiln_icd::boundary::{Properties, Status, require};
use kiln_icd::handle::{Handle, Kind};
use kiln_icd::info::Info;
use kiln_icd::sys::*;

pub use flags::Flags;
pub use image::{Image, ImageRequest};

use crate::backend::Allocation;
use crate::context::Context;
use crate::destructors::Destructors;
use crate::svm;
use crate::transfer::{Place, Size, Transfer};

pub struct Memory {
    /// It comes first, so that they are called while the memory is still there.
    pub(crate) destructors: Destructors,
    pub(crate) flags: Flags,
    pub(crate) image: Option<Image>,
    address: usize,
    size: usize,
    storage: Storage,
    /// The program's memory under `CL_MEM_USE_HOST_PTR`, or zero. A part has its whole's.
    host: usize,
    /// Where the host sees an object that it cannot reach, once that has been mapped.
    mirror: OnceLock<Option<Box<dyn Allocation>>>,
    /// The address that each map gave, until it is unmapped, and what must then be copied back.
    maps: Mutex<Vec<(usize, Option<Transfer>)>>,
    properties: Properties,
    pub(crate) context: Handle<Context>,
}

impl Kind for Memory {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

enum Storage {
    Own(#[expect(dead_code, reason = "it owns the bytes")] Box<dyn Allocation>),
    /// The program's, under `CL_MEM_USE_HOST_PTR`.
    Host,
    Part(Handle<Memory>),
}

/// What the calls that make a buffer or an image have in common.
pub struct Request {
    pub context: Handle<Context>,
    pub properties: Properties,
    pub flags: u64,
    /// The address of the program's data, or zero.
    pub host: usize,
}

impl Request {
    fn check_properties(&self) -> Status {
        require(self.properties.pairs().is_empty(), CL_INVALID_PROPERTY)
    }

    fn checked_flags(&self) -> Status<Flags> {
        self.check_properties()?;
        let flags = Flags::new(self.flags)?;
        let needs_host = flags.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        require(needs_host == (self.host != 0), CL_INVALID_HOST_PTR).map(|()| flags)
    }

    /// The program's memory if the flags ask for that and the device can use it, and else a new allocation.
    fn finish(self, flags: Flags, size: usize) -> Status<Memory> {
        let device = self.context.first_device();
        if flags.has(CL_MEM_USE_HOST_PTR) && device.shares_memory() {
            let address = self.host;
            return Ok(self.over(Storage::Host, flags, address, size));
        }
        let own = device.backend.allocate(size, device.traits().align);
        let own = own.ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        let address = own.address();
        Ok(self.over(Storage::Own(own), flags, address, size))
    }

    fn over(self, storage: Storage, flags: Flags, address: usize, size: usize) -> Memory {
        Memory {
            destructors: Destructors::default(),
            flags,
            image: None,
            address,
            size,
            storage,
            host: if flags.has(CL_MEM_USE_HOST_PTR) {
                self.host
            } else {
                0
            },
            mirror: OnceLock::new(),
            maps: Mutex::default(),
            properties: self.properties,
            context: self.context,
        }
    }
}

impl Memory {
    /// # Safety
    /// The request's host memory has `size` bytes.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn buffer(request: Request, size: usize) -> Status<Handle<Memory>> {
        let (flags, host) = (request.checked_flags()?, request.host);
        let limit = request.context.first_device().traits().allocation_bytes;
        require((1..=limit).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE)?;
        let shared = svm::describe(ptr::without_provenance(host)).allocation;
        require(
            shared.is_none_or(|[_, end]| size <= end - host),
            CL_INVALID_BUFFER_SIZE,
        )?;
        let (buffer, line) = (request.finish(flags, size)?, [size, 1, 1]);
        let [from, to] = [host, buffer.address].map(|address| Place::packed(address, line));
        // SAFETY: the caller says so.
        unsafe { buffer.initialise(from, to, line) }?;
        Ok(Handle::new(buffer))
    }

    /// Copies the program's data, if there is any and this object is elsewhere.
    ///
    /// # Safety
    /// `from` is then in the program's memory, and `to` in this object's.
    #[allow(unsafe_code)]
    unsafe fn initialise(&self, from: Place, to: Place, size: Size) -> Status {
        if from.address != 0 && from.address != to.address {
            let device = self.context.first_device();
            // SAFETY: the caller says so.
            unsafe { (device.backend).transfer(&Transfer::copy(from, to, size), device.units) }?;
        }
        Ok(())
    }

    pub(crate) fn sub_buffer(
        parent: Handle<Memory>,
        flags: u64,
        region: Status<&cl_buffer_region>,
    ) -> Status<Handle<Memory>> {
        let is_whole_buffer = parent.image.is_none() && parent.parent().is_none();
        require(is_whole_buffer, CL_INVALID_MEM_OBJECT)?;
        let (flags, &cl_buffer_region { origin, size }) = (parent.flags.for_part(flags)?, region?);
        require(size > 0, CL_INVALID_BUFFER_SIZE)?;
        let address = parent.bytes(origin, size)?.address;
        let align = parent.context.first_device().traits().align;
        require(
            origin.is_multiple_of(align),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
        )?;
        let request = Request {
            context: parent.context.clone(),
            properties: Properties::default(),
            flags: 0,
            host: 0,
        };
        let part = request.over(Storage::Part(parent), flags, address, size);
        Ok(Handle::new(part))
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn is_image(&self) -> bool {
        self.image.is_some()
    }

    pub fn context(&self) -> cl_context {
        self.context.raw()
    }

    fn parent(&self) -> Option<&Handle<Memory>> {
        match &self.storage {
            Storage::Part(parent) => Some(parent),
            _ => None,
        }
    }

    /// Some of its bytes: at least one.
    pub(crate) fn bytes(&self, offset: usize, size: usize) -> Status<Place> {
        let line = [size, 1, 1];
        Place::packed(self.address, line).part([offset, 0, 0], line, self.size)
    }

    /// Where the host sees the byte at one of its addresses.
    pub(crate) fn on_host(&self, address: usize) -> Status<usize> {
        let device = self.context.first_device();
        let start = match self.parent() {
            _ if device.shares_memory() => self.address,
            Some(parent) => return parent.on_host(address),
            None if self.host != 0 => self.host,
            None => {
                let mirror = self
                    .mirror
                    .get_or_init(|| device.backend.allocate_mirror(self.size));
                mirror.as_ref().ok_or(CL_MAP_FAILURE)?.address()
            }
        };
        Ok(start + (address - self.address))
    }

    pub(crate) fn note_map(&self, address: usize, back: Option<Transfer>) {
        lock(&self.maps).push((address, back));
    }

    pub(crate) fn note_unmap(&self, address: usize) -> Status<Option<Transfer>> {
        let mut maps = lock(&self.maps);
        let position = maps.iter().rposition(|map| map.0 == address);
        Ok(maps.swap_remove(position.ok_or(CL_INVALID_VALUE)?).1)
    }

    pub(crate) fn info(this: &Handle<Memory>, name: u32) -> Status<Info> {
        let is_hosts = this.flags.has(CL_MEM_USE_HOST_PTR);
        let host = if is_hosts {
            this.on_host(this.address)?
        } else {
            0
        };
        Ok(match name {
            CL_MEM_TYPE => Info::of(
                this.image
                    .map_or(CL_MEM_OBJECT_BUFFER, |image| image.object_type()),
            ),
            CL_MEM_FLAGS => Info::of(this.flags.bits()),
            CL_MEM_SIZE => Info::of(this.size),
            CL_MEM_HOST_PTR => Info::of(host),
            CL_MEM_MAP_COUNT => Info::of(lock(&this.maps).len() as u32),
            CL_MEM_REFERENCE_COUNT => Info::of(this.handed_out()),
            CL_MEM_CONTEXT => Info::of(this.context()),
            CL_MEM_ASSOCIATED_MEMOBJECT => {
                Info::of(this.parent().map_or(ptr::null_mut(), Handle::raw))
            }
            CL_MEM_OFFSET => Info::of(
                this.parent()
                    .map_or(0, |parent| this.address - parent.address),
            ),
            CL_MEM_USES_SVM_POINTER => {
                let is_shared = svm::describe(ptr::without_provenance(host))
                    .allocation
                    .is_some();
                Info::of(u32::from(is_shared))
            }
            CL_MEM_PROPERTIES => Info::list(this.properties.words()),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
