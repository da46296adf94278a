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
    let library = kiln_os::own_file().filter(|own| Some(own) != running.as_ref());
    let mut all = library.as_deref().map_or(Vec::new(), near_library);
    all.extend(folders(running.as_deref().and_then(Path::parent), &path));
    Search::Among(all)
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

/// A library lies in `lib/kiln`, or in a package of Python's. Either is below the prefix.
fn near_library(library: &Path) -> Vec<PathBuf> {
    let mut above = library.ancestors().skip(1);
    let beside = above.next().map(PathBuf::from).into_iter();
    // Beyond the prefix may be a folder that anybody can write to, such as /tmp.
    let mut is_inside = false;
    let prefix = above.find(|folder| {
        let is_lib = ["lib", "lib64"].iter().any(|name| folder.ends_with(name));
        std::mem::replace(&mut is_inside, is_lib)
    });
    beside
        .chain(prefix.map(|prefix| prefix.join("bin")))
        .collect()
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
    fn a_library_looks_beside_itself_and_in_its_prefix() {
        let near = |library: &str| near_library(Path::new(library));
        assert_eq!(
            near("/usr/lib/kiln/a.so"),
            ["/usr/lib/kiln", "/usr/bin"].map(PathBuf::from)
        );
        assert_eq!(
            near("/v/lib/python3/site-packages/p/a.so")[1],
            Path::new("/v/bin")
        );
        assert_eq!(
            near("/tmp/target/debug/a.so"),
            [Path::new("/tmp/target/debug")]
        );
    }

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
