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

pub use bench::{BenchFlags, bench};
pub use compile::{CompileFlags, compile};
pub use completions::{CompletionsFlags, completions};
pub use devices::{DevicesFlags, devices};
pub use exec::{ExecFlags, exec};
pub use explain::{ExplainFlags, explain};
pub use opt::{OptFlags, opt};
pub use run::{RunFlags, run};
pub use tune::{TuneFlags, tune};
