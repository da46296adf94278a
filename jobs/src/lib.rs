//! Jobs: what a launch file or the command's flags ask for, from text to results.
//!
//! A [`launch::Launch`] holds its values as text. With the kernels' signatures it becomes a
//! [`job::Job`], whose [`data`] is bytes, and a [`worker::Worker`] runs that in a child process.
//!
//! Internal to Kiln: this interface may change in any release.

pub mod data;
pub mod expression;
pub mod files;
pub mod job;
pub mod launch;
pub mod page;
mod spelling;
pub mod statistics;
pub mod terminal;
pub mod worker;
