//! Runs the commands in the README and the manual, and follows their links.
//!
//! A page is read from top to bottom, in a folder of its own:
//! - A fenced block is a file if the text before it ends in `` `NAME`: ``.
//! - An indented line that starts with `kiln` or `clang` must succeed, unless it is a synopsis: one
//!   with a placeholder in capitals.
//! - In a `console` block, a command after `$` must print the lines that follow it, in which `…`
//!   stands for anything. It must fail if one of them is an error, or a failed test.

use std::fs;
use std::path::{Path, PathBuf};

use crate::drivers;
use crate::shell::Shell;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let docs = Path::new(ROOT).join("docs").read_dir().unwrap();
    let mut pages: Vec<PathBuf> = docs.map(|entry| entry.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|ending| ending == "md"));
    pages.extend(["README.md", "CONTRIBUTING.md"].map(|name| Path::new(ROOT).join(name)));
    pages
}

enum Item {
    File(String, String),
    /// With what it must print.
    Command(String, Vec<String>),
}

fn items(page: &str) -> Vec<Item> {
    let (page, mut items) = (page.replace("\\\n", ""), Vec::new());
    let (mut lines, mut before) = (page.lines(), "");
    while let Some(line) = lines.next() {
        if let Some(language) = line.strip_prefix("```") {
            let block: Vec<&str> = lines.by_ref().take_while(|line| *line != "```").collect();
            let name = before
                .strip_suffix("`:")
                .and_then(|text| text.rsplit_once('`'));
            if language == "console" {
                items.extend(
                    block
                        .chunk_by(|_, next| !next.starts_with("$ "))
                        .map(transcript),
                );
            } else if let Some((_, name)) = name.filter(|(_, name)| name.contains('.')) {
                items.push(Item::File(name.into(), block.join("\n") + "\n"));
            }
        } else if ["    kiln ", "    clang"]
            .iter()
            .any(|start| line.starts_with(start))
            && !is_synopsis(line)
        {
            items.push(Item::Command(line.trim().into(), Vec::new()));
        }
        before = if line.is_empty() { before } else { line };
    }
    items
}

fn transcript(lines: &[&str]) -> Item {
    let printed = lines[1..].iter().map(|&line| line.into());
    Item::Command(lines[0].trim_start_matches("$ ").into(), printed.collect())
}

fn is_synopsis(line: &str) -> bool {
    let is_placeholder =
        |word: &str| word.len() > 2 && word.bytes().all(|b| b.is_ascii_uppercase());
    line.split([' ', '[', ']', '/', '.', '…'])
        .any(is_placeholder)
}

/// The command with little time to spend, and no time that it must meet.
fn hurried(command: &str) -> String {
    let mut words: Vec<&str> = command.split(' ').collect();
    let budget = match words[1] {
        "bench" if words.contains(&"--baseline") => "--budget 0.01 --max-slowdown 1e9",
        "bench" => "--budget 0.01",
        "tune" => "--budget 1",
        _ => return command.into(),
    };
    if let Some(at) = words.iter().position(|&word| word == "--budget") {
        words.drain(at..at + 2);
    }
    words.insert(2, budget);
    words.join(" ")
}

fn shows(line: &str, pattern: &str) -> bool {
    let mut parts = pattern.trim_end().split('…');
    let rest = line.trim_end().strip_prefix(parts.next().unwrap());
    let rest = parts.fold(rest, |rest, part| Some(rest?.split_once(part)?.1));
    rest.is_some_and(|rest| rest.is_empty() || pattern.ends_with('…'))
}

fn follow(page: &Path) {
    let (text, mut shell) = (fs::read_to_string(page).unwrap(), Shell::new());
    // Imported IR needs a driver that takes SPIR-V.
    if page.ends_with("other-compilers.md") {
        shell.drivers = drivers::intel().into();
    }
    if page.ends_with("gpus.md") {
        shell.add_cuda_card();
    }
    let mut path = std::env::var("PATH").unwrap();
    // As after the wheel is installed.
    if page.ends_with("tutorial.md") {
        shell.drivers = drivers::kiln().into();
        shell.write(
            "pytest_kiln.py",
            include_str!("../../python/pytest_kiln.py"),
        );
        shell
            .variables
            .extend([("PYTHONPATH", "."), ("PYTEST_ADDOPTS", "-p pytest_kiln")]);
        path = format!(
            "{}:{path}",
            drivers::installed_tool("pyopencl/bin").display()
        );
    }
    shell.copy("examples/jobs");
    // With only those that the page names, `kiln bench kernels` is quick.
    for entry in Path::new(ROOT).join("kernels").read_dir().unwrap() {
        let file = entry.unwrap().path();
        let name = file.strip_prefix(ROOT).unwrap();
        if text.contains(&format!("{}.", name.with_extension("").display())) {
            shell.write(name.to_str().unwrap(), &fs::read_to_string(&file).unwrap());
        }
    }
    let programs = Path::new(env!("CARGO_BIN_EXE_kiln")).parent().unwrap();
    let path = format!("{}:{path}", programs.display());
    for item in items(&text) {
        match item {
            Item::File(name, contents) => shell.write(&name, &contents),
            Item::Command(command, expected) => {
                let mut bash = shell.command("bash");
                bash.env("KILN_CACHE_DIR", shell.path("cache"));
                let script = format!("exec 2>&1; set -o pipefail; {}", hurried(&command));
                let output = bash
                    .env("PATH", &path)
                    .args(["-c", &script])
                    .output()
                    .unwrap();
                let printed = String::from_utf8_lossy(&output.stdout);
                let fails = expected
                    .iter()
                    .any(|line| line.starts_with("error") || line.starts_with("FAILED"));
                let mut lines = printed.lines();
                assert!(
                    output.status.code() == Some(fails.into())
                        && (expected.iter()).all(|want| lines.any(|line| shows(line, want))),
                    "{}: {command}\n{printed}",
                    page.display()
                );
            }
        }
    }
}

#[test]
fn the_commands_work() {
    std::thread::scope(|scope| {
        for page in pages() {
            scope.spawn(move || follow(&page));
        }
    });
}

#[test]
fn the_links_lead_somewhere_and_the_readme_has_one_to_each_page() {
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let mut faults = Vec::new();
    for page in pages() {
        let name = page.strip_prefix(ROOT).unwrap().display().to_string();
        if name != "README.md" && !readme.contains(&format!("]({name}")) {
            faults.push(format!("README.md has no link to {name}"));
        }
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        let links = prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split_once(')'));
        for (link, _) in links.filter(|(link, _)| !link.contains(':') && !link.contains(' ')) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            if !file.exists() || !(anchor.is_empty() || has_heading(&file, anchor)) {
                faults.push(format!("{name} has a dead link to {link}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap();
    let mut headings = text.lines().filter_map(|line| line.strip_prefix('#'));
    headings.any(|heading| {
        let words = heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "") == anchor
    })
}
