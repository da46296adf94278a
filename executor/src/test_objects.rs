//! Objects made by clang, so that the loader and the pool are tested without Kiln's compiler.

use std::process::Command;

pub fn compile_c(source: &str, flags: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("test.c"), source).unwrap();
    let status = Command::new("clang-22")
        .current_dir(&folder)
        .args(["-c", "-fPIC", "-fno-builtin", "test.c"])
        .args(flags)
        .status()
        .expect("the tests need clang-22");
    assert!(status.success());
    std::fs::read(folder.path().join("test.o")).unwrap()
}
