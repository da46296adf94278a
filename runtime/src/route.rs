//! The names of the ways from source to a device, and a user's choice among them.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Route {
    /// Kiln makes host code and runs it as a native kernel in the driver's queue.
    Native,
    /// Kiln makes SPIR-V, and the driver finishes it.
    Spirv,
    /// Kiln makes PTX, and NVIDIA's driver finishes it.
    Ptx,
    /// Kiln makes a code object, and ROCm loads it.
    Amdgcn,
    /// The driver's own compiler gets the source.
    Driver,
}

impl Route {
    /// Every route, best first.
    pub const ALL: [Route; 5] = [
        Route::Native,
        Route::Spirv,
        Route::Ptx,
        Route::Amdgcn,
        Route::Driver,
    ];

    /// Whether it may be taken without being named. `amdgcn` has yet to run on a card.
    pub fn is_default(self) -> bool {
        self != Route::Amdgcn
    }

    pub const fn name(self) -> &'static str {
        match self {
            Route::Native => "native",
            Route::Spirv => "spirv",
            Route::Ptx => "ptx",
            Route::Amdgcn => "amdgcn",
            Route::Driver => "driver",
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Which routes a program may take. The default is the best one that works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Routing {
    /// Take this route or fail. One that is no default may still fall back.
    pub route: Option<Route>,
    /// Never fall back to the driver's compiler.
    pub strict: bool,
}

impl Routing {
    pub const fn only(route: Route) -> Routing {
        Routing {
            route: Some(route),
            strict: true,
        }
    }
}
