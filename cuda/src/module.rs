//! PTX that the driver has compiled, and the launches of its kernels.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::{CUfunc_st, CUfunction_attribute as Attribute, CUjit_option, CUmod_st};

use crate::{Card, Error, Result, Shared, Stream, cu};

pub struct Module {
    card: &'static Card,
    raw: Shared<CUmod_st>,
}

pub struct Function {
    raw: Shared<CUfunc_st>,
    module: Arc<Module>,
    /// In a block. Its registers may allow fewer than the card does.
    pub most_threads: u32,
    /// Without that of the launch.
    pub shared_bytes: u32,
    /// Of each thread, for its arrays and for what is spilled.
    pub local_bytes: u32,
    registers: u32,
}

/// How full a function keeps one of the card's processors.
pub struct Occupancy {
    /// Of each thread.
    pub registers: u32,
    pub threads: u32,
    pub most_threads: u32,
}

#[derive(Clone, Copy)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
}

impl Module {
    pub fn load(card: &'static Card, mut ptx: Vec<u8>) -> Result<Arc<Module>> {
        ptx.push(0);
        let (mut raw, mut log) = (ptr::null_mut(), vec![0u8; 16 << 10]);
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [
            log.as_mut_ptr().cast(),
            ptr::without_provenance_mut(log.len() - 1),
        ];
        // SAFETY: the text ends with a zero, and the log has the room that is stated.
        let loaded = card.within(|| unsafe {
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            cu!(cuModuleLoadDataEx(
                &mut raw,
                ptx.as_ptr().cast(),
                2,
                options,
                values
            ))
        });
        let log = CStr::from_bytes_until_nul(&log)
            .unwrap_or_default()
            .to_string_lossy();
        loaded.map_err(|error| Error {
            log: log.into_owned(),
            ..error
        })?;
        Ok(Arc::new(Module {
            card,
            raw: Shared(raw),
        }))
    }

    pub fn function(self: &Arc<Self>, name: &str) -> Result<Function> {
        let (name, mut raw) = (CString::new(name).unwrap_or_default(), ptr::null_mut());
        // SAFETY: the module is alive, and each answer has its place.
        self.card.within(|| unsafe {
            cu!(cuModuleGetFunction(&mut raw, self.raw.0, name.as_ptr()))?;
            let ask = |attribute| {
                let mut value = 0;
                cu!(cuFuncGetAttribute(&mut value, attribute, raw)).map(|()| value as u32)
            };
            Ok(Function {
                most_threads: ask(Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
                shared_bytes: ask(Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
                local_bytes: ask(Attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
                raw: Shared(raw),
                module: Arc::clone(self),
                registers: ask(Attribute::CU_FUNC_ATTRIBUTE_NUM_REGS)?,
            })
        })
    }
}

impl Function {
    /// For blocks of this size, with this much shared memory from the launch.
    pub fn occupancy(&self, threads: u32, shared_bytes: usize) -> Result<Occupancy> {
        let (card, mut blocks) = (self.module.card, 0);
        // SAFETY: the function is alive, and the answer has its place.
        card.within(|| unsafe {
            cu!(cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                self.raw.0,
                threads as i32,
                shared_bytes
            ))
        })?;
        Ok(Occupancy {
            registers: self.registers,
            threads: blocks as u32 * threads,
            most_threads: card.properties.processor_threads,
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: each launch has kept its function, and so the module, to its end.
        let _ = self
            .card
            .within(|| unsafe { cu!(cuModuleUnload(self.raw.0)) });
    }
}

impl Stream<'_> {
    /// # Safety
    /// The function is of this stream's card. Each argument has the bytes of its parameter, and the
    /// memory that they name stays until the stream is done, as does the function.
    pub unsafe fn launch(&self, function: &Function, grid: Grid, arguments: &[&[u8]]) -> Result {
        let ([x, y, z], [i, j, k]) = (grid.blocks, grid.threads);
        let starts = arguments
            .iter()
            .map(|bytes| bytes.as_ptr().cast_mut().cast::<c_void>());
        let (mut starts, none) = (Vec::from_iter(starts), ptr::null_mut());
        let (raw, shared) = (function.raw.0, grid.shared_bytes);
        // SAFETY: the caller says so, and the driver copies the arguments during the call.
        unsafe {
            cu!(cuLaunchKernel(
                raw,
                x,
                y,
                z,
                i,
                j,
                k,
                shared,
                self.raw(),
                starts.as_mut_ptr(),
                none
            ))
        }
    }
}
