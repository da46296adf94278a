//! The client against shell scripts that stand in for a helper, good and bad.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use kiln_ir::{Module, Verified};
use kiln_llvm_client::protocol::{GREETING, Request, Translation};
use kiln_llvm_client::{Client, Output};
use kiln_process::message;
use tempfile::TempDir;

/// A stand-in that runs `script`, which may call the functions of `stand-in.sh`.
fn stand_in(script: &str) -> (Client, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("helper");
    // A link, because a file that was just written cannot be run while another thread forks.
    symlink(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/stand-in.sh"),
        &program,
    )
    .unwrap();
    let mut request = Vec::new();
    let text = Module::default().to_string();
    message::send(
        &mut request,
        &Request::Translate(Translation::new(&text, Output::Text)),
    )
    .unwrap();
    let settings = format!("greeting='{GREETING}'\nrequest_bytes={}\n", request.len());
    fs::write(folder.path().join("script"), settings + script).unwrap();
    (Client::with_program(program), folder)
}

fn ask(client: &Client) -> Result<Vec<u8>, String> {
    client
        .translate(&Verified::new(Module::default()).unwrap(), Output::Text)
        .map_err(|report| report.to_string())
}

fn starts(folder: &TempDir) -> Vec<String> {
    fs::read_to_string(folder.path().join("starts"))
        .unwrap()
        .lines()
        .map(String::from)
        .collect()
}

#[test]
fn one_helper_serves_request_after_request_even_if_it_refuses_one() {
    let (client, folder) = stand_in("greet; take; refuse; serve");
    client.prestart();
    client.prestart();
    assert_eq!(ask(&client).unwrap_err(), "error: no");
    assert_eq!(ask(&client).unwrap(), b"ok");
    assert_eq!(starts(&folder).len(), 1);
}

#[test]
fn a_crash_is_an_error_and_the_next_request_starts_afresh() {
    let (client, folder) = stand_in(
        "greet; if is_first; then take; echo 'LLVM ERROR: boom' >&2; kill -TERM $$; fi; serve",
    );
    let message = ask(&client).unwrap_err();
    assert!(
        message.contains("SIGTERM") && message.contains("LLVM ERROR: boom"),
        "{message}"
    );
    assert_eq!(ask(&client).unwrap(), b"ok");
    assert_eq!(starts(&folder).len(), 2);
}

#[test]
fn another_helper_takes_over_from_one_that_is_killed() {
    for death in ["kill -KILL $$", "greet; take; kill -TERM $$"] {
        let (client, folder) = stand_in(&format!("if is_first; then {death}; fi; greet; serve"));
        assert_eq!(ask(&client).unwrap(), b"ok");
        assert_eq!(starts(&folder).len(), 2);
    }
}

#[test]
fn a_request_that_kills_every_helper_fails() {
    let (client, folder) = stand_in("greet; take; kill -KILL $$");
    assert!(ask(&client).unwrap_err().contains("SIGKILL"));
    assert_eq!(starts(&folder).len(), 4);
}

#[test]
fn a_helper_is_outside_the_process_group_that_gets_ctrl_c() {
    let (client, folder) = stand_in("greet; serve");
    ask(&client).unwrap();
    let helper = &starts(&folder)[0];
    let status = fs::read_to_string(format!("/proc/{helper}/stat")).unwrap();
    let group = status.rsplit_once(") ").unwrap().1.split(' ').nth(2);
    assert_eq!(group, Some(helper.as_str()));
}

#[test]
fn a_helper_that_ended_while_idle_is_replaced_quietly() {
    let (client, folder) = stand_in("greet; take; answer");
    assert_eq!(ask(&client).unwrap(), b"ok");
    let status = format!("/proc/{}/stat", starts(&folder)[0]);
    while !fs::read_to_string(&status).unwrap().contains(") Z ") {
        std::thread::yield_now();
    }
    assert_eq!(ask(&client).unwrap(), b"ok");
}

#[test]
fn a_noisy_helper_does_not_block() {
    let (client, _folder) = stand_in("greet; head -c 1000000 /dev/zero >&2; serve");
    assert_eq!(ask(&client).unwrap(), b"ok");
}

#[test]
fn broken_helpers_are_named_with_the_cause() {
    let cases = [
        (
            "echo 'kiln-llvm 0.0.0 protocol 0'; serve",
            "it says \"kiln-llvm 0.0.0 protocol 0\"",
        ),
        (
            "echo 'libz.so is missing' >&2; exit 127",
            "libz.so is missing",
        ),
        (
            "greet; take; printf '\\377\\377\\377\\377\\377\\377\\377\\377'; exit 3",
            "exit status: 3",
        ),
    ];
    for (script, cause) in cases {
        let (client, _folder) = stand_in(script);
        let message = ask(&client).unwrap_err();
        assert!(
            message.contains("/helper ") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_missing_helper_is_a_clear_error() {
    let folder = tempfile::tempdir().unwrap();
    let client = Client::with_program(folder.path().join("absent"));
    client.prestart();
    let message = ask(&client).unwrap_err();
    assert!(
        message.contains("cannot start the LLVM helper") && message.contains("KILN_LLVM"),
        "{message}"
    );
}

#[test]
fn threads_share_a_bounded_pool() {
    let (client, folder) = stand_in("greet; serve");
    let processors = std::thread::available_parallelism().unwrap().get();
    std::thread::scope(|scope| {
        for _ in 0..2 * processors + 6 {
            scope.spawn(|| assert_eq!([ask(&client).unwrap(), ask(&client).unwrap()], [b"ok"; 2]));
        }
    });
    assert!(starts(&folder).len() <= 2 * processors);
}
