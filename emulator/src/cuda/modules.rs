//! Modules of PTX, and launches.

use std::ffi::CStr;
use std::slice;
use std::sync::Arc;

use super::*;
use crate::memory::{Space, number as little_endian};
use crate::ptx::{Function, Role};
use crate::{Grid, Module, Parameter, report, settings};

/// `CU_JIT_ERROR_LOG_BUFFER`, and its size.
const LOG_OPTIONS: [u32; 2] = [5, 6];

/// What only NVIDIA's OpenCL driver provides for.
const OF_OPENCL: [&str; 6] = [
    "%envreg",
    ".ptr .shared",
    ".ptr .const",
    ".texref",
    ".surfref",
    ".samplerref",
];

impl Card {
    fn function(&self, handle: usize) -> (Arc<Module>, usize) {
        let (module, number) = self.functions[handle - 1];
        (
            self.modules[module - 1]
                .clone()
                .expect("the function's module is loaded"),
            number,
        )
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleLoadDataEx(
    module: &mut usize,
    text: *const c_char,
    count: u32,
    options: &[u32; 2],
    &[log, room]: &[usize; 2],
) -> Code {
    assert_eq!(
        (count, options),
        (2, &LOG_OPTIONS),
        "no other options are imitated"
    );
    // SAFETY: PTX is a C string.
    let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
    settings::keep_ptx(&text);
    in_context(|card| {
        let loaded = match OF_OPENCL.into_iter().find(|word| text.contains(word)) {
            Some(word) => Err(format!("CUDA gives no meaning to `{word}`")),
            None => Module::load(&text, &mut card.memory),
        };
        let loaded = loaded.map_err(|message| {
            let log: *mut u8 = std::ptr::with_exposed_provenance_mut(log);
            // SAFETY: the log has that room.
            unsafe { log.copy_from(message.as_ptr(), message.len().min(room)) };
            INVALID_PTX
        })?;
        card.modules.push(Some(Arc::new(loaded)));
        put(module, card.modules.len())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleUnload(module: usize) -> Code {
    in_context(|card| {
        let loaded = card.modules[module - 1]
            .take()
            .expect("the module is loaded");
        assert!(
            card.is_idle() || Arc::strong_count(&loaded) == 1,
            "a module is unloaded under a launch"
        );
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleGetFunction(
    function: &mut usize,
    module: usize,
    name: *const c_char,
) -> Code {
    // SAFETY: the name is a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    in_context(|card| {
        let loaded = card.modules[module - 1]
            .as_ref()
            .expect("the module is loaded");
        card.functions
            .push((module, loaded.kernel(&name).ok_or(NOT_FOUND)?));
        put(function, card.functions.len())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetAttribute(value: &mut u32, attribute: u32, function: usize) -> Code {
    in_context(|card| {
        let (module, number) = card.function(function);
        put(
            value,
            match attribute {
                0 => MOST_THREADS,
                1 => module.functions[number].shared_size as u32,
                3 => module.functions[number].frame_size as u32,
                // The emulator allocates no registers. So many would not limit a card.
                4 => 32,
                _ => return Err(INVALID_VALUE),
            },
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: &mut u32,
    function: usize,
    threads: u32,
    shared: usize,
) -> Code {
    in_context(|card| {
        let (module, number) = card.function(function);
        let shared = module.functions[number].shared_size + shared;
        let by_threads = super::PROCESSOR_THREADS
            .checked_div(threads)
            .ok_or(INVALID_VALUE)?;
        put(
            blocks,
            by_threads.min((super::SHARED_BYTES / shared.max(1)) as u32),
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuLaunchKernel(
    function: usize,
    x: u32,
    y: u32,
    z: u32,
    i: u32,
    j: u32,
    k: u32,
    shared: u32,
    stream: usize,
    arguments: *const *const u8,
    extra: usize,
) -> Code {
    let grid = Grid {
        blocks: [x, y, z],
        threads: [i, j, k],
        dynamic_shared: shared as usize,
        ..Grid::default()
    };
    in_context(|card| {
        let (module, number) = card.function(function);
        let kernel = &module.functions[number];
        let fits =
            |sides: [u32; 3], most: [u32; 3]| (0..3).all(|d| (1..=most[d]).contains(&sides[d]));
        require(
            extra == 0 && fits(grid.blocks, LONGEST_GRID) && fits(grid.threads, LONGEST_BLOCK),
            INVALID_VALUE,
        )?;
        require(
            kernel.required_size.is_none_or(|size| size == grid.threads),
            INVALID_VALUE,
        )?;
        require(
            kernel.shared_size + grid.dynamic_shared <= SHARED_BYTES,
            INVALID_VALUE,
        )?;
        require(i * j * k <= MOST_THREADS, LAUNCH_OUT_OF_RESOURCES)?;
        // SAFETY: there is an argument for each parameter.
        let parameters = unsafe { parameters(kernel, arguments) };
        card.enqueue(stream, move |card| {
            let mut counts = report::blank();
            crate::launch(
                &module,
                number,
                &grid,
                &parameters,
                &mut card.memory,
                &mut counts,
            )
            .map_err(|fault| {
                println!("PTX emulator: {fault}");
                ILLEGAL_ADDRESS
            })?;
            report::add(&module.functions[number].name, &counts).or(Err(OUT_OF_MEMORY))
        })
    })
}

/// # Safety
/// `arguments` has the address of the bytes of each parameter.
unsafe fn parameters(kernel: &Function, arguments: *const *const u8) -> Vec<Parameter> {
    Vec::from_iter(
        kernel
            .parameters
            .iter()
            .enumerate()
            .map(|(position, formal)| {
                // SAFETY: the caller says so.
                let bytes =
                    unsafe { slice::from_raw_parts(*arguments.add(position), formal.bytes.len()) };
                match formal.role {
                    Role::Pointer(Space::Global, _) => Parameter::Address(little_endian(bytes)),
                    _ => Parameter::Bytes(bytes.to_vec()),
                }
            }),
    )
}
