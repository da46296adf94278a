//! Allocations.

use std::ptr;

use crate::{Card, Result, cu};

/// It is aligned to 256 bytes, and freed when this is dropped.
pub struct Memory {
    card: &'static Card,
    address: usize,
    is_pinned: bool,
}

impl Memory {
    /// The host cannot reach it.
    pub fn on_card(card: &'static Card, size: usize) -> Result<Memory> {
        let mut address = 0;
        // SAFETY: the answer has its place.
        card.within(|| unsafe { cu!(cuMemAlloc_v2(&mut address, size)) })?;
        Ok(Memory {
            card,
            address: address as usize,
            is_pinned: false,
        })
    }

    /// The host's, but never paged out, so that the card copies it at full speed.
    pub fn pinned(card: &'static Card, size: usize) -> Result<Memory> {
        let mut start = ptr::null_mut();
        // SAFETY: the answer has its place.
        card.within(|| unsafe { cu!(cuMemHostAlloc(&mut start, size, 0)) })?;
        Ok(Memory {
            card,
            address: start.expose_provenance(),
            is_pinned: true,
        })
    }

    pub fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Memory {
    /// It fails only if the context is lost, or the process is ending.
    fn drop(&mut self) {
        // SAFETY: the address is this allocation's.
        let _ = self.card.within(|| unsafe {
            match self.is_pinned {
                true => cu!(cuMemFreeHost(ptr::with_exposed_provenance_mut(
                    self.address
                ))),
                false => cu!(cuMemFree_v2(self.address as u64)),
            }
        });
    }
}
