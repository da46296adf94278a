//! From cir to the index and llvm dialects.
//!
//! Internal to Kiln: this interface may change in any release.

mod index_to_llvm;
mod shared;
mod to_index;
mod to_llvm;

pub use index_to_llvm::convert_index_to_llvm;
pub use to_index::to_index;
pub use to_llvm::to_llvm;
