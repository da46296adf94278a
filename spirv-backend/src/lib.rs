//! From the llvm dialect to SPIR-V.
//!
//! Internal to Kiln: this interface may change in any release.
