//! From the llvm dialect to LLVM IR and machine code.
//!
//! Internal to Kiln: this interface may change in any release.
