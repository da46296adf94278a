//! The runtime on real drivers.

mod buffers;
mod drivers;
mod harness;
mod launches;
mod queues;
mod routes;
