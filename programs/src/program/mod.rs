//! Programs: where each came from, and how far it is built for each of its devices.

pub mod binary;
mod build;
pub mod calls;
pub mod create;
pub mod executable;
pub mod info;
mod options;
pub mod spirv;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use kiln_executor::lock;
use kiln_icd::boundary::Status;
use kiln_icd::handle::{Handle, Kind};
use kiln_icd::sys::*;

use self::binary::{Binary, Il};
use self::executable::Executable;
use crate::contexts::ContextRecord;

pub struct Program {
    pub context: Arc<ContextRecord>,
    origin: Origin,
    slots: Vec<Slot>,
    /// How many kernels are alive. While any is, the program cannot be built again.
    kernels: AtomicUsize,
}

impl Kind for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

enum Origin {
    Source(Vec<u8>),
    Spirv(Mutex<Il>),
    Binary,
    Link,
}

/// The program on one device.
struct Slot {
    /// An index into the context's devices.
    device: usize,
    state: Mutex<State>,
}

struct State {
    status: cl_build_status,
    /// `None` if the program gave a null pointer.
    options: Option<String>,
    log: String,
    binary: Option<Arc<Binary>>,
    executable: Option<Arc<Executable>>,
}

impl Slot {
    fn new(device: usize, binary: Option<Binary>) -> Slot {
        let state = State {
            status: CL_BUILD_NONE,
            options: None,
            log: String::new(),
            binary: binary.map(Arc::new),
            executable: None,
        };
        Slot {
            device,
            state: Mutex::new(state),
        }
    }
}

impl Program {
    fn new(context: Arc<ContextRecord>, origin: Origin, slots: Vec<Slot>) -> Handle<Program> {
        Handle::new(Program {
            context,
            origin,
            slots,
            kernels: AtomicUsize::new(0),
        })
    }

    fn slot(&self, device: cl_device_id) -> Status<&Slot> {
        self.slots_of(device).next().ok_or(CL_INVALID_DEVICE)
    }

    /// A sub-device that has no build of its own has that of its parent.
    fn built_slot(&self, device: cl_device_id) -> Status<&Slot> {
        let mut slots = self.slots_of(device);
        let built = slots.find(|slot| {
            let state = lock(&slot.state);
            state.status != CL_BUILD_NONE || state.binary.is_some()
        });
        built.map_or_else(|| self.slot(device), Ok)
    }

    /// Those of the device's [`ContextRecord::lineage`].
    fn slots_of(&self, device: cl_device_id) -> impl Iterator<Item = &Slot> {
        let slot_of = |index| self.slots.iter().find(|slot| slot.device == index);
        self.context.lineage(device).filter_map(slot_of)
    }

    /// Whether kernels tell of their arguments. Libraries check arguments more strictly if they do,
    /// so this follows the drivers: pocl tells unless there are options that do not ask for it, and
    /// Intel's always does.
    pub fn describes_arguments(&self) -> bool {
        const OPTION: &str = "-cl-kernel-arg-info";
        let is_intel = self.context.devices[0]
            .device()
            .platform()
            .starts_with("Intel");
        is_intel
            || self.slots.iter().any(|slot| {
                let state = lock(&slot.state);
                let Some(binary) = &state.binary else {
                    return false;
                };
                let mut options = binary.units().iter().flat_map(|unit| &unit.options);
                matches!(**binary, Binary::Spirv { .. })
                    || state
                        .options
                        .as_ref()
                        .is_none_or(|line| line.contains(OPTION))
                    || options.any(|option| option == OPTION)
            })
    }

    /// One for each device that the program is built for: at least one.
    pub fn executables(&self) -> Status<Vec<Arc<Executable>>> {
        let slots = self.slots.iter();
        let built = slots.filter_map(|slot| lock(&slot.state).executable.clone());
        let built: Vec<_> = built.collect();
        (Some(built).filter(|built| !built.is_empty())).ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }
}

/// A kernel's hold on its program.
pub struct Attachment(pub Handle<Program>);

impl Attachment {
    pub fn new(program: &Handle<Program>) -> Attachment {
        program.kernels.fetch_add(1, Ordering::Relaxed);
        Attachment(program.clone())
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.0.kernels.fetch_sub(1, Ordering::Relaxed);
    }
}
