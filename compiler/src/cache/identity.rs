//! What tells this compiler, on this processor, from any other.
//!
//! The version is not enough, as two builds of one version may differ. Hashing the programs would
//! take longer than most compilations, so each is known by its path, size and time of change.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use kiln_abi::target::VectorIsa;

#[derive(Hash)]
struct FileIdentity(PathBuf, u64, SystemTime);

impl FileIdentity {
    fn of(path: &Path) -> Option<FileIdentity> {
        let metadata = path.metadata().ok()?;
        let changed = metadata.modified().ok()?;
        Some(FileIdentity(path.into(), metadata.len(), changed))
    }
}

/// `None` if the processor is unknown, or Kiln's own file is not to be found, as when it was
/// replaced while it ran.
pub fn of_compiler() -> Option<impl Hash> {
    let own = FileIdentity::of(&kiln_os::own_file()?)?;
    let helper = kiln_llvm_client::find_helper().and_then(|path| FileIdentity::of(&path));
    // LLVM tunes host code for the model.
    let processor = kiln_os::processor_model()?;
    // A virtual machine may hide some of a model's.
    let features = VectorIsa::detect().map(|isa| isa.cpu().llvm_features);
    Some((env!("CARGO_PKG_VERSION"), own, helper, processor, features))
}
