//! Programs of source or SPIR-V, which the CPU driver of the setting `COMPILER` builds and runs. A
//! launch copies its buffers and images there and back, so parts of one buffer must not overlap.
//!
//! The functions here stand before those for PTX, and pass on what is not theirs.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::slice;

use super::events::command;
use super::images::SamplerObject;
use super::memory::Mem;
use super::{faults, programs, *};
use crate::sampler::Wrap;
use crate::settings::{keep, setting};

/// An object of the CPU driver's. Only the copies of memory are released, as a test's process is short.
#[derive(Clone, Copy)]
struct Real(Handle);

// SAFETY: OpenCL's objects may be used from any thread.
unsafe impl Send for Real {}
// SAFETY: as above; a kernel's arguments are set under a lock.
unsafe impl Sync for Real {}

/// Calls the CPU driver through the table of the first argument.
macro_rules! call {
    ($name:ident($object:expr $(, $argument:expr)*)) => {{
        let Real(object) = $object;
        // SAFETY: the object is the driver's and is alive, and each caller keeps to the function's rules.
        unsafe { (**object.cast::<&cl_icd_dispatch>()).$name.expect("the driver has it")(object $(, $argument)*) }
    }};
}

/// Likewise, for a function that makes an object.
macro_rules! make {
    ($name:ident($($argument:expr),*)) => {{
        let mut code = CL_SUCCESS;
        let object = call!($name($($argument),*, &mut code));
        checked(code).map(|()| Real(object))
    }};
}

fn checked(code: cl_int) -> Outcome {
    (code == CL_SUCCESS).then_some(()).ok_or(code)
}

struct Host {
    device: Real,
    context: Real,
    queue: Real,
}

static HOST: LazyLock<Option<Host>> = LazyLock::new(|| {
    let path = CString::new(setting("COMPILER")?).expect("a variable holds no zero");
    let (mut device, none) = (ptr::null_mut(), ptr::null_mut::<u32>());
    // SAFETY: the setting names an OpenCL driver, and every one has these two functions.
    let context = unsafe {
        use std::mem::transmute;
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "{path:?} does not load");
        let find = libc::dlsym(library, c"clGetExtensionFunctionAddress".as_ptr());
        let find: extern "C" fn(*const c_char) -> Handle = transmute(find);
        let list: extern "C" fn(u32, &mut Handle, *mut u32) -> cl_int =
            transmute(find(c"clIcdGetPlatformIDsKHR".as_ptr()));
        let mut platform = ptr::null_mut();
        checked(list(1, &mut platform, none)).expect("it has a platform");
        let table = *platform.cast::<&cl_icd_dispatch>();
        table.clGetDeviceIDs?(platform, CL_DEVICE_TYPE_CPU, 1, &mut device, none);
        table.clCreateContext?(ptr::null(), 1, &device, None, none.cast(), none.cast())
    };
    assert!(!context.is_null(), "{path:?} has no CPU device");
    let queue = make!(clCreateCommandQueue(Real(context), device, 0));
    Some(Host {
        device: Real(device),
        context: Real(context),
        queue: queue.expect("a CPU has queues"),
    })
});

fn host() -> &'static Host {
    HOST.as_ref().expect("it has made the program")
}

struct Program {
    real: Real,
    is_spirv: bool,
}

struct Kernel {
    real: Real,
    is_spirv: bool,
    /// The buffers and images among its arguments.
    memory: Mutex<BTreeMap<u32, Held>>,
}

pub fn install(table: &mut [usize; ENTRIES]) {
    entries! { table:
        clCreateProgramWithSource => from_source,
        clCreateProgramWithIL => from_spirv,
        clBuildProgram => build,
        clGetProgramInfo => program_info,
        clGetProgramBuildInfo => build_info,
        clCreateKernel => kernel,
        clGetKernelInfo => kernel_info,
        clGetKernelWorkGroupInfo => group_info,
        clSetKernelArg => set_argument,
        clEnqueueNDRangeKernel => launch,
    }
}

