//! The on-disk cache. `kiln-llvm` is wrapped in a script that notes each start.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::thread;

use crate::drivers;
use crate::shell::Shell;

const SOURCE: &str = "\
#include <step.h>
kernel void k(global int *out) { out[get_global_id(0)] = BASE + STEP * get_local_id(0); }
";

const RUN: &str = "run k.cl --strict -Ifirst -Isecond --global 4 --arg out=zeros:4";

fn caching_shell() -> Shell {
    let mut shell = Shell::new();
    shell.write("k.cl", SOURCE);
    shell.write("second/step.h", "#define STEP 1");
    wrap_helper(&shell, "");
    shell.variables = vec![
        ("KILN_CACHE", ""),
        ("KILN_CACHE_DIR", "cache"),
        ("KILN_LLVM", "./helper"),
    ];
    shell
}

fn wrap_helper(shell: &Shell, remark: &str) {
    let helper = PathBuf::from(env!("CARGO_BIN_EXE_kiln")).with_file_name("kiln-llvm");
    let script = format!(
        "#!/bin/sh\n#{remark}\n: >started\nexec '{}'\n",
        helper.display()
    );
    shell.write("helper", &script);
    fs::set_permissions(shell.path("helper"), fs::Permissions::from_mode(0o755)).unwrap();
}

/// What the kernel wrote, and whether the helper was started for that.
#[track_caller]
fn run(shell: &Shell, flags: &str) -> (Vec<i32>, bool) {
    shell.succeeds(&format!("{RUN} --out out=out.npy {flags}"));
    let has_started = fs::remove_file(shell.path("started")).is_ok();
    (shell.read_npy("out.npy").1, has_started)
}

fn entries(shell: &Shell) -> Vec<PathBuf> {
    let list = |folder: PathBuf| {
        folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    list(shell.path("cache/code")).flat_map(list).collect()
}

#[test]
fn code_is_made_again_only_when_it_could_differ() {
    let shell = caching_shell();
    let (plain, hit, miss) = ("-DBASE=0 --local 4", false, true);
    assert_eq!(run(&shell, plain), (vec![0, 1, 2, 3], miss));
    assert_eq!(run(&shell, plain), (vec![0, 1, 2, 3], hit));
    shell.write(
        "k.cl",
        &format!("// moved\nkernel void other() {{}}\n{SOURCE}"),
    );
    let plain = &format!("{plain} --kernel k");
    assert_eq!(run(&shell, plain), (vec![0, 1, 2, 3], hit));

    assert_eq!(
        run(&shell, "--kernel k -DBASE=5 --local 4"),
        (vec![5, 6, 7, 8], miss)
    );
    assert_eq!(
        run(&shell, "--kernel k -DBASE=0 --local 2"),
        (vec![0, 1, 0, 1], miss)
    );
    assert_eq!(run(&shell, &format!("{plain} -cl-opt-disable")).1, miss);
    shell.write(
        "s.mlir",
        include_str!("../../compiler/src/default-schedule.mlir"),
    );
    assert_eq!(run(&shell, &format!("{plain} --schedule s.mlir")).1, miss);
    shell.write("first/step.h", "#define STEP 2");
    assert_eq!(run(&shell, plain), (vec![0, 2, 4, 6], miss));
    wrap_helper(&shell, "another build");
    assert_eq!(run(&shell, plain), (vec![0, 2, 4, 6], miss));
}

#[test]
fn racing_writers_and_damaged_entries_do_no_harm() {
    let shell = caching_shell();
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| shell.succeeds(&format!("{RUN} -DBASE=1 --local 4")));
        }
    });
    fs::remove_file(shell.path("started")).unwrap();
    let run = || run(&shell, "-DBASE=1 --local 4");
    assert_eq!(run(), (vec![1, 2, 3, 4], false));
    for entry in entries(&shell) {
        let bytes = fs::read(&entry).unwrap();
        fs::write(entry, &bytes[..bytes.len() - 1]).unwrap();
    }
    assert_eq!(run(), (vec![1, 2, 3, 4], true));
    assert_eq!(run(), (vec![1, 2, 3, 4], false));
}

#[test]
fn a_cache_that_is_off_or_unusable_is_done_without() {
    for variable in [("KILN_CACHE", "0"), ("KILN_CACHE_DIR", "k.cl/cache")] {
        let mut shell = caching_shell();
        shell.variables.push(variable);
        assert_eq!(run(&shell, "-DBASE=1 --local 4"), (vec![1, 2, 3, 4], true));
        assert!(!shell.path("cache").exists());
    }
}

#[test]
fn ptx_is_kept_for_each_architecture() {
    let shell = caching_shell();
    let compile = |arch| {
        let ptx = shell
            .succeeds(&format!("compile saxpy.cl --emit ptx --arch {arch}"))
            .stdout;
        assert!(ptx.contains(&format!(".target {arch}")), "{ptx}");
        fs::remove_file(shell.path("started")).is_ok()
    };
    assert_eq!(
        ["sm_70", "sm_90", "sm_70"].map(compile),
        [true, true, false]
    );
}

#[test]
fn spirv_for_a_driver_is_kept() {
    let mut shell = caching_shell();
    shell.drivers = drivers::intel().into();
    for _ in 0..2 {
        assert_eq!(
            run(&shell, "-DBASE=1 --local 4 --route spirv").0,
            [1, 2, 3, 4]
        );
        // The other entry says that the command line has run.
        assert_eq!(entries(&shell).len(), 2);
    }
}
