//! Lines by their time, in `kiln explain` and `kiln exec --profile`. No test here has a time to meet.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::shell::{Shell, output};

pub const SPIN: &str = "\
kernel void k(global float *a, int n) { // <script>
    int i = get_global_id(0);
    float x = a[i] + i;
    while (n--) x = sin(x) + 1;
    a[i] = x;
}";

#[test]
fn a_planted_slow_line_ranks_first() {
    let (shell, source) = (Shell::new(), include_str!("planted.cl"));
    shell.write("planted.cl", source);
    let kernels = source
        .lines()
        .filter_map(|line| line.strip_prefix("kernel void ")?.split('(').next());
    let planted = (1..)
        .zip(source.lines())
        .filter(|(_, line)| line.ends_with("//!"));
    let cases = Vec::from_iter(kernels.zip(planted));
    assert_eq!(cases.len(), 10);
    for (kernel, (line, _)) in cases {
        let command = format!(
            "explain planted.cl --kernel {kernel} --json --global 65536 --local 64 --arg n=200 \
             --arg y=zeros:1048832 --arg x=random:1048576 --arg at=random:1048576:0:1048575"
        );
        let lines = &shell.succeeds(&command).json()["lines"];
        assert_eq!(lines[0]["line"], line, "{lines:#}");
    }
}

#[test]
fn a_slow_line_comes_with_what_to_try() {
    let shell = Shell::new();
    shell.write("k.cl", SPIN);
    let line = "explain k.cl --global 256 --arg a=zeros:256 --arg n=1000";
    let told = shell.succeeds(&format!("{line} --budget 0.3")).stdout;
    let entry = "k.cl:4, in `k`\n      while (n--) x = sin(x) + 1;\n      = `sin` takes dozens of instructions\n        try: take `native_sin`";
    assert!(told.contains(entry), "{told}");
    assert!(
        !shell
            .succeeds(&format!("{line} --budget 0"))
            .stdout
            .contains("samples")
    );
}

#[test]
fn a_program_gets_a_page_and_a_timeline() {
    let shell = Shell::with_client();
    shell.write("k.cl", SPIN);
    let words = ["kiln", "exec", "--own-driver", "--profile=out", "--"];
    let mut client = shell.client_under(&words, ["k.cl", "", "2000000"]);
    let told = output(client.env("TMPDIR", shell.path("")));
    assert!(told.contains(":4, in `k`\n      while (n--)"), "{told}");

    let timeline: Value = serde_json::from_str(&shell.read("out/timeline.json")).unwrap();
    let events = timeline["traceEvents"].as_array().unwrap();
    assert!(
        events
            .iter()
            .all(|event| event["ph"] == "X" && event["dur"].as_f64() >= Some(0.0))
    );
    let kinds = BTreeSet::from_iter(events.iter().map(|event| event["cat"].as_str().unwrap()));
    assert_eq!(Vec::from_iter(kinds), ["compilation", "launch", "transfer"]);

    let page = shell.read("out/profile.html");
    for part in [
        "Line 4 of <code>k</code>",
        "&lt;script&gt;",
        "<b>Try:</b>",
        "<h3>Roofline</h3>",
        "<svg",
    ] {
        assert!(page.contains(part), "{part}\n{page}");
    }
}
