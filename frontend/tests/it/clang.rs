//! Tests in which clang is the judge.

use std::path::Path;
use std::process::Command;

use kiln_abi::signature::KernelArg;
use kiln_abi::target::AddressBits;
use kiln_dialects::cir;
use kiln_frontend::Options;

const TARGETS: [(&str, AddressBits); 2] = [
    ("spir64", AddressBits::Bits64),
    ("spir", AddressBits::Bits32),
];

fn clang(path: &Path, options: &[&str], target: &str, arguments: &[&str]) -> String {
    let output = Command::new("clang-22")
        .args(["-target", target, "-cl-std=CL1.2", "-w"])
        .args(options)
        .args(arguments)
        .arg(path)
        .output()
        .expect("these tests need clang-22");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Words, quoted strings, and every other character by itself.
fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some(first) = text.chars().next() {
        let mut escaped = false;
        let closes = |c| {
            !std::mem::replace(&mut escaped, false)
                && (c == first || {
                    escaped = c == '\\';
                    false
                })
        };
        let length = match first {
            '"' | '\'' => text[1..].find(closes).unwrap() + 2,
            _ => text
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(text.len())
                .max(first.len_utf8()),
        };
        pieces.extend((!first.is_whitespace()).then_some(&text[..length]));
        text = &text[length..];
    }
    pieces
}

pub fn compare_tokens(path: &Path, options: &[&str]) {
    let text = crate::read(path);
    let ours = kiln_frontend::preprocess(path.to_str().unwrap(), &text, &crate::options(options));
    let ours = ours.unwrap_or_else(|report| panic!("{report}"));
    let theirs = clang(path, options, "spir64", &["-E", "-P", "-cl-no-stdinc"]);
    let (ours, theirs) = (pieces(&ours), pieces(&theirs));
    for (ours, theirs) in ours
        .split(|&piece| piece == ";")
        .zip(theirs.split(|&piece| piece == ";"))
    {
        assert_eq!(ours.join(" "), theirs.join(" "));
    }
    assert_eq!(ours.len(), theirs.len());
}

fn compile_for(path: &Path, options: &[&str], address_bits: AddressBits) -> kiln_ir::Module {
    let text = crate::read(path);
    crate::verified(
        path.to_str().unwrap(),
        &text,
        &Options {
            address_bits,
            ..crate::options(options)
        },
    )
}

/// The file's static assertions must hold for both compilers.
pub fn compare_assertions(path: &Path, options: &[&str]) {
    for (target, address_bits) in TARGETS {
        clang(path, options, target, &["-fsyntax-only"]);
        compile_for(path, options, address_bits);
    }
}

/// The operands of the metadata node that `definition` has under `key`.
fn metadata<'a>(llvm: &'a str, definition: &str, key: &str) -> Option<&'a str> {
    let node = definition
        .split_once(&format!(" !{key} "))?
        .1
        .split(' ')
        .next()?;
    llvm.split_once(&format!("\n{node} = !{{"))?
        .1
        .lines()
        .next()?
        .strip_suffix('}')
}

pub fn compare_signatures(path: &Path, options: &[&str]) {
    type Field = fn(&KernelArg) -> String;
    let fields: [(&str, Field); 6] = [
        ("addr_space", |arg| {
            format!("i32 {}", arg.address_space as u32)
        }),
        ("access_qual", |arg| format!("!{:?}", arg.access_qualifier)),
        ("type", |arg| format!("!{:?}", arg.type_name)),
        ("base_type", |arg| format!("!{:?}", arg.base_type_name)),
        ("type_qual", |arg| format!("!{:?}", arg.type_qualifiers)),
        ("name", |arg| format!("!{:?}", arg.name)),
    ];
    for (target, address_bits) in TARGETS {
        let llvm = clang(
            path,
            options,
            target,
            &["-S", "-emit-llvm", "-O0", "-cl-kernel-arg-info", "-o", "-"],
        );
        let definitions: Vec<_> = llvm
            .lines()
            .filter(|line| line.starts_with("define") && line.contains("spir_kernel"))
            .collect();
        let module = compile_for(path, options, address_bits);
        let kernels: Vec<_> = cir::functions(&module)
            .iter()
            .filter_map(|function| function.signature(&module))
            .collect();
        assert_eq!(kernels.len(), definitions.len());
        for (kernel, definition) in kernels.iter().zip(definitions) {
            assert!(
                definition.contains(&format!("@{}(", kernel.name)),
                "{definition}"
            );
            for (key, field) in fields {
                let ours = kernel.args.iter().map(field).collect::<Vec<_>>().join(", ");
                assert_eq!(
                    Some(&*ours),
                    metadata(&llvm, definition, &format!("kernel_arg_{key}"))
                );
            }
            let size = kernel
                .required_local_size
                .map(|[x, y, z]| format!("i32 {x}, i32 {y}, i32 {z}"));
            assert_eq!(
                size.as_deref(),
                metadata(&llvm, definition, "reqd_work_group_size")
            );
            let hint = metadata(&llvm, definition, "work_group_size_hint").map(|sizes| {
                format!(
                    "work_group_size_hint({})",
                    sizes.replace("i32 ", "").replace(' ', "")
                )
            });
            assert_eq!(kernel.hints, hint.unwrap_or_default());
        }
    }
}
