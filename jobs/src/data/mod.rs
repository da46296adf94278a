//! The data of a launch: from the user's spellings and files to a kernel's bytes, and back.

mod array;
mod buffer;
mod compare;
mod generate;
mod image;
mod npy;
mod number_file;
mod output;
mod parameter;
mod picture;
mod recorded;
mod scalar;
mod table;
mod tolerance;
mod value;

pub use array::Array;
pub use buffer::is_file;
pub use compare::Expectation;
pub use image::{ImageLayout, image, sampler};
pub use number_file::Origin;
pub use output::Output;
pub use parameter::Parameter;
pub use recorded::{buffer_file, stand_in, value_text};
pub use tolerance::{Tolerance, ToleranceOverride};
pub use value::{by_value, local_bytes};
