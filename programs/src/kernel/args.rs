//! A kernel's arguments: as they are set, and as a launch holds them.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use kiln_abi::image::ImageKind;
use kiln_abi::signature::KernelArg;
use kiln_executor::{SvmPointer, lock};
use kiln_icd::boundary::{Status, checked, optional_slice, require};
use kiln_icd::driver;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;
use kiln_runtime::{Arg, ArgKind, Buffer, Context, Image, ImageLayout, Sampler};
use smallvec::SmallVec;

use super::Kernel;
use crate::host::host;
use crate::memory::MemoryArg;
use crate::samplers;

/// `B` is how a buffer is held, and `I` an image.
#[derive(Clone)]
pub enum Setting<B = MemoryArg, I = (MemoryArg, ImageLayout)> {
    Buffer(B),
    Image(I),
    Sampler(Sampler),
    Null,
    Svm(SvmPointer),
    Local(usize),
    Value(SmallVec<[u8; 16]>),
    /// The handle of an object that only the driver knows.
    Object(usize),
}

/// All arguments at one moment, with references to the buffers.
pub type Snapshot = SmallVec<[Setting<Buffer, Image>; 12]>;

impl Setting {
    fn retain(&self, context: &Context) -> Status<Setting<Buffer, Image>> {
        Ok(match *self {
            Setting::Buffer(ref buffer) => {
                Setting::Buffer(Buffer::at(context, buffer.retain()?, buffer.extent))
            }
            Setting::Image((ref image, layout)) => {
                Setting::Image(Image::at(context, image.retain()?, layout))
            }
            Setting::Sampler(ref sampler) => Setting::Sampler(sampler.clone()),
            Setting::Null => Setting::Null,
            Setting::Svm(pointer) => Setting::Svm(pointer),
            Setting::Local(bytes) => Setting::Local(bytes),
            Setting::Value(ref bytes) => Setting::Value(SmallVec::from_slice(bytes)),
            Setting::Object(handle) => Setting::Object(handle),
        })
    }
}

impl Setting<Buffer, Image> {
    pub fn as_arg(&self) -> Arg<'_> {
        match *self {
            Setting::Buffer(ref buffer) => Arg::Buffer(buffer),
            Setting::Image(ref image) => Arg::Image(image),
            Setting::Sampler(ref sampler) => Arg::Sampler(sampler),
            Setting::Null => Arg::Null,
            Setting::Svm(pointer) => Arg::Svm(pointer),
            Setting::Local(bytes) => Arg::Local(bytes),
            Setting::Value(ref bytes) => Arg::Value(bytes),
            Setting::Object(handle) => Arg::Object(handle),
        }
    }
}

impl Kernel {
    pub(super) fn parameter(&self, index: u32) -> Status<&KernelArg> {
        (self.signature().args.get(index as usize)).ok_or(CL_INVALID_ARG_INDEX)
    }

    /// # Safety
    /// As for `clSetKernelArg`.
    pub unsafe fn set_arg(&self, index: u32, size: usize, value: *const c_void) -> Status {
        let parameter = self.parameter(index)?;
        let handle = || -> Status<Option<cl_mem>> {
            require(size == size_of::<cl_mem>(), CL_INVALID_ARG_SIZE)?;
            // SAFETY: `value` points to that many bytes.
            Ok((!value.is_null()).then(|| unsafe { value.cast::<cl_mem>().read_unaligned() }))
        };
        let setting = match ArgKind::of(parameter) {
            ArgKind::Buffer => match handle()?.filter(|handle| !handle.is_null()) {
                Some(handle) if self.has_buffer(index, handle) => return Ok(()),
                Some(handle) => {
                    // SAFETY: the caller gives a live object.
                    let buffer = unsafe { host().memory(handle, self.context()) }?;
                    require(buffer.image.is_none(), CL_INVALID_MEM_OBJECT)?;
                    Setting::Buffer(buffer)
                }
                None => Setting::Null,
            },
            ArgKind::Local => {
                require(value.is_null(), CL_INVALID_ARG_VALUE)?;
                require(size > 0, CL_INVALID_ARG_SIZE)?;
                Setting::Local(size)
            }
            ArgKind::Value => {
                require(!value.is_null(), CL_INVALID_ARG_VALUE)?;
                // A signature that comes from the driver has no sizes, and then the launch checks.
                let fits = parameter.size == size as u64 || (parameter.size == 0 && size > 0);
                require(fits, CL_INVALID_ARG_SIZE)?;
                // SAFETY: `value` points to that many bytes.
                let bytes = unsafe { optional_slice(value.cast(), size) };
                Setting::Value(SmallVec::from_slice(bytes.unwrap_or_default()))
            }
            ArgKind::Handle => {
                let is_sampler = parameter.base_type_name == "sampler_t";
                let handle = handle()?.or(is_sampler.then(ptr::null_mut));
                let handle = handle.ok_or(CL_INVALID_ARG_VALUE)?;
                // SAFETY: the caller gives a live object.
                unsafe { self.object(parameter, handle) }?
            }
        };
        lock(&self.state).set(index, setting);
        Ok(())
    }

