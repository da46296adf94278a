//! The platform, the device, and its contexts and queues.

use std::sync::atomic::{AtomicBool, Ordering};

use super::*;
use crate::settings::{number, setting};

pub const MOST_THREADS: usize = 1024;
pub const LONGEST_SIDES: [usize; 3] = [1024, 1024, 64];
pub const SHARED_BYTES: usize = 48 << 10;

/// As with NVIDIA's driver 580, there is no `half`, and there are no generic pointers.
const EXTENSIONS: &str = "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
    cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_fp64 \
    cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_icd cl_nv_compiler_options \
    cl_nv_device_attribute_query cl_nv_pragma_unroll cl_khr_int64_base_atomics \
    cl_khr_int64_extended_atomics";

const FEATURES: [&str; 4] = [
    "__opencl_c_fp64",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_3d_image_writes",
];

fn platform() -> Handle {
    static ADDRESS: LazyLock<usize> = LazyLock::new(|| create(()).expose_provenance());
    ptr::with_exposed_provenance_mut(*ADDRESS)
}

pub fn device() -> Handle {
    static ADDRESS: LazyLock<usize> = LazyLock::new(|| create(()).expose_provenance());
    ptr::with_exposed_provenance_mut(*ADDRESS)
}

pub struct Queue {
    pub context: Held,
    pub properties: u64,
}

#[derive(Default)]
struct Context {
    is_spoilt: AtomicBool,
}

fn context_of(queue: Given<'_>) -> Outcome<&Context> {
    queue.get::<Queue>()?.context.get()
}

/// After a kernel's fault. As on a card, the context then runs no more kernels.
pub fn spoil(queue: Given) -> Outcome {
    context_of(queue)?.is_spoilt.store(true, Ordering::Relaxed);
    Err(CL_OUT_OF_RESOURCES)
}

pub fn require_sound(queue: Given) -> Outcome {
    match context_of(queue)?.is_spoilt.load(Ordering::Relaxed) {
        true => Err(CL_OUT_OF_RESOURCES),
        false => Ok(()),
    }
}

fn kind() -> u64 {
    number("TYPE", CL_DEVICE_TYPE_GPU as u32).into()
}

pub fn install(table: &mut [usize; ENTRIES]) {
    entries! { table:
        clGetPlatformInfo => platform_info,
        clGetExtensionFunctionAddressForPlatform => no_function,
        clGetDeviceIDs => devices,
        clGetDeviceInfo => device_info,
        clCreateContext => context,
        clCreateContextFromType => context_from_type,
        clGetContextInfo => context_info,
        clCreateCommandQueue => queue,
        clCreateCommandQueueWithProperties => queue_with_list,
        clGetCommandQueueInfo => queue_info,
    }
}

extern "C" fn no_function() -> Handle {
    ptr::null_mut()
}

pub extern "C" fn platforms(_: u32, list: Out<Handle>, count: Out<u32>) -> cl_int {
    if number("PLATFORMS", 1) == 0 {
        count.put(0);
        return CL_PLATFORM_NOT_FOUND_KHR;
    }
    list.put(platform());
    count.put(1);
    CL_SUCCESS
}

pub extern "C" fn platform_info(
    _: Handle,
    name: u32,
    room: usize,
    to: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, to, size, || {
        let own_name = setting("PLATFORM");
        Ok(text(match name {
            CL_PLATFORM_NAME => own_name.as_deref().unwrap_or("NVIDIA CUDA"),
            CL_PLATFORM_VENDOR => "Kiln's tests",
            CL_PLATFORM_PROFILE => "FULL_PROFILE",
            CL_PLATFORM_VERSION => "OpenCL 3.0 CUDA",
            CL_PLATFORM_EXTENSIONS => EXTENSIONS,
            CL_PLATFORM_ICD_SUFFIX_KHR => "NV",
            _ => return Err(CL_INVALID_VALUE),
        }))
    })
}

