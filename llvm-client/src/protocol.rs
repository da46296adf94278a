//! What passes over the helper's standard input and output.
//!
//! The helper first writes [`GREETING`]. Then each [`Request`] gets one [`Response`], both framed
//! by [`kiln_process::message`].

use kiln_abi::gpu::GpuArch;
use kiln_abi::target::VectorIsa;
use serde::{Deserialize, Serialize};

/// Both ends must have the same one. The last number counts changes to the protocol.
/// It is a line of text, as every version must be able to read that of every other.
pub const GREETING: &str = concat!("kiln-llvm ", env!("CARGO_PKG_VERSION"), " protocol 6\n");

/// With this argument, the helper does not stay the child of the process that starts it.
pub const DETACH: &str = "--detach";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Request<'a> {
    Translate(#[serde(borrow)] Translation<'a>),
    /// Answered by the text of the llvm dialect.
    Import(#[serde(borrow)] File<'a>),
    /// Answered by LLVM IR as text.
    Disassemble(#[serde(borrow)] File<'a>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Translation<'a> {
    /// Of a module in the llvm dialect.
    pub text: &'a str,
    pub output: Output,
    /// Empty, or a message that holds the module's [`DebugInfo`](kiln_abi::debug::DebugInfo).
    #[serde(with = "serde_bytes")]
    pub debug_info: &'a [u8],
    /// It is done at a low priority.
    pub is_at_leisure: bool,
}

impl<'a> Translation<'a> {
    pub fn new(text: &'a str, output: Output) -> Translation<'a> {
        Translation {
            text,
            output,
            debug_info: &[],
            is_at_leisure: false,
        }
    }
}

/// LLVM's assembly or bitcode, and the name that messages give it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct File<'a> {
    pub name: &'a str,
    #[serde(with = "serde_bytes")]
    pub bytes: &'a [u8],
}

/// What to make of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Output {
    /// LLVM IR as text, not optimised.
    Text,
    /// LLVM IR as bitcode, not optimised.
    Bitcode,
    /// An x86-64 ELF object: position-independent, in the small code model.
    HostObject(VectorIsa),
    /// The assembly text of that object.
    HostAssembly(VectorIsa),
    /// PTX for NVIDIA, or a relocatable code object for AMD.
    Gpu(GpuJob),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GpuJob {
    pub arch: GpuArch,
    /// PTX is for `libcuda`, and not for NVIDIA's OpenCL driver.
    pub is_for_cuda: bool,
    pub optimize: bool,
    /// Division and square roots of `float` are rounded correctly.
    pub exact_division: bool,
    /// Arithmetic on `float` takes denormal numbers for zero.
    pub flushes_denormals: bool,
    /// A kernel with a required size may use so many registers that a processor holds only one group.
    pub takes_all_registers: bool,
}

/// What was asked for, or why there is none.
pub type Response = Result<Answer, String>;

#[derive(Serialize, Deserialize)]
pub struct Answer {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
}
