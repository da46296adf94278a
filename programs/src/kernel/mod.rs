//! Kernels: a program's code for one name, and the arguments that have been set.

pub mod args;
pub mod info;
pub mod launch;
mod replay;
pub mod sizes;

use std::sync::{Arc, Mutex};

use kiln_abi::signature::KernelSignature;
use kiln_executor::lock;
use kiln_icd::boundary::{Status, require};
use kiln_icd::handle::{Handle, Kind};
use kiln_icd::sys::*;

use self::args::Setting;
use self::replay::Latest;
use crate::contexts::ContextRecord;
use crate::program::executable::{Code, Executable};
use crate::program::{Attachment, Program};

pub struct Kernel {
    /// One for each device that the program was built for: at least one.
    codes: Vec<Arc<Code>>,
    state: Mutex<State>,
    attachment: Attachment,
}

struct State {
    settings: Vec<Option<Setting>>,
    latest: Option<Latest>,
}

impl State {
    fn new(settings: Vec<Option<Setting>>) -> Mutex<State> {
        let latest = None;
        Mutex::new(State { settings, latest })
    }
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    pub fn named(program: &Handle<Program>, name: Option<&[u8]>) -> Status<Handle<Kernel>> {
        let executables = program.executables()?;
        Kernel::new(program, &executables, name.ok_or(CL_INVALID_VALUE)?)
    }

    /// Every kernel that is the same on all devices.
    pub fn all(program: &Handle<Program>) -> Status<Vec<Handle<Kernel>>> {
        let executables = program.executables()?;
        let names = executables[0].kernels.iter();
        let names = names.map(|code| code.signature.name.as_bytes());
        let kernels = names.filter_map(|name| Kernel::new(program, &executables, name).ok());
        Ok(kernels.collect())
    }

    fn new(
        program: &Handle<Program>,
        executables: &[Arc<Executable>],
        name: &[u8],
    ) -> Status<Handle<Kernel>> {
        let codes = executables.iter();
        let codes: Vec<_> = codes
            .filter_map(|built| built.find(name).cloned())
            .collect();
        let args = &codes.first().ok_or(CL_INVALID_KERNEL_NAME)?.signature.args;
        let is_same = codes.iter().all(|code| code.signature.args == *args);
        let is_everywhere = codes.len() == executables.len();
        require(is_same && is_everywhere, CL_INVALID_KERNEL_DEFINITION)?;
        codes.iter().for_each(|code| code.anticipate());
        Ok(Handle::new(Kernel {
            state: State::new(vec![None; args.len()]),
            codes,
            attachment: Attachment::new(program),
        }))
    }

    pub fn duplicate(&self) -> Handle<Kernel> {
        Handle::new(Kernel {
            codes: self.codes.clone(),
            state: State::new(lock(&self.state).settings.clone()),
            attachment: Attachment::new(self.program()),
        })
    }

    pub fn context(&self) -> &ContextRecord {
        &self.program().context
    }

    fn program(&self) -> &Handle<Program> {
        &self.attachment.0
    }

    fn signature(&self) -> &KernelSignature {
        &self.codes[0].signature
    }

    /// The code for the first of `devices` that has any. They are indices into the context's.
    fn code(&self, devices: impl IntoIterator<Item = usize>) -> Option<&Code> {
        let for_device = |device| self.codes.iter().find(|code| code.device == device);
        devices.into_iter().find_map(for_device).map(Arc::as_ref)
    }
}
