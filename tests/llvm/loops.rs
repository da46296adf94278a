//! Loop annotations, to and from LLVM's metadata, judged by mlir-translate.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Command;

use kiln_abi::target::AddressBits;
use kiln_compiler::{EmitKind, Options, Program};
use kiln_dialects::llvm::loop_annotation::GROUPS;
use kiln_llvm_client::File;
use kiln_llvm_client::Output;

use crate::{make, parse, pipe};

const EVERY_PROPERTY: &str = include_str!("every-loop-property.ll");

/// The module as Kiln prints it, and the warnings.
fn import(assembly: &str) -> (String, Vec<String>) {
    let file = File {
        name: "a.ll",
        bytes: assembly.as_bytes(),
    };
    let (text, warnings) =
        kiln_llvm_client::import(file).unwrap_or_else(|report| panic!("{report}"));
    (parse(&text).to_string(), warnings)
}

/// The same from MLIR, with only the number of warnings.
fn import_with_mlir(assembly: &str) -> (String, usize) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(assembly.as_bytes()).unwrap();
    let mut command = Command::new("mlir-translate-22");
    command.args(["--import-llvm", "--mlir-print-local-scope"]);
    let output = command.arg(file.path()).output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{messages}");
    (
        String::from_utf8(output.stdout).unwrap(),
        messages.matches("warning:").count(),
    )
}

/// The annotations and access groups in a module, without the scopes of their locations.
fn annotations(text: &str) -> Vec<String> {
    let of_line = |line: &str| {
        if let Some((_, groups)) = line.split_once("access_groups = ") {
            return Some(groups.split_once(", alignment")?.0.into());
        }
        let (_, mut rest) = line.split_once("{loop_annotation = ")?;
        let mut kept = String::new();
        while let Some((before, after)) = rest.split_once("loc(fused<") {
            kept += before;
            rest = after.split_once(">[\"")?.1;
        }
        Some(kept + rest)
    };
    text.lines().filter_map(of_line).collect()
}

/// The properties that LLVM prints, without the numbers of the nodes that they name.
fn properties(assembly: &[u8]) -> BTreeSet<String> {
    let printed = pipe(Command::new("opt-22").arg("-S"), assembly);
    let nodes = printed
        .lines()
        .filter_map(|line| line.split_once(" = !{!\"llvm.l"));
    let property = |(_, rest): (&str, &str)| match rest.split_once(", !") {
        Some((name, _)) => name.to_owned(),
        None => rest.to_owned(),
    };
    nodes.map(property).collect()
}

#[test]
fn every_property_is_imported_as_mlir_imports_it() {
    for (_, name, _) in GROUPS.iter().flat_map(|group| group.properties) {
        assert!(EVERY_PROPERTY.contains(name), "{name} is not in the sample");
    }
    let (ours, warnings) = import(EVERY_PROPERTY);
    assert_eq!(warnings, [""; 0]);
    assert_eq!(annotations(&ours).len(), 5);
    assert_eq!(
        annotations(&ours),
        annotations(&import_with_mlir(EVERY_PROPERTY).0)
    );
    let reread = pipe(
        Command::new("mlir-opt-22").arg("--mlir-print-local-scope"),
        &ours,
    );
    assert_eq!(annotations(&reread), annotations(&ours));
    assert_eq!(parse(&ours).to_string(), ours);
}

#[test]
fn export_gives_the_metadata_back() {
    let imported = import(EVERY_PROPERTY).0;
    let exported = make(&imported, Output::Text);
    assert_eq!(properties(&exported), properties(EVERY_PROPERTY.as_bytes()));
    let exported = String::from_utf8(exported).unwrap();
    assert_eq!(import(&exported), (imported, Vec::new()));
    let nodes = exported
        .lines()
        .filter_map(|line| line.split_once("!llvm.loop "));
    let nodes: Vec<_> = nodes.map(|(_, node)| node).collect();
    assert!(nodes[0] != nodes[1] && nodes[1] == nodes[2], "{nodes:?}");
}

