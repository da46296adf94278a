//! What `kiln exec` shares with Kiln's code inside a program: settings go down, and a tally and
//! recordings of launches come up. Both ends are of one release, so no such format is kept for long.
//! The store of tuned schedules is here too, so that commands and programs follow the same rules.
//!
//! Internal to Kiln: this interface may change in any release.

mod record;
mod settings;
mod tally;
mod tuned;

pub use record::{RecordedArg, RecordedValue, Recorder, Recording};
pub use settings::Settings;
pub use tally::{Row, Tally, Totals};
pub use tuned::{Caller, Schedules, TunedKernel, TunedLaunch, describe_launch};