extern "C" fn from_source(
    _: Given,
    count: u32,
    texts: *mut *const c_char,
    lens: *const usize,
    code: Out<cl_int>,
) -> Handle {
    made(code, || {
        let Some(host) = &*HOST else {
            return Ok(programs::unbuildable(
                "the emulator has no compiler for OpenCL C",
            ));
        };
        let real = make!(clCreateProgramWithSource(host.context, count, texts, lens))?;
        let (mut source, mut len) = (vec![0u8; 1 << 20], 0);
        let (room, to) = (source.len(), source.as_mut_ptr().cast());
        call!(clGetProgramInfo(
            real,
            CL_PROGRAM_SOURCE,
            room,
            to,
            &mut len
        ));
        keep("given.cl", &source[..len.clamp(1, room) - 1]);
        let is_spirv = false;
        Ok(create(Program { real, is_spirv }))
    })
}

extern "C" fn from_spirv(_: Given, start: *const u8, len: usize, code: Out<cl_int>) -> Handle {
    // SAFETY: the module has that length.
    let module = unsafe { slice::from_raw_parts(start, len) };
    keep("given.spv", module);
    made(code, || {
        faults::on_creation()?;
        if let Err(log) = faults::on_build(&String::from_utf8_lossy(module)) {
            return Ok(programs::unbuildable(&log));
        }
        let context = HOST.as_ref().ok_or(CL_INVALID_OPERATION)?.context;
        let real = make!(clCreateProgramWithIL(context, start.cast(), len))?;
        let is_spirv = true;
        Ok(create(Program { real, is_spirv }))
    })
}

extern "C" fn build(program: Given, _: u32, _: Handle, options: *const c_char) -> cl_int {
    let Ok(&Program { real, .. }) = program.get() else {
        return programs::build(program);
    };
    let (device, none) = (host().device.0, ptr::null_mut());
    call!(clBuildProgram(real, 1, &device, options, None, none))
}

/// Defines functions that ask the CPU driver about its own objects.
macro_rules! queries {
    ($($name:ident: $kind:ident, $query:ident $(, $device:ident)?;)*) => {$(
        extern "C" fn $name(
            object: Given,
            $($device: Handle,)?
            name: u32,
            room: usize,
            to: Out<u8>,
            size: Out<usize>,
        ) -> cl_int {
            let Ok(&$kind { real, .. }) = object.get() else {
                return programs::$name(object, $($device,)? name, room, to, size);
            };
            $(let $device = host().device.0;)?
            call!($query(real, $($device,)? name, room, to.0.cast(), size.0))
        }
    )*};
}

queries! {
    program_info: Program, clGetProgramInfo;
    build_info: Program, clGetProgramBuildInfo, device;
    kernel_info: Kernel, clGetKernelInfo;
    group_info: Kernel, clGetKernelWorkGroupInfo, device;
}

extern "C" fn kernel(program: Given, name: *const c_char, code: Out<cl_int>) -> Handle {
    let Ok(&Program { real, is_spirv }) = program.get() else {
        return programs::kernel(program, name, code);
    };
    made(code, || {
        Ok(create(Kernel {
            real: make!(clCreateKernel(real, name))?,
            is_spirv,
            memory: Mutex::default(),
        }))
    })
}

impl Kernel {
    fn set(&self, index: u32, Real(object): Real) -> Outcome {
        let (size, value) = (size_of::<Handle>(), (&raw const object).cast());
        checked(call!(clSetKernelArg(self.real, index, size, value)))
    }
}

extern "C" fn set_argument(object: Given, index: u32, len: usize, value: *const u8) -> cl_int {
    let Ok(kernel) = object.get::<Kernel>() else {
        return programs::set_argument(object, index, len, value);
    };
    // A driver need not describe the arguments of SPIR-V, so bytes that are a handle are taken for one.
    let is_word = len == size_of::<usize>() && !value.is_null();
    // SAFETY: the value has `len` bytes.
    let word = is_word.then(|| unsafe { value.cast::<usize>().read_unaligned() });
    let given = word.and_then(|word| living().get(&word)?.upgrade());
    let mut memory = kernel.memory.lock().expect("a panic ends the process");
    memory.remove(&index);
    status(|| match given {
        Some(object) if object.get::<Mem>().is_ok() => {
            memory.insert(index, object);
            Ok(())
        }
        Some(sampler) => kernel.set(index, copy_sampler(sampler.get()?)?),
        None => checked(call!(clSetKernelArg(kernel.real, index, len, value.cast()))),
    })
}

