//! Bodies of built-in functions, in OpenCL C.
//!
//! Internal to Kiln: this interface may change in any release.
