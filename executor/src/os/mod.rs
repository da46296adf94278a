//! All that running kernels asks of the operating system: pages, CPUs and libraries. A port to
//! another system replaces this module.

#[cfg(not(target_os = "linux"))]
compile_error!("Kiln runs kernels only on Linux");

mod libraries;
mod mapping;
mod placement;

use std::sync::LazyLock;
use std::thread;

pub(crate) use libraries::library_function;
pub use mapping::map_shared;
pub(crate) use mapping::{Mapping, Protection, Sealed, page_size};
pub(crate) use placement::Placement;

/// As many as the affinity mask and the cgroup's quota allow.
pub fn cpu_count() -> usize {
    static COUNT: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *COUNT
}
