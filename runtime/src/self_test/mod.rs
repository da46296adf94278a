//! The self-test of a GPU route: small kernels that show whether a driver keeps the conventions that
//! Kiln's code for it relies on. No kernel of the user's takes the route until it has passed.

mod admission;
mod arguments;
mod groups;
mod ids;
mod images;
mod math;
mod rig;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use kiln_executor::lock;

use crate::{Device, DeviceKind, Error, Result, Route, SelfTestFailure};
pub(crate) use admission::{Admission, Candidate};
use rig::{Check, Rig};

/// Each part is a program of its own, as a driver may refuse a whole module for one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SelfTest {
    /// What every kernel needs.
    Core,
    Images,
    Printf,
}

type Verdict = std::result::Result<(), SelfTestFailure>;

const PRINTF: [Check; 1] = [("`printf`", |rig| {
    let returned = rig.words("print_nothing", &[], 1)?[0] as i32;
    rig::require(returned >= 0, || format!("it returned {returned}"))
})];

impl SelfTest {
    pub const fn name(self) -> &'static str {
        match self {
            SelfTest::Core => "core",
            SelfTest::Images => "images",
            SelfTest::Printf => "printf",
        }
    }

    /// The parts that guard `route` on `device`. Each of the others relies on the first.
    pub fn parts(device: &Device, route: Route) -> &'static [SelfTest] {
        if device.kind() == DeviceKind::Cpu || matches!(route, Route::Native | Route::Driver) {
            &[]
        } else if device.language(route).contains(&"__opencl_c_images") {
            &[SelfTest::Core, SelfTest::Images, SelfTest::Printf]
        } else {
            &[SelfTest::Core, SelfTest::Printf]
        }
    }

    /// What an earlier process found with this device, driver and build of Kiln, or else what the
    /// test finds now. A process runs it at most once.
    pub fn verdict(self, device: &Device, route: Route) -> Verdict {
        type Subject = (Vec<String>, Route, SelfTest);
        static VERDICTS: LazyLock<Mutex<HashMap<Subject, Arc<OnceLock<Verdict>>>>> =
            LazyLock::new(Mutex::default);
        let subject = (device.identity(), route, self);
        let verdict = Arc::clone(lock(&VERDICTS).entry(subject.clone()).or_default());
        let find = || match self.run(device, route) {
            Ok(()) => Ok(None),
            Err(SelfTestFailure::Broken(breach)) => Ok(Some(breach)),
            Err(no_verdict) => Err(no_verdict),
        };
        let recall = || match kiln_compiler::remembered(subject, find)? {
            Some(breach) => Err(SelfTestFailure::Broken(breach)),
            None => Ok(()),
        };
        verdict.get_or_init(recall).clone()
    }

    /// Runs the test afresh, on any device and route.
    pub fn run(self, device: &Device, route: Route) -> Verdict {
        // A check may rely on those before it.
        let (module, source, checks): (&str, &[&str], &[&[Check]]) = match self {
            SelfTest::Core => (
                "building code",
                &[
                    include_str!("arguments.cl"),
                    include_str!("ids.cl"),
                    include_str!("groups.cl"),
                    include_str!("math.cl"),
                ],
                &[arguments::CHECKS, ids::CHECKS, groups::CHECKS, math::CHECKS],
            ),
            SelfTest::Images => (
                "building code with images",
                &[include_str!("images.cl")],
                &[images::CHECKS],
            ),
            SelfTest::Printf => (
                "building code with `printf`",
                &[include_str!("printf.cl")],
                &[&PRINTF],
            ),
        };
        let rig = Rig::new(device, route, &source.concat());
        let rig = rig.map_err(|problem| problem.blame(module))?;
        let mut checks = checks.iter().copied().flatten();
        checks.try_for_each(|(convention, check)| check(&rig).map_err(|p| p.blame(convention)))
    }

    /// An error unless kernels that need this part may take the route.
    pub(crate) fn require(self, device: &Device, route: Route) -> Result<()> {
        if !SelfTest::parts(device, route).contains(&self) {
            return Ok(());
        }
        (self.verdict(device, route)).map_err(|failure| Error::SelfTest { route, failure })
    }
}