fn copy_sampler(SamplerObject { sampler, .. }: &SamplerObject) -> Outcome<Real> {
    let addressing = match sampler.wrap {
        Wrap::Border => CL_ADDRESS_CLAMP,
        Wrap::Edge => CL_ADDRESS_CLAMP_TO_EDGE,
        Wrap::Repeat => CL_ADDRESS_REPEAT,
        Wrap::Mirror => CL_ADDRESS_MIRRORED_REPEAT,
    };
    let filter = CL_FILTER_NEAREST + u32::from(sampler.linear);
    let normalized = sampler.normalized.into();
    make!(clCreateSampler(
        host().context,
        normalized,
        addressing,
        filter
    ))
}

fn copy_in(mem: &Mem) -> Outcome<Real> {
    let (context, bytes) = (host().context, mem.pointer(0, mem.size)?.cast());
    let Some((image, image_type)) = mem.image else {
        return make!(clCreateBuffer(
            context,
            CL_MEM_COPY_HOST_PTR,
            mem.size,
            bytes
        ));
    };
    let format = cl_image_format {
        image_channel_order: image.order,
        image_channel_data_type: image.channel_type,
    };
    let shape = cl_image_desc {
        image_type,
        image_width: image.size[0],
        image_height: image.size[1],
        image_depth: image.size[2],
        image_array_size: image.size[image.dimensions.min(2)],
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    };
    make!(clCreateImage(
        context,
        CL_MEM_COPY_HOST_PTR,
        &format,
        &shape,
        bytes
    ))
}

fn copy_out(mem: &Mem, Real(copy): Real) -> Outcome {
    let (queue, to) = (host().queue, mem.pointer(0, mem.size)?.cast());
    let (waits, event, origin) = (ptr::null(), ptr::null_mut(), [0; 3]);
    checked(match mem.image {
        None => call!(clEnqueueReadBuffer(
            queue, copy, CL_TRUE, 0, mem.size, to, 0, waits, event
        )),
        Some((image, _)) => {
            let (origin, region) = (origin.as_ptr(), image.size.as_ptr());
            call!(clEnqueueReadImage(
                queue, copy, CL_TRUE, origin, region, 0, 0, to, 0, waits, event
            ))
        }
    })
}

extern "C" fn launch(
    queue: Given,
    object: Given,
    dimensions: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    waits: u32,
    list: Handle,
    event: Out<Handle>,
) -> cl_int {
    let Ok(kernel) = object.get::<Kernel>() else {
        return programs::launch(
            queue, object, dimensions, offset, global, local, waits, list, event,
        );
    };
    command(queue, event, || {
        device::require_sound(queue)?;
        let offset = match kernel.is_spirv {
            true => faults::on_launch(offset)?,
            false => offset,
        };
        let memory = kernel.memory.lock().expect("a panic ends the process");
        let mut copies = BTreeMap::new();
        for (&index, object) in memory.iter() {
            let mem: &Mem = object.get()?;
            let copy = copies
                .entry(object.handle())
                .or_insert_with(|| (mem, copy_in(mem)));
            kernel.set(index, copy.1?)?;
        }
        let (queue, Real(kernel)) = (host().queue, kernel.real);
        let (waits, event) = (ptr::null(), ptr::null_mut());
        checked(call!(clEnqueueNDRangeKernel(
            queue, kernel, dimensions, offset, global, local, 0, waits, event
        )))?;
        checked(call!(clFinish(queue)))?;
        copies.into_values().try_for_each(|(mem, copy)| {
            copy_out(mem, copy?)?;
            checked(call!(clReleaseMemObject(copy?)))
        })
    })
}
