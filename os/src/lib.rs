//! What Kiln asks of Linux beyond `std` and POSIX: pages, CPUs, libraries, the lifetime of a
//! process, and what `/proc` and `/sys` tell. A port to another system starts here.
//!
//! Internal to Kiln: this interface may change in any release.

#[cfg(not(target_os = "linux"))]
compile_error!("Kiln runs only on Linux");

mod hardware;
mod libraries;
mod mapping;
mod placement;
mod process;

pub use hardware::{cpu_count, gpu_vendors, processor_model};
pub use libraries::library_function;
pub use mapping::{Mapping, Protection, Sealed, map_shared, page_size};
pub use placement::Placement;
pub use process::{die_with_parent, ignored_signals, own_file, watch_parent};
