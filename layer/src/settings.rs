//! What the process was started with. The layer reads its environment only here.

use std::sync::LazyLock;

use kiln_exec_state::Settings;
use kiln_runtime::{Checks, Route};

/// What `kiln exec` was told.
pub static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::from_environment);

pub static CHECKS: LazyLock<Checks> = LazyLock::new(Checks::from_environment);

pub fn allows_foreign_programs() -> bool {
    !SETTINGS.routing.strict || SETTINGS.routing.route == Some(Route::Driver)
}