extern "C" fn devices(_: Handle, kinds: u64, _: u32, list: Out<Handle>, count: Out<u32>) -> cl_int {
    if kind() == 0 || kinds & (kind() | CL_DEVICE_TYPE_DEFAULT) == 0 {
        count.put(0);
        return CL_DEVICE_NOT_FOUND;
    }
    list.put(device());
    count.put(1);
    CL_SUCCESS
}

/// A list of `cl_name_version`, with major and minor numbers.
fn versioned<'a>(entries: impl Iterator<Item = (&'a str, u32, u32)>) -> Vec<u8> {
    let entry = |(name, major, minor): (&str, u32, u32)| {
        let mut bytes = [values(&[major << 22 | minor << 12]), text(name)].concat();
        bytes.resize(size_of::<cl_name_version>(), 0);
        bytes
    };
    entries.flat_map(entry).collect()
}

extern "C" fn device_info(
    _: Handle,
    name: u32,
    room: usize,
    to: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    let (word, long) = (
        |number: u32| values(&[number]),
        |number: u64| values(&[number]),
    );
    let rounding = CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
    let floats = rounding | CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_FMA;
    let extensions = setting("EXTENSIONS").unwrap_or(EXTENSIONS.into());
    let capability = number("CAPABILITY", 90);
    answer(room, to, size, || {
        Ok(match name {
            CL_DEVICE_NAME => text(setting("NAME").as_deref().unwrap_or("PTX emulator")),
            CL_DEVICE_VENDOR => text("Kiln's tests"),
            CL_DEVICE_PROFILE => text("FULL_PROFILE"),
            CL_DEVICE_VERSION => text("OpenCL 3.0 CUDA"),
            CL_DEVICE_OPENCL_C_VERSION => text("OpenCL C 1.2 "),
            CL_DRIVER_VERSION => text(&setting("VERSION").unwrap_or("1.0".into())),
            CL_DEVICE_EXTENSIONS => text(&extensions),
            CL_DEVICE_IL_VERSION => text(&setting("IL").unwrap_or_default()),
            CL_DEVICE_BUILT_IN_KERNELS => text(""),
            CL_DEVICE_EXTENSIONS_WITH_VERSION => {
                versioned(extensions.split_whitespace().map(|name| (name, 1, 0)))
            }
            CL_DEVICE_OPENCL_C_FEATURES => {
                let has = |name: &&str| !name.ends_with("fp64") || extensions.contains("fp64");
                versioned(FEATURES.into_iter().filter(has).map(|name| (name, 3, 0)))
            }
            CL_DEVICE_OPENCL_C_ALL_VERSIONS => versioned(
                [(1, 0), (1, 1), (1, 2), (3, 0)]
                    .map(|(major, minor)| ("OpenCL C", major, minor))
                    .into_iter(),
            ),
            CL_DEVICE_NUMERIC_VERSION => word(3 << 22),
            CL_DEVICE_PLATFORM => values(&[platform()]),
            CL_DEVICE_TYPE => long(kind()),
            CL_DEVICE_VENDOR_ID => word(0x10de),
            CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => word(capability / 10),
            CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => word(capability % 10),
            CL_DEVICE_WARP_SIZE_NV => word(32),
            CL_DEVICE_EXECUTION_CAPABILITIES => long(CL_EXEC_KERNEL),
            CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => long(CL_QUEUE_PROFILING_ENABLE),
            CL_DEVICE_SINGLE_FP_CONFIG => long(floats | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
            CL_DEVICE_DOUBLE_FP_CONFIG | CL_DEVICE_HALF_FP_CONFIG => long(floats),
            CL_DEVICE_ADDRESS_BITS => word(64),
            // So few that a test's launch fills them, and gets the variants of a large one.
            CL_DEVICE_MAX_COMPUTE_UNITS => word(2),
            CL_DEVICE_MAX_CONSTANT_ARGS => word(9),
            CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => word(3),
            CL_DEVICE_MAX_WORK_ITEM_SIZES => values(&LONGEST_SIDES),
            CL_DEVICE_MAX_WORK_GROUP_SIZE => values(&[MOST_THREADS]),
            CL_DEVICE_LOCAL_MEM_SIZE => values(&[SHARED_BYTES]),
            CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => long(64 << 10),
            CL_DEVICE_MAX_MEM_ALLOC_SIZE => long(1 << 30),
            CL_DEVICE_GLOBAL_MEM_SIZE => long(4 << 30),
            CL_DEVICE_MEM_BASE_ADDR_ALIGN => word(4096),
            CL_DEVICE_MAX_PARAMETER_SIZE => long(4352),
            CL_DEVICE_PRINTF_BUFFER_SIZE => long(1 << 20),
            CL_DEVICE_MAX_READ_IMAGE_ARGS
            | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
            | CL_DEVICE_MAX_SAMPLERS => word(32),
            CL_DEVICE_IMAGE2D_MAX_WIDTH
            | CL_DEVICE_IMAGE2D_MAX_HEIGHT
            | CL_DEVICE_IMAGE3D_MAX_WIDTH
            | CL_DEVICE_IMAGE3D_MAX_HEIGHT
            | CL_DEVICE_IMAGE3D_MAX_DEPTH
            | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE
            | CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => long(16384),
            CL_DEVICE_AVAILABLE
            | CL_DEVICE_COMPILER_AVAILABLE
            | CL_DEVICE_LINKER_AVAILABLE
            | CL_DEVICE_ENDIAN_LITTLE
            | CL_DEVICE_IMAGE_SUPPORT
            | CL_DEVICE_LOCAL_MEM_TYPE
            | CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => {
                word(1)
            }
            CL_DEVICE_HOST_UNIFIED_MEMORY
            | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
            | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => word(0),
            CL_DEVICE_PARENT_DEVICE | CL_DEVICE_SVM_CAPABILITIES => long(0),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

extern "C" fn context(
    _: Handle,
    _: u32,
    _: Handle,
    _: Handle,
    _: Handle,
    code: Out<cl_int>,
) -> Handle {
    made(code, || Ok(create(Context::default())))
}

extern "C" fn context_from_type(
    _: Handle,
    _: u64,
    _: Handle,
    _: Handle,
    code: Out<cl_int>,
) -> Handle {
    made(code, || Ok(create(Context::default())))
}

extern "C" fn context_info(
    _: Handle,
    name: u32,
    room: usize,
    to: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, to, size, || match name {
        CL_CONTEXT_NUM_DEVICES => Ok(values(&[1u32])),
        CL_CONTEXT_DEVICES => Ok(values(&[device()])),
        CL_CONTEXT_PROPERTIES => Ok(Vec::new()),
        _ => Err(CL_INVALID_VALUE),
    })
}

extern "C" fn queue(context: Given, _: Handle, properties: u64, code: Out<cl_int>) -> Handle {
    made(code, || {
        Ok(create(Queue {
            context: context.hold(),
            properties: properties & CL_QUEUE_PROFILING_ENABLE,
        }))
    })
}

extern "C" fn queue_with_list(
    context: Given,
    device: Handle,
    list: *const u64,
    code: Out<cl_int>,
) -> Handle {
    // SAFETY: the list is null, or holds pairs and then a zero. A queue on the host has one at most.
    let given = unsafe {
        list.as_ref()
            .filter(|&&name| name != 0)
            .map(|_| *list.add(1))
    };
    queue(context, device, given.unwrap_or(0), code)
}

extern "C" fn queue_info(
    queue: Given,
    name: u32,
    room: usize,
    to: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, to, size, || match name {
        CL_QUEUE_CONTEXT => Ok(values(&[queue.get::<Queue>()?.context.handle()])),
        CL_QUEUE_DEVICE => Ok(values(&[device()])),
        CL_QUEUE_PROPERTIES => Ok(values(&[queue.get::<Queue>()?.properties])),
        _ => Err(CL_INVALID_VALUE),
    })
}
