//! What `kiln explain` says of a GPU, against what the emulator counts.

use serde_json::Value;

use crate::drivers;
use crate::shell::Shell;

/// Two groups, so that `explain` follows every warp.
const LAUNCH: &str =
    "--global 32,16 --local 32,8 --arg out=zeros:65536 --arg in=range:65536 --arg n=33";

fn shell_with(body: &str) -> Shell {
    let mut shell = Shell::new();
    shell.drivers = drivers::emulator().into();
    shell.set("COUNTS", "counts");
    let head = "kernel void k(global int *out, global int *in, int n) {
        int x = get_global_id(0), y = get_global_id(1), ly = get_local_id(1), i = 32 * y + x;";
    shell.write("k.cl", &format!("{head}\n{body}\n}}"));
    shell
}

fn remarks(shell: &Shell) -> Vec<Value> {
    let printed = shell
        .succeeds(&format!("explain k.cl --json {LAUNCH}"))
        .stdout;
    let all: Value = serde_json::from_str(&printed).unwrap();
    all["launches"][0]["remarks"].as_array().unwrap().clone()
}

fn kinds(remarks: &[Value]) -> String {
    let kinds = remarks.iter().map(|it| it["kind"].as_str().unwrap());
    Vec::from_iter(kinds.filter(|&kind| kind != "variant")).join(" ")
}

#[test]
fn sectors_and_passes_are_those_that_the_emulator_counts() {
    let transpose = |pitch| {
        format!(
            "local int tile[32][{pitch}];
            tile[ly][x] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = tile[x & 7][x / 8 + ly];"
        )
    };
    for (body, expected) in [
        (
            "out[i] = in[i + 1] + in[y];",
            "coalesced coalesced coalesced",
        ),
        ("out[x * n + y] = in[2 * i];", "uncoalesced uncoalesced"),
        ("out[i] = in[min(x, 9) * 8];", "coalesced uncoalesced"),
        ("vstore4(vload4(i, in), i, out);", "uncoalesced uncoalesced"),
        (
            "((global int4 *)out)[i] = ((global int4 *)in)[i];",
            "coalesced coalesced",
        ),
        ("if (x % 4 == 0) out[i / 4] = 1;", "divergent coalesced"),
        (
            "if (y == 3) return; for (int j = 0; j < n; j++) out[j * 512 + i] = j;",
            "coalesced",
        ),
        (&transpose(32), "conflict-free coalesced coalesced conflict"),
        (
            &transpose(36),
            "conflict-free coalesced coalesced conflict-free",
        ),
    ] {
        let shell = shell_with(body);
        let remarks = remarks(&shell);
        assert_eq!(kinds(&remarks), expected, "{body}");
        shell.succeeds(&format!("run k.cl --strict {LAUNCH}"));
        let counts = shell.read("counts");
        let counted = counts.lines().last().unwrap();
        for (kind, requests, transactions) in [
            ("coalesced", "global_requests", "sectors"),
            ("conflict", "shared_requests", "passes"),
        ] {
            let of_kind = remarks
                .iter()
                .filter(|it| it["kind"].as_str().unwrap().contains(kind));
            let sum =
                |field| -> u64 { of_kind.clone().map(|it| it[field].as_u64().unwrap()).sum() };
            let said = format!(
                " {requests}={} {transactions}={}",
                sum("requests"),
                sum("transactions")
            );
            assert!(
                format!("{counted} ").contains(&format!("{said} ")),
                "{body}\n{said}\n{counted}"
            );
        }
    }
}

#[test]
fn what_data_decides_is_said_to() {
    for (body, expected) in [
        ("out[in[i]] = 1;", "scatter coalesced"),
        ("out[in[y] + x] = 1;", "coalesced coalesced"),
        ("out[in[y] * x] = 1;", "scatter coalesced"),
        (
            "if (in[i] > 3) out[i] = 1;",
            "divergent coalesced coalesced",
        ),
        (
            "for (int j = 0; j != in[0]; j++) out[64 * x + j] = 1;",
            "coalesced uncoalesced",
        ),
        ("for (uint j = 0; ; j++) out[i + j % 2] = 1;", "coalesced"),
    ] {
        assert_eq!(kinds(&remarks(&shell_with(body))), expected, "{body}");
    }
}

#[test]
fn the_cuda_device_tells_the_occupancy() {
    let mut shell =
        shell_with("local int a[4096]; a[in[i]] = n; barrier(CLK_LOCAL_MEM_FENCE); out[i] = a[i];");
    shell.add_cuda_card();
    let printed = shell.succeeds(&format!("explain k.cl --device cuda {LAUNCH}"));
    let said = "a processor holds 768 work-items, which is 37% of its most";
    assert!(printed.stdout.contains(said), "{}", printed.stdout);
}
