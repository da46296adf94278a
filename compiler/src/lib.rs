//! Build options and the pipeline for each target.
//!
//! Internal to Kiln: this interface may change in any release.
