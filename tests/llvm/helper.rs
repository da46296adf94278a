//! The life of the helper process.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::Duration;

use kiln_abi::target::VectorIsa;
use kiln_llvm_client::protocol::{GREETING, Request, Translation};
use kiln_llvm_client::{Client, Output};
use kiln_process::message;

use crate::objects::SAMPLE;
use crate::{HELPER, parse, pipe};

#[test]
fn the_helper_ends_when_its_input_closes() {
    assert_eq!(pipe(&mut Command::new(HELPER), ""), GREETING);
}

#[test]
fn the_helper_ends_with_its_parent_though_its_channel_stays_open() {
    let (ours, theirs) = UnixStream::pair().unwrap();
    let mut parent = Command::new("sh")
        .args(["-c", "\"$0\" <&1 & read _", HELPER])
        .stdin(Stdio::piped())
        .stdout(OwnedFd::from(theirs))
        .spawn()
        .unwrap();
    let patience = Some(Duration::from_secs(120));
    ours.set_read_timeout(patience).unwrap();
    let (mut channel, mut said) = (BufReader::new(ours), String::new());
    channel.read_line(&mut said).unwrap();
    // That closes the parent's input.
    parent.wait().unwrap();
    channel.read_to_string(&mut said).unwrap();
    assert_eq!(said, GREETING);
}

#[test]
fn a_fatal_error_in_llvm_fails_only_its_own_request() {
    let needs_avx = parse(
        r#"llvm.func @f(%0: vector<4xf32>, %1: vector<4xi32>) -> vector<4xf32> {
            %2 = llvm.call_intrinsic "llvm.x86.avx.vpermilvar.ps"(%0, %1) : (vector<4xf32>, vector<4xi32>) -> vector<4xf32>
            llvm.return %2 : vector<4xf32>
        }"#,
    );
    let client = Client::with_program(HELPER);
    let message = client
        .translate(&needs_avx, Output::HostObject(VectorIsa::Sse2))
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("stopped") && message.contains("LLVM ERROR"),
        "{message}"
    );
    let object = client
        .translate(&needs_avx, Output::HostObject(VectorIsa::Avx2))
        .unwrap();
    assert!(object.starts_with(b"\x7fELF"));
}

#[test]
fn a_dump_holds_the_ir_and_the_assembly_and_leaves_the_object_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let mut request = Vec::new();
    let output = Output::HostObject(VectorIsa::Avx2);
    message::send(
        &mut request,
        &Request::Translate(Translation::new(SAMPLE, output)),
    )
    .unwrap();
    let dumping = pipe(
        Command::new(HELPER).env("KILN_LLVM_DUMP", folder.path()),
        &request,
    );
    assert_eq!(dumping, pipe(&mut Command::new(HELPER), &request));
    let mut files: Vec<_> = fs::read_dir(folder.path())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    let texts: Vec<_> = files
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect();
    assert!(
        matches!(&texts[..], [ir, assembly] if ir.contains("fmul") && assembly.contains("vmulps")),
        "{files:?}"
    );
    let asked = Client::with_program(HELPER)
        .translate(&parse(SAMPLE), Output::HostAssembly(VectorIsa::Avx2));
    assert_eq!(String::from_utf8(asked.unwrap()).unwrap(), texts[1]);
}

#[test]
fn only_the_helper_links_llvm() {
    let has_llvm =
        |program| pipe(Command::new("llvm-nm-22").arg(program), "").contains("LLVMContextCreate");
    assert!(has_llvm(HELPER));
    assert!(!has_llvm(env!("CARGO_BIN_EXE_kiln")));
}
