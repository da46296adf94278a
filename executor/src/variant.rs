//! A kernel's code under one set of launch facts, and the bounded table of those.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use kiln_abi::host::{EntryLayout, Grid, GroupFunction, LaunchFacts, Tier};
use kiln_compiler::{Draft, Fingerprint, HostKernel, HostObject};
use kiln_monitor::{CodeMap, Geometry, Registration, Run};

use crate::block::Block;
use crate::loader::LoadedObject;
use crate::{Error, Result};

/// The variants that one kernel keeps.
const CAPACITY: usize = 24;

pub struct Variant {
    pub layout: EntryLayout,
    entry: GroupFunction,
    pub tier: Tier,
    /// It is scalar baseline code, and so many times slower than any other.
    pub is_crude: bool,
    pub fingerprint: Fingerprint,
    /// The seconds that one group took in the last launch, as the bits of an `f64`.
    group_seconds: AtomicU64,
    pub map: Option<CodeMap>,
    /// It ends before the code does.
    _debugged: Option<Registration>,
    code: Option<LoadedObject>,
}

impl Drop for Variant {
    fn drop(&mut self) {
        if self.map.as_ref().is_some_and(CodeMap::must_stay) {
            std::mem::forget(self.code.take());
        }
    }
}

impl Variant {
    pub fn load(object: &[u8], layout: EntryLayout) -> Result<Variant> {
        let (code, address) = LoadedObject::load(object, &layout.symbol).map_err(Error::Load)?;
        // SAFETY: the layout names a function of this type, and the variant keeps it mapped.
        let entry = unsafe { std::mem::transmute::<*const u8, GroupFunction>(address) };
        Ok(Variant::new(entry, layout, Some(code)))
    }

    /// `code` holds `entry`, unless that is one of Kiln's own functions.
    pub fn new(entry: GroupFunction, layout: EntryLayout, code: Option<LoadedObject>) -> Variant {
        Variant {
            layout,
            entry,
            tier: Tier::Optimised,
            is_crude: false,
            fingerprint: Fingerprint::default(),
            group_seconds: AtomicU64::new(f64::INFINITY.to_bits()),
            map: None,
            _debugged: None,
            code,
        }
    }

    pub fn scalar_baseline(host: &HostKernel, facts: &LaunchFacts) -> Result<Arc<Variant>> {
        let mut variant = Variant::shown(host, host.compile_baseline(facts)?, Tier::Baseline)?;
        variant.is_crude = true;
        Ok(Arc::new(variant))
    }

    pub fn vector_baseline(
        host: &HostKernel,
        facts: &LaunchFacts,
        draft: Draft,
    ) -> Result<Arc<Variant>> {
        let compiled = host.compile_vector_baseline(facts, draft)?;
        Variant::shown(host, compiled, Tier::Baseline).map(Arc::new)
    }

    pub fn optimised(host: &HostKernel, compiled: HostObject) -> Result<Arc<Variant>> {
        Variant::shown(host, compiled, Tier::Optimised).map(Arc::new)
    }

    /// Loads it, and shows it to a profiler or a debugger.
    fn shown(host: &HostKernel, compiled: HostObject, tier: Tier) -> Result<Variant> {
        let mut variant = Variant::load(&compiled.object, compiled.layout.clone())?;
        (variant.tier, variant.fingerprint) = (tier, compiled.fingerprint);
        let loaded = variant.code.as_ref().expect("it was just loaded");
        if host.has_lines() {
            variant.map =
                CodeMap::new(host.name(), loaded.code.clone(), host.lines(&compiled)).ok();
        }
        if host.has_debug_info() || kiln_monitor::is_debugged() {
            let object = loaded.for_debugger(&compiled.object, host.has_debug_info());
            variant._debugged = object.map(Registration::new);
        }
        Ok(variant)
    }

    /// Runs the groups `(x, y, z)`.
    ///
    /// # Safety
    /// As for a [`GroupFunction`].
    #[inline]
    pub unsafe fn run(
        &self,
        args: &Block,
        (grid, geometry): (&Grid, &Geometry),
        arena: *mut u8,
        (x, y, z): (Range<u64>, u64, u64),
    ) {
        let (entry, args) = (self.entry, args.start());
        // SAFETY: the caller says so.
        let groups = |x: Range<u64>| unsafe { entry(args, grid, arena, x.start, x.end, y, z) };
        let Some(map) = &self.map else {
            return groups(x);
        };
        let again = |x| groups(x..x + 1);
        kiln_monitor::watch(&Run::new(map, *geometry, (x.clone(), y, z), &again), || {
            groups(x)
        });
    }

    pub fn record_speed(&self, groups: u64, time: Duration) {
        let (seconds, known) = (time.as_secs_f64() / groups as f64, self.likely_seconds(1));
        // Each store costs the next launch a miss, as another thread makes that.
        if groups > 0 && known.is_none_or(|known| !(0.7..1.4).contains(&(seconds / known))) {
            (self.group_seconds).store(seconds.to_bits(), Ordering::Relaxed);
        }
    }

    /// The seconds that one thread would take for this many groups, going by the last launch.
    pub fn likely_seconds(&self, groups: u64) -> Option<f64> {
        let seconds = f64::from_bits(self.group_seconds.load(Ordering::Relaxed));
        seconds.is_finite().then_some(seconds * groups as f64)
    }

    /// How many groups one thread would run in `time`: at least one.
    pub fn groups_within(&self, time: Duration) -> u64 {
        let groups = self.likely_seconds(1).map(|each| time.as_secs_f64() / each);
        (groups.unwrap_or(0.0) as u64).clamp(1, u32::MAX.into())
    }

    /// Whether one thread would run this many groups within `time`, going by the last launch.
    pub fn likely_runs_within(&self, groups: u64, time: Duration) -> bool {
        (self.likely_seconds(groups)).is_some_and(|seconds| seconds <= time.as_secs_f64())
    }
}

/// The most recently used comes first, and the least is dropped. A launch in flight holds its own
/// reference.
pub struct Variants<T>(Vec<(LaunchFacts, Arc<T>)>);

impl<T> Default for Variants<T> {
    fn default() -> Self {
        Variants(Vec::new())
    }
}

impl<T> Variants<T> {
    pub fn get_or_make(
        &mut self,
        facts: &LaunchFacts,
        make: impl FnOnce(&Self) -> Result<Arc<T>>,
    ) -> Result<Arc<T>> {
        match self.0.iter().position(|(known, _)| known == facts) {
            Some(position) => self.0[..=position].rotate_right(1),
            None => {
                let made = make(self)?;
                self.0.insert(0, (facts.clone(), made));
                self.0.truncate(CAPACITY);
            }
        }
        Ok(Arc::clone(&self.0[0].1))
    }

    pub fn iter(&self) -> impl Iterator<Item = &(LaunchFacts, Arc<T>)> {
        self.0.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_variant_makes_room() {
        let mut variants = Variants::default();
        let mut made = Vec::new();
        let full = CAPACITY as u32;
        for width in (1..=full).chain([1, full + 1, 1, 3, 2]) {
            let facts = LaunchFacts::usual([width, 1, 1]);
            let variant = variants.get_or_make(&facts, |_| {
                made.push(width);
                Ok(Arc::new(width))
            });
            assert_eq!(*variant.unwrap(), width);
        }
        assert_eq!(made[CAPACITY..], [full + 1, 2]);
        assert_eq!(variants.0.len(), CAPACITY);
    }
}
