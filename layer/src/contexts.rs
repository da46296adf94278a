//! The records of the driver's contexts.
//!
//! A record holds references to the context. So the table lets go of it whenever the program
//! releases the context, and it lives on only in the programs and queues that use it.
#![allow(unsafe_code)]

use std::sync::{Arc, Weak};

use kiln_icd::boundary::Status;
use kiln_icd::sys::cl_context;
use kiln_programs::ContextRecord;

use crate::table::Table;

static KEPT: Table<Arc<ContextRecord>> = Table::new();
static LIVING: Table<Weak<ContextRecord>> = Table::new();

/// # Safety
/// `handle` is null or a live OpenCL object.
pub unsafe fn record_of(handle: cl_context) -> Status<Arc<ContextRecord>> {
    if let Some(record) = LIVING.get(handle).and_then(|record| record.upgrade()) {
        return Ok(record);
    }
    // SAFETY: the caller says so.
    let record = KEPT.get_or_insert(handle, &Arc::new(unsafe { ContextRecord::new(handle) }?));
    LIVING.remove_all(|record| record.strong_count() == 0);
    LIVING.insert(handle, Arc::downgrade(&record));
    Ok(record)
}

/// The program is about to release the context, or to count its references.
pub fn let_go(handle: cl_context) {
    KEPT.remove(handle);
}
