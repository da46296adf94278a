//! The calls of programs and kernels, but for launches, which need the host's view of a queue.
#![allow(unsafe_code)]

mod kernels;
mod programs;

use kiln_icd::dispatch::Table;

pub fn install(table: &mut Table) {
    kernels::install(table);
    programs::install(table);
    table.clGetKernelSubGroupInfoKHR = table.clGetKernelSubGroupInfo;
}
