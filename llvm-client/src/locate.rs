//! Finds the helper program.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const PROGRAM: &str = "kiln-llvm";

/// What the environment says, which is read once.
static SEARCH: LazyLock<Search> = LazyLock::new(|| {
    if let Some(named) = env::var_os("KILN_LLVM").filter(|name| !name.is_empty()) {
        return Search::Named(named.into());
    }
    let (running, path) = (
        env::current_exe().ok(),
        env::var_os("PATH").unwrap_or_default(),
    );
    Search::Among(folders(running.as_deref().and_then(Path::parent), &path))
});

enum Search {
    Named(PathBuf),
    Among(Vec<PathBuf>),
}

pub fn find_helper() -> Option<PathBuf> {
    match &*SEARCH {
        Search::Named(program) => Some(program.clone()),
        Search::Among(folders) => (folders.iter())
            .map(|folder| folder.join(PROGRAM))
            .find(|program| program.is_file()),
    }
}

/// Where to look, in order, for a program that runs from `home`.
fn folders(home: Option<&Path>, path: &OsStr) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = home.map(PathBuf::from).into_iter().collect();
    if let Some((home, above)) = home.zip(home.and_then(Path::parent)) {
        // Cargo keeps tests, benchmarks and examples one folder below the programs.
        if home.ends_with("deps") || home.ends_with("examples") {
            folders.push(above.into());
        }
        folders.push(above.join("libexec"));
    }
    // A relative entry would run whatever lies in the working directory.
    folders.extend(env::split_paths(path).filter(|folder| folder.is_absolute()));
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_folders_come_first() {
        let from = |home: &str| folders(Some(Path::new(home)), OsStr::new("/a::.:/b"));
        assert_eq!(
            from("/opt/bin"),
            ["/opt/bin", "/opt/libexec", "/a", "/b"].map(PathBuf::from)
        );
        assert_eq!(
            from("/debug/deps"),
            ["/debug/deps", "/debug", "/debug/libexec", "/a", "/b"].map(PathBuf::from)
        );
    }
}
