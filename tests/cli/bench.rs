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

/// The sample's times are out of any machine's reach, one each way.
#[test]
fn a_launch_that_is_slower_than_its_baseline_fails() {
    let shell = Shell::new();
    for name in ["fast", "slow", "new"] {
        shell.write(&format!("set/{name}.toml"), SAXPY_LAUNCH);
    }
    let sample = include_str!("baseline.json");
    let bench = "bench --budget 0.01 --baseline base.json";
    shell.write("base.json", sample);
    let refusal = shell.kiln(&format!("{bench} set")).stderr;
    assert!(refusal.starts_with("error: the baseline is of the device `DEVICE`, but this is"));
    shell.fails(
        &format!("{bench} set/new.toml"),
        "error: the baseline `base.json` has none of these launches",
    );

    let devices = shell.succeeds("devices --json").json();
    shell.write(
        "base.json",
        &sample.replace("DEVICE", devices[0]["device"].as_str().unwrap()),
    );
    let outcome = shell.kiln(&format!("{bench} set --json --save-baseline base.json"));
    assert_eq!(outcome.status, Some(1));
    assert_eq!(
        outcome.json()["launches"][2]["baseline"]["regressed"],
        false
    );
    for line in [
        "error: fast: takes ",
        "warning: new: the baseline has no such launch\n",
        "error: these are slower than the baseline: fast\n",
    ] {
        assert!(outcome.stderr.contains(line), "{}", outcome.stderr);
    }
    let kept = shell.read("base.json");
    assert!(kept.contains("1e-15"));

    shell.succeeds("bench set/new.toml --budget 0.01 --save-baseline base.json");
    let table = shell.succeeds(&format!("{bench} set/new.toml --max-slowdown 1e9"));
    assert!(table.stdout.contains("x the baseline"));
}

#[test]
fn names_stay_text_in_json_and_csv() {
    let shell = Shell::new();
    let name = "=1+1,\"<b>\\";
    shell.write(&format!("set/{name}.toml"), SAXPY_LAUNCH);
    let json = shell.succeeds("bench set --budget 0.01 --json").json();
    assert_eq!(json["launches"][0]["name"], name);
    let csv = shell.succeeds("bench set --budget 0.01 --csv").stdout;
    let rows: Vec<&str> = csv.lines().collect();
    assert!(rows.len() == 3 && rows[0].starts_with("name,kernel,compiler,"));
    assert!(
        rows[1].starts_with(r#""'=1+1,""<b>\","saxpy","kiln","#),
        "{csv}"
    );
}
