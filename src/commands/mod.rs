//! One module for each command.

mod bench;
mod compile;
mod devices;
mod opt;
mod run;

pub use bench::bench;
pub use compile::compile;
pub use devices::devices;
pub use opt::opt;
pub use run::run;
