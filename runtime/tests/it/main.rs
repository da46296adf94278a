//! The runtime on real drivers.

mod buffers;
mod facts;
mod harness;
mod images;
mod launches;
mod queues;
mod routes;
mod second_builds;
mod self_test;
mod workers;
