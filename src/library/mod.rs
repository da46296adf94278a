//! The public library: a typed face on the runtime, which shows none of the runtime's own types.

mod argument;
mod buffer;
pub mod build;
mod error;
mod foreign;
mod options;
mod program;
mod queue;
mod range;

pub use argument::{Argument, Local, Null};
pub use buffer::Buffer;
pub use error::{CompileError, Error, Result};
pub use options::{Options, Route};
pub use program::{Kernel, Program};
pub use queue::{Event, Queue};
pub use range::NdRange;

/// An object as `opencl3` sees it. It only borrows the handle, so it must not release it.
type View<T> = std::mem::ManuallyDrop<T>;
