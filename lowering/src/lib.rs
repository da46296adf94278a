//! From cir to the index and llvm dialects.
//!
//! Internal to Kiln: this interface may change in any release.