    fn has_buffer(&self, index: u32, handle: cl_mem) -> bool {
        let setting = &lock(&self.state).settings[index as usize];
        matches!(setting, Some(Setting::Buffer(buffer)) if buffer.is(handle))
    }

    /// # Safety
    /// `handle` is null or a live OpenCL object.
    unsafe fn object(&self, parameter: &KernelArg, handle: cl_mem) -> Status<Setting> {
        let (context, ty) = (self.context(), parameter.base_type_name.as_str());
        if ty == "sampler_t" {
            // SAFETY: the caller says so.
            return unsafe { samplers::retain(handle, context) }.map(Setting::Sampler);
        }
        require(!handle.is_null(), CL_INVALID_MEM_OBJECT)?;
        match ImageKind::from_name(ty) {
            // SAFETY: the caller says so.
            Some(_) => unsafe {
                let image = host().memory(handle, context)?;
                image
                    .image_for(parameter)
                    .map(|layout| Setting::Image((image, layout)))
            },
            // SAFETY: as above.
            None if unsafe { Handle::<Kernel>::find(handle) }.is_some() => {
                Err(CL_INVALID_MEM_OBJECT)
            }
            None => Ok(Setting::Object(handle.expose_provenance())),
        }
    }

    pub fn set_svm_arg(&self, index: u32, pointer: *const c_void) -> Status {
        let kind = ArgKind::of(self.parameter(index)?);
        require(kind == ArgKind::Buffer, CL_INVALID_ARG_VALUE)?;
        let setting = match pointer.is_null() {
            true => Setting::Null,
            false => Setting::Svm(host().svm_pointer(pointer)),
        };
        lock(&self.state).set(index, setting);
        Ok(())
    }

    fn svm_capabilities(&self) -> u64 {
        let devices = self.program().context.devices.iter();
        devices.fold(0, |all, context| {
            all | context
                .device()
                .raw()
                .ask(CL_DEVICE_SVM_CAPABILITIES)
                .unwrap_or(0u64)
        })
    }

    /// Host code reaches all memory anyway, so this is for kernels that a driver runs.
    pub fn set_exec_info(&self, name: u32, size: usize, value: Option<&[u8]>) -> Status {
        if (CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL)
            .contains(&name)
        {
            return self.pass_on_exec_info(name, value.ok_or(CL_INVALID_VALUE)?);
        }
        require(self.svm_capabilities() != 0, CL_INVALID_OPERATION)?;
        if name == CL_KERNEL_EXEC_INFO_SVM_PTRS && size == 0 {
            // Not every driver takes an empty list, and a pointer too many does no harm.
            let _ = self.pass_on_exec_info(name, &[]);
            return Ok(());
        }
        let value = value.ok_or(CL_INVALID_VALUE)?;
        match name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS => {
                require(
                    value.len().is_multiple_of(size_of::<usize>()),
                    CL_INVALID_VALUE,
                )?;
            }
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
                let wanted = u32::from_ne_bytes(value.try_into().map_err(|_| CL_INVALID_VALUE)?);
                let is_offered = self.svm_capabilities() & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0;
                require(wanted == CL_FALSE || is_offered, CL_INVALID_OPERATION)?;
            }
            _ => return Err(CL_INVALID_VALUE),
        }
        self.pass_on_exec_info(name, value)
    }

    fn pass_on_exec_info(&self, name: u32, value: &[u8]) -> Status {
        lock(&self.state).forget_relaunch();
        self.codes.iter().try_for_each(|code| {
            let (size, value) = (value.len(), value.as_ptr().cast());
            // SAFETY: the driver reads only those bytes.
            let set =
                |raw| checked(unsafe { driver!(clSetKernelExecInfo(raw, name, size, value)) });
            code.kernel()?.with_raw(set).unwrap_or(Ok(()))
        })
    }

    pub(super) fn snapshot(&self, context: &Context) -> Status<Snapshot> {
        let settings = &lock(&self.state).settings;
        let mut snapshot = Snapshot::new();
        for setting in settings.iter() {
            snapshot.push((setting.as_ref().ok_or(CL_INVALID_KERNEL_ARGS)?).retain(context)?);
        }
        Ok(snapshot)
    }

    /// Keeps the buffers and images alive that are now its arguments.
    pub fn hold_arguments(&self) -> Status<impl Send + Sync + use<>> {
        self.snapshot(&self.context().devices[0])
    }

    /// The local memory that the arguments take.
    pub(super) fn local_arg_bytes(&self) -> u64 {
        let settings = &lock(&self.state).settings;
        let sizes = settings.iter().map(|setting| match setting {
            Some(Setting::Local(bytes)) => *bytes as u64,
            _ => 0,
        });
        sizes.fold(0, u64::saturating_add)
    }
}