/// Two loops share the node `!0`, which has these operands.
fn two_loops(operands: &str) -> String {
    format!(
        "target triple = \"spir64\"
        define void @f() {{
          br label %a
        a: br label %b, !llvm.loop !0
        b: br label %b, !llvm.loop !0
        }}
        !0 = distinct !{{{operands}}}
        !1 = !{{!\"llvm.loop.peeled.count\", i32 2}}
        !2 = distinct !{{}}"
    )
}

#[test]
fn ill_formed_nodes_get_one_warning_and_are_dropped_as_in_mlir() {
    let properties = [
        ("i32 1", "neither a node nor a location"),
        ("!{}", "a property is empty"),
        ("!{i32 1}", "a property has no name"),
        ("!1", "`llvm.loop.peeled.count` is given twice"),
        (r#"!{!"fast"}"#, "`fast` is an unknown property"),
        (
            r#"!{!"llvm.loop.mustprogress", i1 1}"#,
            "`llvm.loop.mustprogress` must hold no value",
        ),
        (
            r#"!{!"llvm.licm.disable", i1 1}"#,
            "`llvm.licm.disable` must hold no value",
        ),
        (
            r#"!{!"llvm.loop.vectorize.enable", i32 1}"#,
            "must hold one i1",
        ),
        (r#"!{!"llvm.loop.vectorize.enable"}"#, "must hold one i1"),
        (r#"!{!"llvm.loop.isvectorized", i1 1}"#, "must hold one i32"),
        (
            r#"!{!"llvm.loop.unroll.count", i64 4}"#,
            "must hold one i32",
        ),
        (
            r#"!{!"llvm.loop.unroll.count", !"four"}"#,
            "must hold one i32",
        ),
        (
            r#"!{!"llvm.loop.unroll.followup_all", i32 1}"#,
            "must hold one node",
        ),
        (
            r#"!{!"llvm.loop.unroll.followup_all", !1}"#,
            "does not start with itself",
        ),
        (
            r#"!{!"llvm.loop.parallel_accesses", i32 1}"#,
            "must hold nodes",
        ),
        (
            r#"!{!"llvm.loop.parallel_accesses", !2}"#,
            "is on no instruction",
        ),
        (
            r#"!{!"llvm.loop.unroll.enable"}, !{!"llvm.loop.unroll.disable"}"#,
            "exclude each other",
        ),
    ];
    let nodes = properties.map(|(property, message)| (format!("!0, !1, {property}"), message));
    for (operands, message) in nodes
        .into_iter()
        .chain([("!1".into(), "does not start with itself")])
    {
        let assembly = two_loops(&operands);
        let ((ours, warnings), (theirs, count)) = (import(&assembly), import_with_mlir(&assembly));
        assert_eq!(annotations(&ours), annotations(&theirs), "{operands}");
        assert_eq!((warnings.len(), count), (1, 1), "{operands}");
        assert!(warnings[0].contains(message), "{warnings:?}");
    }
}

#[test]
fn a_node_may_be_its_own_follow_up() {
    let (text, _) = import(&two_loops(
        r#"!0, !1, !{!"llvm.loop.unroll.followup_all", !0}"#,
    ));
    assert_eq!(
        annotations(&text),
        ["#llvm.loop_annotation<peeled = <count = 2 : i32>>}"; 2]
    );
}

#[test]
fn the_verifier_names_what_is_wrong() {
    let faults = [
        ("<fast = true>", "'fast' is unknown"),
        (
            "<unroll = <width = 2>>",
            "#llvm.loop_unroll in which 'width' is unknown",
        ),
        ("<unroll = <full = 1>>", "'full' must be true or false"),
        (
            "<peeled = <count = true>>",
            "'count' must be a 32-bit number",
        ),
        (
            "<unroll = #llvm.loop_licm<disable = true>>",
            "in place of a #llvm.loop_unroll",
        ),
        (
            "<mustProgress = true, mustProgress = true>",
            "is given twice",
        ),
        ("<mustProgress = true, false>", "has several values"),
        (
            "<unroll = <followupAll = <slow = true>>>",
            "'slow' is unknown",
        ),
        ("<startLoc = loc(unknown)>", "must be a fused location"),
        ("<parallelAccesses = <id = 3>>", "must be access groups"),
    ];
    for (annotation, message) in faults {
        let text = format!(
            "llvm.func @f() {{ llvm.br ^a\n^a: llvm.br ^a {{loop_annotation = #llvm.loop_annotation{annotation}}} }}"
        );
        let report = kiln_dialects::parse("a.mlir", &text)
            .unwrap_err()
            .to_string();
        assert!(
            report.contains(message) && report.contains("a.mlir:2:"),
            "{report}"
        );
    }
}

#[test]
fn pragmas_make_the_annotation_and_reach_spirv() {
    let cases = [
        (
            "#pragma nounroll",
            "unroll = <disable = true>",
            "DontUnroll",
        ),
        ("#pragma unroll", "unroll = <disable = false>", " Unroll"),
        ("#pragma unroll 4", "unroll = <count = 4 : i32>", " Unroll"),
        (
            "__attribute__((opencl_unroll_hint(1)))",
            "unroll = <disable = true>",
            "DontUnroll",
        ),
        (
            "#pragma clang loop vectorize_width(4) interleave_count(2) unroll(full)",
            "vectorize = <disable = false, width = 4 : i32>, interleave = <count = 2 : i32>, unroll = <full = true>",
            " Unroll",
        ),
        (
            "#pragma clang loop vectorize(disable) distribute(enable)\n#pragma clang loop pipeline(disable) unroll(disable)",
            "vectorize = <width = 1 : i32>, unroll = <disable = true>, distribute = <disable = false>, pipeline = <disable = true>",
            "DontUnroll",
        ),
    ];
    for (pragma, annotation, control) in cases {
        let source = format!(
            "kernel void k(global int *p, int n) {{\n{pragma}\nfor (int i = 0; i < n; i++) p[i]++; }}"
        );
        let program =
            Program::compile("k.cl", &source, &Options::default(), AddressBits::Bits64).unwrap();
        let emit = |kind| String::from_utf8(program.emit(kind).unwrap()).unwrap();
        let through_metadata = import_with_mlir(&emit(EmitKind::Llvm)).0;
        assert_eq!(
            annotations(&through_metadata),
            [format!("#llvm.loop_annotation<{annotation}>}}")]
        );
        let spirv = emit(EmitKind::SpirvAsm);
        assert!(
            spirv
                .lines()
                .any(|line| line.contains("OpLoopMerge") && line.ends_with(control)),
            "{spirv}"
        );
    }
}
