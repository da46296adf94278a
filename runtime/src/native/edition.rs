//! The code for one set of launch facts, which for a huge kernel starts as a draft.
//!
//! Once a draft has run for a while, the final code is built on another thread, and later launches
//! take that. No launch waits for it, and both give the same bits.

use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use kiln_abi::host::LaunchFacts;
use kiln_compiler::{HostKernel, HostObject};

use super::variant::Variant;
use crate::{Result, lock};

/// A kernel that has run for less is likely a test, or a step that a program takes once.
const REPAYING_SECONDS: f64 = 0.1;

pub struct Edition {
    first: Arc<Variant>,
    /// How long the draft has run. `None` if no more code is to be built.
    draft_seconds: Mutex<Option<f64>>,
    successor: Arc<OnceLock<Arc<Variant>>>,
}

pub fn load(compiled: HostObject) -> Result<Arc<Variant>> {
    Variant::load(&compiled.object, compiled.layout).map(Arc::new)
}

impl Edition {
    pub fn new(host: &HostKernel, facts: &LaunchFacts) -> Result<Edition> {
        let compiled = host.compile_soon(facts)?;
        Ok(Edition {
            draft_seconds: Mutex::new(compiled.has_successor.then_some(0.0)),
            first: load(compiled)?,
            successor: Arc::default(),
        })
    }

    pub fn best(&self) -> Arc<Variant> {
        Arc::clone(self.successor.get().unwrap_or(&self.first))
    }

    /// Notes a launch that is expected to take `seconds`.
    pub fn charge(&self, seconds: f64, host: &Arc<HostKernel>, facts: &LaunchFacts) {
        let is_repaid = |spent: &mut f64| {
            *spent += seconds;
            *spent >= REPAYING_SECONDS
        };
        if lock(&self.draft_seconds).take_if(is_repaid).is_none() {
            return;
        }
        let (host, facts, successor) = (host.clone(), facts.clone(), self.successor.clone());
        // Whatever fails here, the draft goes on serving.
        let build = move || {
            let variant = load(host.compile(&facts).ok()?).ok()?;
            successor.set(variant).ok()
        };
        let _ = thread::Builder::new()
            .name("kiln-build".into())
            .spawn(build);
    }
}

#[cfg(test)]
mod tests {
    use kiln_abi::target::{AddressBits, VectorIsa};
    use kiln_compiler::{Options, Program};

    use super::*;

    #[test]
    fn a_draft_gives_way_once_it_has_run_for_long() {
        // Huge as it is written, and quick to build as nearly all of it folds away.
        let source = "#define X8(a) a a a a a a a a
            uint small(uint x) { X8(x = x * 3 + 1;) return x; }
            uint large(uint x) { X8(x = small(x);) return x; }
            kernel void k(global uint *p) { uint x = 1; X8(X8(X8(x = large(x) & 0;))) *p = x; }";
        let program = Program::compile("k.cl", source, &Options::default(), AddressBits::Bits64);
        let host = program.unwrap().host_kernel("k", VectorIsa::Sse2);
        let (host, facts) = (Arc::new(host.unwrap()), LaunchFacts::usual([1; 3]));
        let edition = Edition::new(&host, &facts).unwrap();
        let is_building = || Arc::strong_count(&edition.successor) > 1;

        edition.charge(0.6 * REPAYING_SECONDS, &host, &facts);
        assert!(!is_building() && Arc::ptr_eq(&edition.best(), &edition.first));
        edition.charge(0.6 * REPAYING_SECONDS, &host, &facts);
        while is_building() {
            thread::sleep(std::time::Duration::from_millis(10));
        }
        assert!(!Arc::ptr_eq(&edition.best(), &edition.first));
    }
}
