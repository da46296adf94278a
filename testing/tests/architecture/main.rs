//! The rules of docs/architecture.md on what may depend on what.

mod imports;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use toml::Table;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folders of the page's table of crates, in its order.
fn crates() -> Vec<String> {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = page
        .lines()
        .skip_while(|line| !line.starts_with("| Folder |"));
    let rows = table.take_while(|line| line.starts_with('|')).skip(2);
    rows.map(|row| row.split('`').nth(1).unwrap().into())
        .collect()
}

/// The table calls the root package `src`.
fn folder(name: &str) -> PathBuf {
    root().join(if name == "src" { "" } else { name })
}

fn manifest(name: &str) -> Table {
    let text = fs::read_to_string(folder(name).join("Cargo.toml"));
    text.unwrap().parse().unwrap()
}

/// The packages that a crate needs in order to build. Its tests may use any crate.
fn dependencies(name: &str) -> Vec<String> {
    let manifest = manifest(name);
    let targets = manifest.get("target").and_then(|all| all.as_table());
    let targets = targets
        .into_iter()
        .flatten()
        .filter_map(|(_, one)| one.as_table());
    (targets.chain([&manifest]))
        .flat_map(|table| ["dependencies", "build-dependencies"].map(|key| table.get(key)))
        .flat_map(|list| list.and_then(|list| list.as_table()))
        .flat_map(|list| list.keys().cloned())
        .collect()
}

/// Those, and what Kiln's crates among them need in turn.
fn all_dependencies(name: &str) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    let mut pending = dependencies(name);
    while let Some(package) = pending.pop() {
        if all.insert(package.clone()) {
            pending.extend(
                package
                    .strip_prefix("kiln-")
                    .into_iter()
                    .flat_map(dependencies),
            );
        }
    }
    all
}

#[test]
fn the_table_has_every_crate() {
    let workspace = manifest("src");
    let members = workspace["workspace"]["members"].as_array().unwrap().iter();
    let mut members: Vec<_> = members
        .map(|name| name.as_str().unwrap())
        .chain(["src"])
        .collect();
    let mut listed = crates();
    members.sort();
    listed.sort();
    assert_eq!(listed, members);
}

#[test]
fn a_crate_depends_only_on_those_above_it() {
    let crates = crates();
    for (row, name) in crates.iter().enumerate() {
        for package in dependencies(name) {
            let is_above = |own: &str| crates[..row].iter().any(|above| above == own);
            assert!(
                package.strip_prefix("kiln-").is_none_or(is_above),
                "`{name}` depends on {package}, which is not above it in docs/architecture.md"
            );
        }
    }
}

#[test]
fn crates_do_not_know_what_they_must_not() {
    let rules: [(&str, &[&str]); 6] = [
        ("os", &["kiln-"]),
        ("executor", &["opencl", "ocl", "cl3"]),
        ("optimizer", &["kiln-lowering", "kiln-checker"]),
        ("compiler", &["kiln-llvm-backend", "inkwell", "llvm-sys"]),
        ("emulator", &["kiln-"]),
        ("testing", &["kiln-"]),
    ];
    for (name, barred) in rules {
        for package in all_dependencies(name) {
            let is_barred = barred.iter().any(|start| package.starts_with(start));
            assert!(!is_barred, "`{name}` depends on {package}");
        }
    }
}

#[test]
fn main_modules_do_not_import_each_other_in_a_circle() {
    let mut faults = Vec::new();
    for name in crates() {
        let circles = imports::Graph::of(&folder(&name).join("src")).circles();
        if !circles.is_empty() {
            faults.push(format!("in `{name}`:\n{}", circles.join("\n")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

/// Tests may look at the system as they like.
#[test]
fn only_one_crate_names_what_is_linux_alone() {
    const LINUX_ALONE: [&str; 10] = [
        "\"/proc",
        "\"/sys",
        "os::linux",
        "target_os",
        "libc::mmap",
        "libc::syscall",
        "prctl",
        "pidfd",
        "parent_process_death",
        "rustix::thread",
    ];
    for name in crates().iter().filter(|&name| name != "os") {
        let mut files = Vec::new();
        imports::read_files(&folder(name).join("src"), &mut Vec::new(), &mut files);
        for (module, text) in files {
            let code = text.split("mod tests {").next().unwrap();
            for word in LINUX_ALONE {
                assert!(
                    !code.contains(word),
                    "{word} in {name}::{} belongs in `os`",
                    module.join("::")
                );
            }
        }
    }
}
