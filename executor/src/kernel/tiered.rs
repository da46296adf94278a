//! The code for one set of launch facts, which for a huge kernel starts as baseline code.
//!
//! Once that has run for a while, optimised code is built on another thread, and later launches
//! take it. No launch waits for it, and both give the same bits.

use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use kiln_abi::host::LaunchFacts;
use kiln_compiler::HostKernel;

use crate::variant::Variant;
use crate::{Result, lock};

/// A kernel that has run for less is likely a test, or a step that a program takes once.
const REPAYING_SECONDS: f64 = 0.1;

pub struct TieredCode {
    first: Arc<Variant>,
    /// How long the baseline code has run. `None` if no more code is to be built.
    baseline_seconds: Mutex<Option<f64>>,
    successor: Arc<OnceLock<Arc<Variant>>>,
}

impl TieredCode {
    pub fn new(host: &HostKernel, facts: &LaunchFacts) -> Result<TieredCode> {
        let compiled = host.compile_soon(facts)?;
        Ok(TieredCode {
            baseline_seconds: Mutex::new(compiled.has_successor.then_some(0.0)),
            first: Variant::of(compiled)?,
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
        if lock(&self.baseline_seconds).take_if(is_repaid).is_none() {
            return;
        }
        let (host, facts, successor) = (host.clone(), facts.clone(), self.successor.clone());
        // Whatever fails here, the baseline code goes on serving.
        let build = move || {
            let variant = Variant::of(host.compile(&facts).ok()?).ok()?;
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
    fn baseline_code_gives_way_once_it_has_run_for_long() {
        // Huge as it is written, and quick to build as nearly all of it folds away.
        let source = "#define X8(a) a a a a a a a a
            uint small(uint x) { X8(x = x * 3 + 1;) return x; }
            uint large(uint x) { X8(x = small(x);) return x; }
            kernel void k(global uint *p) { uint x = 1; X8(X8(X8(x = large(x) & 0;))) *p = x; }";
        let program = Program::compile("k.cl", source, &Options::default(), AddressBits::Bits64);
        let host = program.unwrap().host_kernel("k", VectorIsa::Sse2);
        let (host, facts) = (Arc::new(host.unwrap()), LaunchFacts::usual([1; 3]));
        let code = TieredCode::new(&host, &facts).unwrap();
        let is_building = || Arc::strong_count(&code.successor) > 1;

        code.charge(0.6 * REPAYING_SECONDS, &host, &facts);
        assert!(!is_building() && Arc::ptr_eq(&code.best(), &code.first));
        code.charge(0.6 * REPAYING_SECONDS, &host, &facts);
        while is_building() {
            thread::sleep(std::time::Duration::from_millis(10));
        }
        assert!(!Arc::ptr_eq(&code.best(), &code.first));
    }
}
