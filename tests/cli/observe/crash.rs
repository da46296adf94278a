//! A kernel's crash names the kernel, the line and the work-group.

use crate::shell::Shell;

const WILD: &str = "\
kernel void k(global float *a, int n) {
    size_t i = get_global_id(0);
    a[i + (i / 16 == n ? 1L << 40 : 0)] = 1;
}";

#[track_caller]
fn assert_names_the_place(stderr: &[u8]) {
    let told = String::from_utf8_lossy(stderr);
    let parts = [
        "error: kernel `k` crashed in work-group 5: ",
        ":3\n3 | a[i + (i / 16 == n",
        "`--check`",
    ];
    assert!(parts.iter().all(|part| told.contains(part)), "{told}");
}

#[test]
fn under_run_at_both_tiers() {
    for tier in ["baseline", "optimised"] {
        let mut shell = Shell::new();
        shell.variables.push(("KILN_TIER", tier));
        shell.write("k.cl", WILD);
        let outcome = shell.kiln("run k.cl --global 256 --local 16 --arg a=zeros:256 --arg n=5");
        assert_names_the_place(outcome.stderr.as_bytes());
        assert_eq!(outcome.status, Some(1));
    }
}

#[test]
fn under_exec_the_programs_own_handler_still_runs() {
    let shell = Shell::with_client();
    shell.write("k.cl", WILD);
    for words in [
        &["kiln", "exec", "--"][..],
        &["kiln", "exec", "--own-driver", "--"],
    ] {
        let mut client = shell.client_under(words, ["k.cl", "", "5"]);
        let unhandled = client.output().unwrap();
        assert_names_the_place(&unhandled.stderr);
        assert!(!unhandled.status.success());
        let handled = client.env("HANDLER", "1").output().unwrap();
        assert_names_the_place(&handled.stderr);
        assert_eq!(handled.status.code(), Some(42));
    }
}
