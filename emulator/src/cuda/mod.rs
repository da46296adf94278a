//! The functions of `libcuda` that Kiln calls, over the emulator. A link named `libcuda.so.1` makes
//! this library that one.
//!
//! It holds its caller to NVIDIA's *CUDA Driver API*. A call needs `cuInit` first, and most need a
//! context that is current on their thread. Work in a stream is put off until somebody waits for it. A
//! kernel's fault shows only then, and spoils the context for good. What the manual leaves undefined,
//! such as a handle that is not alive, ends the process with a message.
#![allow(unsafe_code, non_snake_case)]

mod memory;
mod modules;
mod streams;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_char;
use std::sync::{Mutex, MutexGuard};

use crate::Memory;
use crate::settings::number;

/// A `CUresult`.
type Code = u32;
type Outcome = Result<(), Code>;

const INVALID_VALUE: Code = 1;
const OUT_OF_MEMORY: Code = 2;
const NOT_INITIALIZED: Code = 3;
const NO_DEVICE: Code = 100;
const INVALID_DEVICE: Code = 101;
const INVALID_CONTEXT: Code = 201;
const INVALID_PTX: Code = 218;
const NOT_FOUND: Code = 500;
const NOT_READY: Code = 600;
const ILLEGAL_ADDRESS: Code = 700;
const LAUNCH_OUT_OF_RESOURCES: Code = 701;

const CONTEXT: usize = 0xc0de;
const MEMORY_BYTES: usize = 4 << 30;
const PROCESSOR_THREADS: u32 = 2048;
const SHARED_BYTES: usize = 48 << 10;
const MOST_THREADS: u32 = 1024;
const LONGEST_BLOCK: [u32; 3] = [1024, 1024, 64];
const LONGEST_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

#[derive(Default)]
struct Card {
    is_started: bool,
    has_context: bool,
    /// Every call on the context gives it.
    fault: Option<Code>,
    memory: Memory,
    /// The size of each allocation on the card, and of each pinned one.
    allocations: BTreeMap<u64, usize>,
    pinned: BTreeMap<u64, Vec<u8>>,
    /// Handles are positions in these, plus one.
    streams: Vec<streams::Stream>,
    events: Vec<streams::Event>,
    modules: Vec<Option<std::sync::Arc<crate::Module>>>,
    functions: Vec<(usize, usize)>,
}

thread_local! {
    /// How often the context is on this thread's stack.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

fn card() -> MutexGuard<'static, Card> {
    static CARD: std::sync::LazyLock<Mutex<Card>> = std::sync::LazyLock::new(Mutex::default);
    CARD.lock().expect("a panic ends the process")
}

fn code(outcome: Outcome) -> Code {
    outcome.err().unwrap_or(0)
}

fn require(condition: bool, otherwise: Code) -> Outcome {
    condition.then_some(()).ok_or(otherwise)
}

fn started(work: impl FnOnce(&mut Card) -> Outcome) -> Code {
    let card = &mut *card();
    code(require(card.is_started, NOT_INITIALIZED).and_then(|()| work(card)))
}

fn in_context(work: impl FnOnce(&mut Card) -> Outcome) -> Code {
    started(|card| {
        require(DEPTH.get() > 0, INVALID_CONTEXT)?;
        card.fault.map_or_else(|| work(card), Err)
    })
}

fn on_device(device: i32, work: impl FnOnce(&mut Card) -> Outcome) -> Code {
    started(|card| require(device == 0, INVALID_DEVICE).and_then(|()| work(card)))
}

fn put<T>(place: &mut T, value: T) -> Outcome {
    *place = value;
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: &mut u32) -> Code {
    code(put(version, number("CUDA_VERSION", 12_040)))
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(flags: u32) -> Code {
    let card = &mut *card();
    let may_start =
        require(flags == 0, INVALID_VALUE).and(require(number("CARDS", 1) > 0, NO_DEVICE));
    code(may_start.map(|()| {
        if !std::mem::replace(&mut card.is_started, true) {
            memory::leave_room_for_the_host(&mut card.memory);
            card.streams.push(streams::Stream::default());
        }
    }))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: &mut i32) -> Code {
    started(|_| put(count, 1))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: &mut i32, ordinal: i32) -> Code {
    on_device(ordinal, |_| put(device, 0))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetName(name: *mut c_char, room: i32, device: i32) -> Code {
    let text = c"PTX emulator";
    on_device(device, |_| {
        let length = text.count_bytes() + 1;
        // SAFETY: there is room for that many.
        require(room as usize >= length, INVALID_VALUE)
            .map(|()| unsafe { name.copy_from(text.as_ptr(), length) })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(bytes: &mut usize, device: i32) -> Code {
    on_device(device, |_| put(bytes, MEMORY_BYTES))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: &mut u32, attribute: usize, device: i32) -> Code {
    on_device(device, |_| {
        put(
            value,
            match attribute as u32 as usize {
                1 => MOST_THREADS,
                axis @ 2..=4 => LONGEST_BLOCK[axis - 2],
                axis @ 5..=7 => LONGEST_GRID[axis - 5],
                8 => SHARED_BYTES as u32,
                // The kilohertz, the processors, the bytes of the second cache, and unified addressing.
                13 => 1_500_000,
                16 => 2,
                38 => 4 << 20,
                41 => 1,
                39 => PROCESSOR_THREADS,
                75 => number("CAPABILITY", 90) / 10,
                76 => number("CAPABILITY", 90) % 10,
                _ => return Err(INVALID_VALUE),
            },
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: &mut usize, device: i32) -> Code {
    on_device(device, |card| {
        card.has_context = true;
        put(context, CONTEXT)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPushCurrent_v2(context: usize) -> Code {
    started(|card| {
        require(card.has_context && context == CONTEXT, INVALID_CONTEXT)?;
        DEPTH.set(DEPTH.get() + 1);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPopCurrent_v2(context: &mut usize) -> Code {
    started(|_| {
        DEPTH.set(DEPTH.get().checked_sub(1).ok_or(INVALID_CONTEXT)?);
        put(context, CONTEXT)
    })
}
