//! Allocations and copies. The host cannot reach the card's memory: its addresses lie past the host's.

use std::{ptr, slice};

use super::*;
use crate::memory::GARBAGE;

const FIRST_OF_CARD: u64 = 1 << 48;

/// `CU_MEMORYTYPE_UNIFIED`
const UNIFIED: u32 = 4;

pub fn leave_room_for_the_host(memory: &mut Memory) {
    while memory.allocate(Vec::new()) < FIRST_OF_CARD {}
}

impl Card {
    /// An error unless they are the host's, or lie in one allocation.
    fn bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8], Code> {
        match address {
            0 => Err(INVALID_VALUE),
            FIRST_OF_CARD.. => self.memory.bytes(address, size).ok_or(INVALID_VALUE),
            // SAFETY: the caller of the copy says so.
            _ => Ok(unsafe {
                slice::from_raw_parts_mut(ptr::with_exposed_provenance_mut(address as usize), size)
            }),
        }
    }

    fn copy(&mut self, from: u64, to: u64, size: usize) -> Outcome {
        assert!(
            from.abs_diff(to) >= size as u64,
            "the two sides of a copy overlap"
        );
        let bytes = self.bytes(from, size)?.to_vec();
        self.bytes(to, size)
            .map(|place| place.copy_from_slice(&bytes))
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: &mut u64, size: usize) -> Code {
    in_context(|card| {
        require(size > 0, INVALID_VALUE)?;
        require(
            size <= MEMORY_BYTES - card.allocations.values().sum::<usize>(),
            OUT_OF_MEMORY,
        )?;
        *address = card.memory.allocate(vec![
            if number("ZEROS", 0) == 1 { 0 } else { GARBAGE };
            size
        ]);
        card.allocations.insert(*address, size);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> Code {
    in_context(|card| {
        card.allocations
            .remove(&address)
            .expect("what is freed is an allocation");
        card.memory.free(address);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(address: &mut u64, size: usize, flags: u32) -> Code {
    const ALIGN: usize = 256;
    in_context(|card| {
        require(flags == 0, INVALID_VALUE)?;
        let mut bytes = vec![GARBAGE; size + ALIGN];
        *address = bytes
            .as_mut_ptr()
            .expose_provenance()
            .next_multiple_of(ALIGN) as u64;
        card.pinned.insert(*address, bytes);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeHost(address: u64) -> Code {
    in_context(|card| {
        card.pinned
            .remove(&address)
            .expect("what is freed is pinned");
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyAsync(to: u64, from: u64, size: usize, stream: usize) -> Code {
    in_context(|card| {
        card.bytes(from, size)?;
        card.bytes(to, size)?;
        card.enqueue(stream, move |card| card.copy(from, to, size))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD8Async(to: u64, byte: u8, size: usize, stream: usize) -> Code {
    in_context(|card| {
        card.memory.bytes(to, size).ok_or(INVALID_VALUE)?;
        card.enqueue(stream, move |card| {
            card.bytes(to, size).map(|bytes| bytes.fill(byte))
        })
    })
}

/// Half of a `CUDA_MEMCPY2D`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Side {
    x: usize,
    y: usize,
    kind: u32,
    host: usize,
    address: u64,
    array: usize,
    pitch: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Rectangle {
    from: Side,
    to: Side,
    width: usize,
    height: usize,
}

/// A copy within the card returns before it is done.
#[unsafe(no_mangle)]
extern "C" fn cuMemcpy2DUnaligned_v2(
    &Rectangle {
        from,
        to,
        width,
        height,
    }: &Rectangle,
) -> Code {
    in_context(|card| {
        let fits = |side: Side| side.kind == UNIFIED && side.x + width <= side.pitch;
        require(fits(from) && fits(to), INVALID_VALUE)?;
        let start =
            |side: Side, row: usize| side.address + ((side.y + row) * side.pitch + side.x) as u64;
        card.enqueue(0, move |card| {
            (0..height).try_for_each(|row| card.copy(start(from, row), start(to, row), width))
        })?;
        match from.address.min(to.address) {
            FIRST_OF_CARD.. => Ok(()),
            _ => card.drain(0),
        }
    })
}
