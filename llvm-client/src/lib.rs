//! Starts the LLVM helper program and talks to it.
//!
//! Internal to Kiln: this interface may change in any release.
