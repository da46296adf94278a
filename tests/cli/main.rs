//! The command line, through the `kiln` binary.

mod bench;
mod cache;
mod check;
mod compile;
mod embedded;
mod errors;
mod exec;
mod explain;
mod foreign;
mod gpu;
mod huge;
mod import;
mod jobs;
mod language;
mod library;
mod limits;
mod manual;
mod observe;
mod opt;
mod printf;
mod run;
mod scalar_items;
mod schedule;
mod shell;
mod stored;
mod terminal;
mod tune;
mod unoptimised;

use kiln_testing::drivers;
