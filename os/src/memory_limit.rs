//! How much memory this process may use.
#![allow(unsafe_code)]

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use crate::page_size;

/// The machine's bytes, or fewer if a cgroup says so.
pub fn memory_limit() -> u64 {
    static LIMIT: LazyLock<u64> = LazyLock::new(|| {
        // SAFETY: the call only reads a constant of the machine.
        let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as u64;
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let limits = cgroup_limits(Path::new("/sys/fs/cgroup"), &groups);
        limits.fold(pages.saturating_mul(page_size() as u64), u64::min)
    });
    *LIMIT
}

/// Those of the process's cgroups and of all above them. In a container only the topmost may be
/// there to read.
fn cgroup_limits(root: &Path, groups: &str) -> impl Iterator<Item = u64> {
    let places =
        groups
            .lines()
            .filter_map(|line| match line.split_once(':')?.1.split_once(":/")? {
                ("", group) => Some(("", group, "memory.max")),
                ("memory", group) => Some(("memory", group, "memory.limit_in_bytes")),
                _ => None,
            });
    places.flat_map(move |(controller, group, file)| {
        Path::new(group).ancestors().filter_map(move |group| {
            let text = fs::read_to_string(root.join(controller).join(group).join(file));
            text.ok()?.trim().parse().ok()
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cgroup_above_the_process_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("a/b/memory.max", "max\n"),
            ("a/memory.max", "2000\n"),
            ("other/memory.max", "1\n"),
            ("memory/memory.limit_in_bytes", "3000\n"),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let limits = cgroup_limits(root.path(), "4:memory:/docker/c\n1:cpu:/other\n0::/a/b\n");
        assert_eq!(Vec::from_iter(limits), [3000, 2000]);
    }
}
