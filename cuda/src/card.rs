//! The cards, and their contexts.

use std::ffi::CStr;
use std::ptr;
use std::sync::{LazyLock, Mutex, OnceLock};

use cudarc::driver::sys::{
    CUctx_st, CUdevice, CUdevice_attribute as Attribute, CUevent_st, CUstream_st,
};

use crate::{Result, Shared, cu};

/// CUDA 11.4, as the driver numbers it.
const OLDEST_DRIVER: i32 = 11_040;

pub struct Card {
    device: CUdevice,
    pub properties: Properties,
    /// It takes time and memory, so a process that only lists devices has none.
    context: OnceLock<Result<Shared<CUctx_st>>>,
    pub(crate) idle_streams: Mutex<Vec<Handles>>,
}

/// A stream, and the events that time it.
pub(crate) struct Handles {
    pub stream: Shared<CUstream_st>,
    pub events: [Shared<CUevent_st>; 2],
}

pub struct Properties {
    pub name: String,
    /// Such as `[12, 4]`, for CUDA 12.4.
    pub driver_version: [u32; 2],
    pub capability: [u32; 2],
    pub processors: u32,
    pub megahertz: u32,
    pub memory_bytes: u64,
    pub cache_bytes: u32,
    pub shared_bytes: u32,
    pub most_threads: u32,
    pub processor_threads: u32,
    pub longest_block: [u32; 3],
    pub longest_grid: [u32; 3],
}

impl Card {
    /// Those that share one space of addresses with the host. There are none if the driver is missing,
    /// too old or out of order.
    pub fn all() -> &'static [Card] {
        static ALL: LazyLock<Vec<Card>> = LazyLock::new(|| {
            // The bindings would try dozens of names, and then panic.
            // SAFETY: the library's initialisers ask nothing of the caller.
            let library = unsafe { libloading::Library::new("libcuda.so.1") };
            library.map_or(Vec::new(), |_loaded| Card::list().unwrap_or_default())
        });
        &ALL
    }

    fn list() -> Result<Vec<Card>> {
        let (mut version, mut count) = (0, 0);
        // SAFETY: the library is there, and each answer has its place.
        unsafe {
            cu!(cuDriverGetVersion(&mut version))?;
            if version >= OLDEST_DRIVER {
                cu!(cuInit(0))?;
                cu!(cuDeviceGetCount(&mut count))?;
            }
        }
        let cards = (0..count).map(|ordinal| Card::describe(ordinal, version as u32));
        Ok(cards.filter_map(Result::ok).flatten().collect())
    }

    fn describe(ordinal: i32, version: u32) -> Result<Option<Card>> {
        use Attribute::*;
        let (mut device, mut name, mut memory_bytes) = (0, [0u8; 256], 0);
        // SAFETY: each answer has its place, and the name's last byte stays zero.
        unsafe {
            cu!(cuDeviceGet(&mut device, ordinal))?;
            cu!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
            cu!(cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
        }
        let ask = |attribute| {
            let mut value = 0;
            // SAFETY: as above.
            unsafe { cu!(cuDeviceGetAttribute(&mut value, attribute, device)) }
                .map(|()| value as u32)
        };
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
        let properties = Properties {
            name: name.to_string_lossy().into_owned(),
            driver_version: [version / 1000, version % 1000 / 10],
            capability: [
                ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ],
            processors: ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            megahertz: ask(CU_DEVICE_ATTRIBUTE_CLOCK_RATE).unwrap_or(1_000_000) / 1000,
            memory_bytes: memory_bytes as u64,
            cache_bytes: ask(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
            shared_bytes: ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
            most_threads: ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            processor_threads: ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            longest_block: [
                ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
                ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
                ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
            ],
            longest_grid: [
                ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
                ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
                ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
            ],
        };
        Ok(
            (ask(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING)? != 0).then(|| Card {
                device,
                properties,
                context: OnceLock::new(),
                idle_streams: Mutex::default(),
            }),
        )
    }

    /// Runs `work` with the card's context current.
    pub(crate) fn within<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let context = self.context.get_or_init(|| {
            let mut context = ptr::null_mut();
            // SAFETY: the answer has its place. The process keeps the context to its end.
            unsafe { cu!(cuDevicePrimaryCtxRetain(&mut context, self.device)) }
                .map(|()| Shared(context))
        });
        // SAFETY: the context is alive, and each push has its pop.
        unsafe {
            cu!(cuCtxPushCurrent_v2(
                context.as_ref().map_err(Clone::clone)?.0
            ))?;
            let outcome = work();
            let popped = cu!(cuCtxPopCurrent_v2(&mut ptr::null_mut()));
            outcome.and_then(|outcome| popped.map(|()| outcome))
        }
    }
}
