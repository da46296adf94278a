//! Devices, buffers, launches and routes.
//!
//! Internal to Kiln: this interface may change in any release.
