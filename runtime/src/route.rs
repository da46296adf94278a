//! The ways from source to a device, and the order in which they are tried.

use std::fmt;

use kiln_ir::Severity;
use serde::{Deserialize, Serialize};

use crate::{Device, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Route {
    /// Kiln makes host code and runs it as a native kernel in the driver's queue.
    Native,
    /// Kiln makes SPIR-V, and the driver finishes it.
    Spirv,
    /// Kiln makes PTX, and NVIDIA's driver finishes it.
    Ptx,
    /// The driver's own compiler gets the source.
    Driver,
}

impl Route {
    /// Every route, best first.
    pub const ALL: [Route; 4] = [Route::Native, Route::Spirv, Route::Ptx, Route::Driver];

    pub const fn name(self) -> &'static str {
        match self {
            Route::Native => "native",
            Route::Spirv => "spirv",
            Route::Ptx => "ptx",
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
    /// Take this route or fail.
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

    /// The routes to try, in order: at least one. If the device itself forces a fallback, the
    /// reason comes with them.
    pub(crate) fn plan(self, device: &Device) -> Result<(Vec<Route>, Option<Error>)> {
        let mut routes = device.routes().to_vec();
        let (abilities, device) = (device.abilities(), device.name().to_owned());
        // A kernel that fell back would go unchecked.
        let checked = kiln_checker::Log::of_process().map(|_| Route::Native);
        if let Some(route) = self.route.or(checked) {
            if let Some(reason) = abilities.obstacle(route) {
                return Err(Error::NoSuchRoute {
                    device,
                    route,
                    reason,
                });
            }
            return Ok((vec![route], None));
        }
        if self.strict {
            routes.retain(|&route| route != Route::Driver);
        }
        match routes.first() {
            None => Err(Error::OnlyDriverRoute { device }),
            Some(Route::Driver) => Ok((routes, Some(Error::OnlyDriverRoute { device }))),
            Some(_) => Ok((routes, None)),
        }
    }
}

/// A kernel did not take the best route. Whoever launches it must tell the user.
#[derive(Clone, Debug)]
pub struct Fallback {
    pub route: Route,
    /// Why the best route failed.
    pub cause: Error,
}

impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fell back to the `{}` route: ", self.route)?;
        let first_error = match &self.cause {
            Error::Compile(report) => {
                let mut diagnostics = report.diagnostics.iter();
                diagnostics.find(|diagnostic| diagnostic.severity == Severity::Error)
            }
            _ => None,
        };
        match first_error {
            Some(error) => f.write_str(&error.message),
            None => self.cause.fmt(f),
        }
    }
}
