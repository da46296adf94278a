//! One module for each command.

mod bench;
mod check;
mod compile;
mod completions;
mod devices;
mod exec;
mod explain;
mod opt;
mod run;
mod tune;

pub use bench::bench;
pub use compile::compile;
pub use completions::{CompletionsFlags, completions};
pub use devices::devices;
pub use exec::{ExecFlags, exec};
pub use explain::{ExplainFlags, explain};
pub use opt::opt;
pub use run::run;
pub use tune::{TuneFlags, TuneTable, tune};
