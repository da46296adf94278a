//! `kiln bench`: what it compares and prints. How long anything takes is not tested.

use crate::drivers;
use crate::shell::Shell;

const SAXPY_LAUNCH: &str = "source = '../saxpy.cl'\nglobal = [4096]\n\
    [args]\ny = 'random:4096'\nx = 'random:4096'\na = 2";

/// Intel's runtime cannot be loaded into a process that has Debian 12's pocl.
#[test]
fn drivers_that_cannot_share_a_process_share_a_table() {
    let shell = Shell::new();
    shell.write("set/saxpy.toml", SAXPY_LAUNCH);
    let intel = drivers::intel();
    let line = format!(
        "bench set --strict --budget 0.05 --json --against {}",
        intel.display()
    );
    let results = shell.succeeds(&line).json();
    let launch = &results["launches"][0];
    assert_eq!(launch["kiln"]["route"], "native");
    for (index, driver) in ["pocl", "Intel"].into_iter().enumerate() {
        let (peer, mean) = (&launch["peers"][index], &results["geometric_means"][index]);
        assert!(peer["driver"].as_str().unwrap().starts_with(driver));
        assert!(peer["route"] == "driver" && peer["samples"].as_u64().unwrap() >= 3);
        let number = |value: &serde_json::Value| value.as_f64().unwrap();
        let ratio = number(&peer["median_seconds"]) / number(&launch["kiln"]["median_seconds"]);
        for reported in [&peer["ratio"], &mean["ratio"]] {
            assert!((number(reported) / ratio - 1.0).abs() < 1e-9);
        }
    }
}

#[test]
fn a_folder_goes_on_past_failures_and_names_them() {
    let shell = Shell::new();
    shell.write("set/a-broken.toml", "source = 'absent.cl'\nglobal = [1]");
    shell.write("set/b-saxpy.toml", SAXPY_LAUNCH);
    shell.write(
        "set/c-differs.toml",
        "source = 'c.cl'\nglobal = [1]\nargs.p = [0]",
    );
    shell.write(
        "set/c.cl",
        "kernel void k(global int *p) {\n#ifdef POCL_DEVICE_ADDRESS_BITS\n*p = 1;\n#endif\n}",
    );
    let outcome = shell.kiln("bench set --strict --budget 0.05");
    assert_eq!(outcome.status, Some(1));
    let rows = outcome
        .stdout
        .lines()
        .filter_map(|line| line.split_once('|'));
    let rows: Vec<_> = rows.map(|(name, _)| name.trim()).collect();
    assert_eq!(
        rows,
        ["", "launch", "b-saxpy", "c-differs", "geometric mean"]
    );
    for line in [
        "error: a-broken: cannot read `set/absent.cl`",
        "error: c-differs: `p` differs from the result of the compiler of pocl",
        "  p[0] is 0, not 1\n",
        "error: these failed or gave different results: a-broken, c-differs\n",
    ] {
        assert!(outcome.stderr.contains(line), "{}", outcome.stderr);
    }
}

#[test]
fn every_launch_starts_from_the_first_inputs() {
    let shell = Shell::new();
    shell.write(
        "once.cl",
        "kernel void k(global int *seen, volatile global int *null) { if (seen[0]++) *null = 0; }",
    );
    let line = "bench once.cl --strict --global 1 --arg seen=[0] --arg null=null --budget 0.05";
    assert!(shell.succeeds(line).stdout.contains("All results agree."));
}
