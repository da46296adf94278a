//! The data of a launch: from the user's spellings and files to a kernel's bytes, and back.

mod argument;
mod array;
mod compare;
mod generate;
mod npy;
mod output;
mod parameter;
mod scalar;

pub use argument::Argument;
pub use compare::{Expectation, Tolerance};
pub use output::Output;
pub use parameter::Parameter;
