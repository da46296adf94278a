//! What tells this compiler, on this processor, from any other.
//!
//! The version is not enough, as two builds of one version may differ. Hashing the programs would
//! take longer than most compilations, so each is known by its path, size and time of change.

use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Hash)]
struct FileIdentity(PathBuf, u64, SystemTime);

impl FileIdentity {
    fn of(path: &Path) -> Option<FileIdentity> {
        let metadata = path.metadata().ok()?;
        let changed = metadata.modified().ok()?;
        Some(FileIdentity(path.into(), metadata.len(), changed))
    }
}

/// `None` if Kiln's own file is not to be found, as when it was replaced while it ran.
pub fn of_compiler() -> Option<impl Hash> {
    let own = FileIdentity::of(&own_file()?)?;
    let helper = kiln_llvm_client::find_helper().and_then(|path| FileIdentity::of(&path));
    Some((env!("CARGO_PKG_VERSION"), own, helper, processor()))
}

/// The file that this code was loaded from. In the loader layer that is not the running program.
fn own_file() -> Option<PathBuf> {
    let own = (own_file as *const ()).addr();
    let maps = fs::read("/proc/self/maps").ok()?;
    String::from_utf8_lossy(&maps).lines().find_map(|line| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        let address = |digits| usize::from_str_radix(digits, 16).ok();
        let is_own = (address(start)?..address(end)?).contains(&own);
        is_own.then(|| Some(line[line.find('/')?..].into()))?
    })
}

/// The maker and the model, which LLVM tunes host code for.
#[cfg(target_arch = "x86_64")]
fn processor() -> [u32; 2] {
    use std::arch::x86_64::__cpuid;
    [__cpuid(0).ebx, __cpuid(1).eax]
}

/// There is no host code for any other.
#[cfg(not(target_arch = "x86_64"))]
fn processor() -> [u32; 2] {
    [0; 2]
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_test_is_its_own_file() {
        assert_eq!(super::own_file(), std::env::current_exe().ok());
    }
}
