//! What Kiln asks of Linux beyond `std` and POSIX: pages, CPUs, libraries, the lifetime of a
//! process, and what `/proc` and `/sys` tell. A port to another system starts here.
//!
//! Internal to Kiln: this interface may change in any release.

#[cfg(not(target_os = "linux"))]
compile_error!("Kiln runs only on Linux");

mod hardware;
mod host_memory;
mod libraries;
mod mapping;
mod memory_limit;
mod placement;
mod prefault;
mod process;
mod signals;

pub use hardware::{
    cache_bytes, cpu_count, gpu_vendors, processor_megahertz, processor_model, processor_name,
};
pub use host_memory::HostMemory;
pub use libraries::{is_loaded, library_function};
pub use mapping::{Mapping, Protection, Sealed, map_shared, page_size};
pub use memory_limit::memory_limit;
pub use placement::{Affinity, Placement, give_way};
pub use process::{
    close_inherited_files, die_with_parent, ignored_signals, leave_parent, own_file, watch_parent,
};
pub use signals::{ThreadTimer, in_scratch_process, interrupted_at, is_traced, thread_id};
