//! Writes the pages under `docs/dialects/` from the declarations, and checks that they are current.

use std::path::Path;

use kiln_ir::def::{Arity, AttrDef, AttrSyntax, GroupDef, Syntax};
use kiln_ir::{Dialect, OpDef, Trait};

const REWRITE: &str = "KILN_TEST_REFRESH=1 cargo test -p kiln-compiler reference";

const TRAITS: [(Trait, &str); 12] = [
    (Trait::Pure, "pure"),
    (Trait::NoMemoryEffect, "no memory effect"),
    (Trait::Reads, "reads"),
    (Trait::Constant, "constant"),
    (Trait::Commutative, "commutative"),
    (Trait::Terminator, "terminator"),
    (Trait::SameOperandTypes, "operands of one type"),
    (
        Trait::SameOperandsAndResultType,
        "operands and result of one type",
    ),
    (Trait::IsolatedFromAbove, "isolated from above"),
    (Trait::SingleBlock, "single block"),
    (Trait::NoTerminator, "no terminator"),
    (Trait::VariadicRegions, "any number of regions"),
];

/// A doc comment as Markdown, in which its links to Rust items would lead nowhere.
fn prose(doc: &str) -> String {
    let lines = doc
        .lines()
        .map(|line| line.strip_prefix(' ').unwrap_or(line));
    let text = lines.collect::<Vec<_>>().join("\n");
    text.replace("[`", "`").replace("`]", "`")
}

fn group_row(part: &str, group: &GroupDef) -> String {
    let count = match group.arity {
        Arity::One => "",
        Arity::Maybe => "optional: ",
        Arity::Many => "any number, each ",
    };
    format!(
        "| {part} | `{}` | {count}{} |\n",
        group.name, group.rule.description
    )
}

fn attribute_row(attr: &AttrDef) -> String {
    let what = match attr.shape.syntax {
        AttrSyntax::Enum(def) => {
            let cases: Vec<String> = def
                .cases
                .iter()
                .map(|case| format!("`{}`", case.0))
                .collect();
            cases.join(", ")
        }
        _ => attr.shape.description.into(),
    };
    let count = if attr.shape.required {
        ""
    } else {
        "optional: "
    };
    format!("| attribute | `{}` | {count}{what} |\n", attr.name)
}

fn section(def: &OpDef) -> String {
    let mut paragraphs = vec![format!("## {}", def.name), prose(def.doc)];
    if let Syntax::Format(format) = def.syntax
        && !format.is_empty()
    {
        let words: Vec<&str> = format.split_whitespace().collect();
        paragraphs.push(format!("    {} {}", def.name, words.join(" ")));
    }
    let plain_row = |part, name| format!("| {part} | `{name}` | |\n");
    let rows: String = (def.operands.iter().map(|group| group_row("operand", group)))
        .chain(def.attrs.iter().map(attribute_row))
        .chain(def.results.iter().map(|group| group_row("result", group)))
        .chain(def.regions.iter().map(|name| plain_row("region", name)))
        .chain(
            def.successors
                .iter()
                .map(|name| plain_row("successor", name)),
        )
        .collect();
    if !rows.is_empty() {
        paragraphs.push(format!(
            "| part | name | must be |\n|---|---|---|\n{}",
            rows.trim_end()
        ));
    }
    let traits = TRAITS
        .iter()
        .filter(|entry| def.has(entry.0))
        .map(|entry| entry.1);
    let traits: Vec<&str> = traits.chain(def.fold.map(|_| "folds")).collect();
    if !traits.is_empty() {
        paragraphs.push(format!("Traits: {}.", traits.join(", ")));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n")
}

fn page(dialect: &Dialect) -> String {
    let sections: Vec<String> = dialect.ops.iter().map(|def| section(def())).collect();
    format!(
        "<!-- Made from the ops' declarations by: {REWRITE} -->\n\n# The {} dialect\n\n{}\n\n\
         [How to read this page](README.md)\n\n{}\n",
        dialect.name,
        prose(dialect.doc),
        sections.join("\n\n")
    )
}

#[test]
fn the_reference_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/dialects");
    for dialect in kiln_dialects::DIALECTS
        .iter()
        .chain(&[&kiln_ir::builtin::DIALECT, &kiln_transform::DIALECT])
    {
        let (path, page) = (folder.join(format!("{}.md", dialect.name)), page(dialect));
        if kiln_testing::is_refreshing() {
            std::fs::write(&path, &page).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).is_ok_and(|text| text == page),
            "docs/dialects/{}.md is out of date; run: {REWRITE}",
            dialect.name
        );
    }
}
