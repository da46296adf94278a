//! Which of a crate's main modules, those that its `lib.rs` declares, name which others.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// For each main module, those that it names, each with a path that does so.
pub struct Graph(BTreeMap<String, BTreeMap<String, String>>);

impl Graph {
    pub fn of(source_folder: &Path) -> Graph {
        let mut files = Vec::new();
        read_files(source_folder, &mut Vec::new(), &mut files);
        let root = fs::read_to_string(source_folder.join("lib.rs")).unwrap();
        Graph::new(&root, &files)
    }

    /// `files` has the path of each module, and its text.
    fn new(root: &str, files: &[(Vec<String>, String)]) -> Graph {
        let root = tokens(root.parse().unwrap());
        let mut graph = BTreeMap::new();
        for pair in root.windows(2).filter(|pair| is(&pair[0], "mod")) {
            graph.insert(pair[1].to_string(), BTreeMap::new());
        }
        // What `lib.rs` imports, the modules can name as `crate::Item`.
        let mut homes: BTreeMap<_, _> = graph
            .keys()
            .map(|name| (name.clone(), name.clone()))
            .collect();
        for (at, _) in root
            .iter()
            .enumerate()
            .filter(|(_, token)| is(token, "use"))
        {
            for (mut path, name) in paths(&root[at + 1..]) {
                path.retain(|part| part != "crate" && part != "self");
                if graph.contains_key(&path[0]) {
                    assert_ne!(name, "*", "a glob in lib.rs hides where items are from");
                    homes.entry(name).or_insert(path.swap_remove(0));
                }
            }
        }
        for (module, text) in files {
            let Some(edges) = graph.get_mut(&module[0]) else {
                continue;
            };
            let mut named = Vec::new();
            paths_from_root(&tokens(text.parse().unwrap()), module.len(), &mut named);
            for path in named {
                if let Some(home) = homes.get(&path[0]).filter(|&home| *home != module[0]) {
                    let why = format!("{} names {}", module.join("::"), path.join("::"));
                    edges.entry(home.clone()).or_insert(why);
                }
            }
        }
        Graph(graph)
    }

    /// The imports that are part of a circle.
    pub fn circles(&self) -> Vec<String> {
        let edges =
            (self.0.iter()).flat_map(|(from, edges)| edges.iter().map(move |to| (from, to)));
        edges
            .filter(|(from, (to, _))| self.reaches(to, from))
            .map(|(from, (to, why))| format!("{from} -> {to} ({why})"))
            .collect()
    }

    fn reaches(&self, start: &str, goal: &str) -> bool {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(module) = pending.pop() {
            if seen.insert(module) {
                pending.extend(self.0[module].keys().map(String::as_str));
            }
        }
        seen.contains(goal)
    }
}

/// Adds the path of each module in `folder`, and its text.
pub fn read_files(folder: &Path, module: &mut Vec<String>, files: &mut Vec<(Vec<String>, String)>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        module.push(stem.into());
        if path.is_dir() {
            read_files(&path, module, files);
        } else if path.extension().is_some_and(|end| end == "rs") {
            let own = &module[..module.len() - usize::from(stem == "mod")];
            files.push((own.into(), fs::read_to_string(&path).unwrap()));
        }
        module.pop();
    }
}

fn tokens(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        _ => false,
    }
}

/// The paths of the `use` tree or plain path that `list` starts with, each with the name it gets.
fn paths(list: &[TokenTree]) -> Vec<(Vec<String>, String)> {
    match list {
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Brace => {
            let inner = tokens(group.stream());
            inner
                .split(|token| is(token, ","))
                .flat_map(paths)
                .collect()
        }
        [TokenTree::Ident(word), a, b, rest @ ..] if is(a, ":") && is(b, ":") => {
            let mut all = paths(rest);
            if all.is_empty() {
                all.push((Vec::new(), word.to_string()));
            }
            for (path, _) in &mut all {
                path.insert(0, word.to_string());
            }
            all
        }
        [word, keyword, name, ..] if is(keyword, "as") => {
            vec![(vec![word.to_string()], name.to_string())]
        }
        [word, ..] if matches!(word, TokenTree::Ident(_)) || is(word, "*") => {
            vec![(vec![word.to_string()], word.to_string())]
        }
        _ => Vec::new(),
    }
}

/// Finds the paths that pass through the crate's root, in a module `depth` below it.
fn paths_from_root(list: &[TokenTree], depth: usize, found: &mut Vec<Vec<String>>) {
    for (at, token) in list.iter().enumerate() {
        let follows = |back: usize, text| at >= back && is(&list[at - back], text);
        match token {
            // Unit tests may use the whole crate.
            TokenTree::Group(_) if follows(2, "mod") && follows(1, "tests") => {}
            TokenTree::Group(group) => {
                let depth = depth + usize::from(follows(2, "mod"));
                paths_from_root(&tokens(group.stream()), depth, found);
            }
            // A macro's `$crate` is named where the macro is used.
            _ if follows(1, "$") || follows(3, "super") && follows(1, ":") => {}
            _ if is(token, "crate") || is(token, "super") => {
                for (path, _) in paths(&list[at..]) {
                    let steps = if is(token, "crate") { 1 } else { depth };
                    let leads_up = |part: &String| part == "crate" || part == "super";
                    if path.len() > steps && path[..steps].iter().all(leads_up) {
                        found.push(path[steps..].into());
                    }
                }
            }
            _ => {}
        }
    }
}

#[test]
fn a_circle_is_found_however_it_is_spelled() {
    let has_circle = |module: &[&str], text: &str| {
        let files = [
            (vec!["a".into()], "use crate::b::B;".into()),
            (
                module.iter().map(|&part| part.into()).collect(),
                text.into(),
            ),
        ];
        let root = "mod a; mod b; pub use a::{A, Old as New}; struct Own;";
        !Graph::new(root, &files).circles().is_empty()
    };
    for text in [
        "use crate::a::A;",
        "use crate::{Own, a::{self, A}};",
        "use crate::New;",
        "use super::a;",
        "fn f() { g!(crate::A::<u8>::new()) }",
        "mod inner { use super::super::A; }",
    ] {
        assert!(has_circle(&["b"], text), "{text}");
    }
    assert!(has_circle(&["b", "c"], "use super::super::a;"));
    assert!(!has_circle(&["b", "c"], "use super::a;"));
    for text in [
        "use crate::Own; // crate::a",
        "pub(crate) fn a() {}",
        "mod tests { use crate::A; }",
    ] {
        assert!(!has_circle(&["b"], text), "{text}");
    }
}
