//! The runtime on real drivers.

mod buffers;
mod facts;
mod harness;
mod images;
mod launches;
mod queues;
mod routes;
mod self_test;
mod specialised;
mod workers;
