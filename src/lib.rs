//! Compiles OpenCL C with Kiln's own compiler, and runs it on an OpenCL device.
//!
//! ```no_run
#![doc = include_str!("../examples/saxpy.rs")]
//! ```
//!
//! Everything starts from a [`Queue`]: Kiln's own, or [one that you have](Queue::from_opencl3).
//! [`build`] compiles kernels to SPIR-V in a build script.
//!
//! # What the machine needs
//!
//! An OpenCL loader and a driver, which are looked for at run time. Kiln's fastest code for CPUs,
//! and its code for NVIDIA's GPUs, also take the program `kiln-llvm`, which comes with the `kiln`
//! command. It is looked for at `KILN_LLVM`, beside your program and on the `PATH`. Without it,
//! kernels take the next [`Route`], and a warning says so.
//!
//! # Features
//!
//! - `llvm`, the default, builds `kiln-llvm` and so needs LLVM. The library never links that, so
//!   depend on it with `default-features = false`.
//! - `ocl` lets Kiln work on the queues and buffers of the `ocl` crate.
#![warn(missing_docs)]

#[cfg(fuzzing)]
mod fuzzing;
mod library;

#[cfg(fuzzing)]
pub use fuzzing::prepare_launch_file;

/// The version of `bytemuck` whose [`Pod`](bytemuck::Pod) marks the types that kernels can take.
pub use bytemuck;
pub use library::{
    Argument, Buffer, CompileError, Error, Event, Kernel, Local, NdRange, Null, Options, Program,
    Queue, Result, Route, build,
};
/// The version of `opencl3` whose queues and buffers Kiln takes.
pub use opencl3;
