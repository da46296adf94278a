//! The report, in Chromium.

use super::Tuner;
use crate::shell::Shell;

/// If the page took this for markup, its script would throw.
const AWKWARD: &str = "<img src=x onerror=fail()>.cl";

/// Says what the browser made of each plot: its class, whether it has a size, and its dots.
const PROBE: &str = "<script>
onload = () => document.querySelectorAll('svg').forEach(plot => {
  const { width, height } = plot.getBBox();
  console.log(`plot ${plot.classList} ${width > 100 && height > 100} ${plot.querySelectorAll('circle').length};`);
});
</script>";

#[test]
fn a_browser_finds_the_plots_and_no_script_error() {
    let shell = Shell::new();
    let kernel = "kernel void k(global float *x, int n) {
        for (int i = 0; i < n; i++) x[get_global_id(0)] = x[get_global_id(0)] * 0.5f + 1;
    }";
    shell.write(AWKWARD, kernel);
    let launch = format!("source = '{AWKWARD}'\nglobal = [1000]\n[args]\nx = 'zeros:1000'\nn = 7");
    shell.write("k.toml", &launch);
    let mut tuner = Tuner::start(&shell, "k.toml --strict --report report.html");
    tuner.wait_until("", |trials| trials.len() >= 4);
    let findings = tuner.interrupt().json();
    let page = shell.read("report.html");
    assert!(page.contains("1.400e4 floating-point operations"), "{page}");
    shell.write("probed.html", &(page + PROBE));

    // With no network, so the page can fetch nothing.
    let mut chromium = shell.command("unshare");
    chromium.args([
        "--map-current-user",
        "--net",
        "chromium",
        "--headless",
        "--disable-gpu",
    ]);
    chromium.args([
        "--no-first-run",
        "--disable-background-networking",
        "--user-data-dir=profile",
    ]);
    chromium.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    chromium.args(["--enable-logging=stderr", "--dump-dom"]);
    let output = chromium.arg(shell.path("probed.html")).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    let console: Vec<&str> = log
        .lines()
        .filter(|line| line.contains(":CONSOLE"))
        .collect();

    let count = |key: &str| findings[key].as_array().unwrap().len();
    let (trials, points) = (
        count("trials"),
        1 + usize::from(!findings["winner"].is_null()),
    );
    let mut plots = vec![format!("plot search true {trials};")];
    plots.extend(vec![
        format!("plot effect true {trials};");
        count("parameters")
    ]);
    plots.push(format!("plot roofline true {points};"));
    assert_eq!(console.len(), plots.len(), "{log}");
    for (line, plot) in console.iter().zip(plots) {
        assert!(line.contains(&plot), "{line} has no {plot}");
    }
    assert!(String::from_utf8_lossy(&output.stdout).contains("&lt;img src=x"));
}
