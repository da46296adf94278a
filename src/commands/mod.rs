//! One module for each command.

mod bench;
mod compile;
mod devices;
mod run;

pub use bench::bench;
pub use compile::compile;
pub use devices::devices;
pub use run::run;
