//! Every call that the layer takes, besides those that `commands` only counts.
#![allow(unsafe_code)]

mod launches;
mod memory;
mod offers;
mod queues;
mod usm;

use kiln_icd::dispatch::Table;

pub fn install(table: &mut Table) {
    kiln_programs::install(table);
    launches::install(table);
    memory::install(table);
    offers::install(table);
    queues::install(table);
    // It takes a kernel, and is newer than any version that the layer serves.
    table.clGetKernelSuggestedLocalWorkSize =
        kiln_icd::refusals().0.clGetKernelSuggestedLocalWorkSize;
}
