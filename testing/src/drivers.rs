//! Where `make test` puts the drivers. Each path is a value for `OCL_ICD_VENDORS`.

use std::env;
use std::path::PathBuf;

pub fn system_pocl() -> PathBuf {
    "/etc/OpenCL/vendors/pocl.icd".into()
}

pub fn intel() -> PathBuf {
    installed("intel")
}

/// The PTX emulator, which `cargo build --workspace` leaves above the folder of the tests.
pub fn emulator() -> PathBuf {
    built("libkiln_emulator.so")
}

/// A folder for `LD_LIBRARY_PATH`, in which the emulator is `libcuda`. It has no OpenCL driver.
pub fn cuda() -> PathBuf {
    let folder = built("mock-cuda");
    std::fs::create_dir_all(&folder).unwrap();
    for name in ["libcuda.so", "libcuda.so.1"] {
        // Another test may have made it.
        let _ = std::os::unix::fs::symlink(emulator(), folder.join(name));
    }
    folder
}

/// Kiln's own driver: the one beside `KILN_TEST_BINARY`, or else beside the emulator.
pub fn kiln() -> PathBuf {
    const FILE: &str = "libkiln_opencl.so";
    let named = env::var_os("KILN_TEST_BINARY").map(PathBuf::from);
    named.map_or_else(|| built(FILE), |kiln| kiln.with_file_name(FILE))
}

fn built(file: &str) -> PathBuf {
    let test = env::current_exe().unwrap();
    test.parent().unwrap().with_file_name(file)
}

/// All the peers.
pub fn all() -> Vec<PathBuf> {
    let mut drivers = vec![system_pocl(), intel()];
    // `make test` sets this, and says so, where it has no way to install pocl 7.1.
    if env::var_os("KILN_TEST_WITHOUT_POCL_7").is_none() {
        drivers.push(installed("pocl-7.1"));
    }
    drivers
}

fn installed(name: &str) -> PathBuf {
    installed_tool(&format!("{name}/etc/OpenCL/vendors"))
}

pub fn installed_tool(path: &str) -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty());
    let cache = cache.map_or_else(|| env::home_dir().unwrap().join(".cache"), PathBuf::from);
    let path = cache.join("kiln-test").join(path);
    assert!(
        path.exists(),
        "{path:?} is missing: `make test` installs it"
    );
    path
}
