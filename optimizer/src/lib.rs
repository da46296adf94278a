//! Analyses and passes on structured IR, and the work-item vectoriser.
//!
//! Internal to Kiln: this interface may change in any release.
