//! From OpenCL C to cir.
//!
//! Internal to Kiln: this interface may change in any release.
