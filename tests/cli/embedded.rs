//! The commands on Kiln's own device, which needs no driver and no loader.

use std::fs;

use crate::drivers;
use crate::shell::Shell;

const LAUNCH: &str = "saxpy.cl --global 4 --arg y=[1,2,3,4] --arg x=fill:4:1 --arg a=2";

fn runs_benchmarks_and_tunes(shell: &Shell) {
    let devices = shell.succeeds("devices --json").json();
    assert_eq!(devices.as_array().unwrap().len(), 1);
    assert_eq!(
        (&devices[0]["platform"], &devices[0]["default"]),
        (&"Kiln".into(), &true.into())
    );
    shell.succeeds(&format!("run {LAUNCH} --strict --out y=y.npy"));
    assert_eq!(shell.read_npy::<f32>("y.npy").1, [3.0, 4.0, 5.0, 6.0]);
    let table = shell
        .succeeds(&format!("bench {LAUNCH} --budget 0.01"))
        .stdout;
    assert!(
        table.contains("This device has no other compiler"),
        "{table}"
    );
    shell.succeeds(&format!("tune {LAUNCH} --budget 0.2 -o tuned.mlir"));
    shell.succeeds(&format!("explain {LAUNCH}"));
}

#[test]
fn a_machine_with_no_driver() {
    let mut shell = Shell::new();
    shell.write("vendors/none.txt", "");
    shell.drivers = shell.path("vendors").into();
    runs_benchmarks_and_tunes(&shell);
    shell.fails(
        &format!("run {LAUNCH} --device pocl"),
        &format!(
            "error: no device matches `pocl`; the devices are:\n  0: {} (Kiln 0.1)",
            shell.succeeds("devices --json").json()[0]["device"]
                .as_str()
                .unwrap()
        ),
    );
    let outcome = shell.kiln(&format!("run {LAUNCH} --route driver"));
    assert!(
        outcome
            .stderr
            .contains("Kiln's own device has no other compiler")
    );
}

#[test]
fn a_machine_with_no_opencl_loader() {
    let shell = Shell::new();
    shell.write("lib/libOpenCL.so.1", "");
    runs_benchmarks_and_tunes(&shell);
    let warning = shell.succeeds("devices").stderr;
    assert!(warning.contains("the OpenCL loader (libOpenCL.so.1) is not installed"));
}

/// So stored schedules and baselines apply where they did.
#[test]
fn installing_kiln_changes_neither_the_default_nor_an_index() {
    for peer in drivers::all() {
        let mut shell = Shell::new();
        shell.drivers = peer.clone().into();
        let before = shell.succeeds("devices --json").json();
        assert_eq!(
            (&before[0]["default"], &before[1]["platform"]),
            (&true.into(), &"Kiln".into())
        );

        let files = peer
            .read_dir()
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path());
        let mut files = files.chain([peer.clone()]);
        let file = files
            .find(|file| file.extension() == Some("icd".as_ref()))
            .unwrap();
        // The loader may read the files in any order.
        shell.write("vendors/a.icd", drivers::kiln().to_str().unwrap());
        shell.write("vendors/z.icd", drivers::kiln().to_str().unwrap());
        fs::copy(file, shell.path("vendors/m.icd")).unwrap();
        shell.drivers = shell.path("vendors").into();
        let after = shell.succeeds("devices --json").json();
        assert_eq!(
            (&after[0], &after[1]["platform"]),
            (&before[0], &"Kiln".into())
        );
    }
}

#[test]
fn it_can_be_compared_with_a_peer() {
    let results = Shell::new().succeeds(&format!(
        "bench {LAUNCH} --device kiln --against pocl --budget 0.01 --json"
    ));
    let launch = &results.json()["launches"][0];
    assert_eq!(launch["kiln"]["driver"], "Kiln 0.1");
    assert_eq!(launch["peers"].as_array().unwrap().len(), 1);
}
