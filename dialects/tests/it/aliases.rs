//! An alias counts toward the parser's limits as all that it stands for.

use kiln_dialects::parse;

/// A function that takes the last of a chain of types. In `link`, `LAST` is the one before.
fn type_chain(length: usize, link: &str) -> String {
    chain('!', "i32", length, link) + &format!("llvm.func @f(!a{length})")
}

/// The same for an attribute of the module.
fn attr_chain(length: usize, link: &str) -> String {
    chain('#', "unit", length, link) + &format!("module attributes {{test.a = #a{length}}} {{}}")
}

fn chain(sigil: char, first: &str, length: usize, link: &str) -> String {
    let mut text = format!("{sigil}a0 = {first}\n");
    for last in 0..length {
        let link = link.replace("LAST", &format!("{sigil}a{last}"));
        text += &format!("{sigil}a{} = {link}\n", last + 1);
    }
    text
}

fn error(text: &str) -> String {
    let report = parse("a.mlir", text).map(drop).unwrap_err();
    report.diagnostics[0].message.clone()
}

#[test]
fn aliases_nest_as_deep_as_text_does() {
    let array = "!llvm.array<1 x LAST>";
    for text in [
        type_chain(99, array),
        attr_chain(99, "[LAST]"),
        type_chain(1000, "LAST"),
    ] {
        let printed = parse("a.mlir", &text).unwrap().to_string();
        assert_eq!(parse("a.mlir", &printed).unwrap().to_string(), printed);
    }
    for text in [type_chain(100, array), attr_chain(100, "[LAST]")] {
        assert_eq!(error(&text), "types and attributes may nest only 100 deep");
    }
}

#[test]
fn aliases_that_double_with_each_line_are_refused() {
    for text in [
        type_chain(60, "!llvm.struct<(LAST, LAST)>"),
        attr_chain(60, "[LAST, LAST]"),
    ] {
        assert_eq!(
            error(&text),
            "an alias may stand for only 1048576 types and attributes"
        );
    }
}
