//! What Kiln tells and saves of another program's kernels: the table of launches, the checker's
//! verdict, crashes, profiles and recordings. `kiln exec` does that for the processes under it. Without it, the layer
//! or the driver does it for its own process, if a variable asks.
//!
//! Internal to Kiln: this interface may change in any release.

mod choices;
mod profile;
mod record;
mod supervisor;
mod table;
mod unchecked;

pub use choices::{CheckChoices, Choices};
pub use kiln_jobs::terminal::note;
pub use profile::Ranking;
pub use supervisor::{NO_FAULTS, Supervisor, verdict};
