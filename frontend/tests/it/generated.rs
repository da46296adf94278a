//! Sources that are too long, or too odd, to keep as files.

use kiln_frontend::{Options, decode_source};

fn kernel(body: &str) -> String {
    format!("kernel void k(global int *p, int x) {{ {body} }}")
}

fn cir(text: &str) -> String {
    crate::verified("k.cl", text, &Options::default()).to_string()
}

fn errors(text: &str) -> String {
    let result = kiln_frontend::compile("k.cl", text, &Options::default());
    result.err().expect("it should be refused").to_string()
}

fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn long_chains_compile() {
    let chains = [
        (
            format!("*p = x{};", " + x".repeat(5000)),
            "cir.binary add",
            5000,
        ),
        (format!("*p = x{};", " && x".repeat(5000)), "cir.if", 5000),
        (
            format!("x{};", ", x++".repeat(5000)),
            "cir.binary add",
            5000,
        ),
        (
            numbered(1000, |n| format!("if (x == {n}) p[{n}] = 1; else ")) + ";",
            "cir.if",
            1000,
        ),
        (
            format!(
                "*p = {} 0;",
                numbered(1000, |n| format!("x == {n} ? p[{n}] :"))
            ),
            "cir.if",
            1000,
        ),
        (
            format!(
                "switch (x) {{ {} }}",
                numbered(2000, |n| format!("case {n}: p[{n}]++;"))
            ),
            "cir.if",
            2000,
        ),
        (
            numbered(1000, |n| format!("if (x) goto l{n}; x++; l{n}:;")),
            "cir.scope",
            1000,
        ),
    ];
    for (body, op, count) in chains {
        assert_eq!(cir(&kernel(&body)).matches(op).count(), count);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let nests = [
        ("x = ", "(", "x", ")"),
        ("", "{", "", "}"),
        ("", "if (x) ", "", ""),
        ("", "for (;;) ", "", ""),
        ("x = ", "- ", "x", ""),
        ("x = ", "(int)", "x", ""),
        ("", "x = ", "1", ""),
        ("x = ", "p[", "0", "]"),
        ("x = ", "abs(", "0", ")"),
        ("x = ", "x ? ", "0", " : 1"),
        ("x = ", "sizeof ", "x", ""),
        ("int ", "*", "y", ""),
        ("int ", "(", "y", ")"),
        ("int y = ", "{", "0", "}"),
        ("", "struct { ", "int y", "; } y"),
        ("\n#define F(a) a\n", "F(", "x", ")"),
        ("\n#if ", "(", "1", ")"),
    ];
    for (before, open, inner, close) in nests {
        let nest = |depth| {
            let end = if before.contains("#if") {
                "\n#endif\n"
            } else {
                ";"
            };
            kernel(&format!(
                "{before}{}{inner}{}{end}",
                open.repeat(depth),
                close.repeat(depth)
            ))
        };
        cir(&nest(100));
        assert!(errors(&nest(2000)).contains("the limit is 256"), "{open}");
    }
}

#[test]
fn runaway_preprocessing_is_refused() {
    let doubling = numbered(40, |n| format!("#define M{} M{n} M{n}\n", n + 1));
    let wide = format!("#define M0 {}\n", "; ".repeat(20_000));
    assert!(errors(&format!("{wide}{doubling}M40")).contains("too many tokens"));
    let pasted = format!(
        "#define P(a) a##a\n#define Q(a) P(a)\n{}x{}",
        "Q(".repeat(40),
        ")".repeat(40)
    );
    assert!(errors(&pasted).contains("too many characters in one token"));
}

#[test]
fn saved_forms_give_the_same_code() {
    let text = "// café\n#define TWICE(a) \\\n  (a) * 2\nkernel void k(global int *p) {\n *p = TWI\\\nCE(*p);\n}\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(unit)
            .collect::<Vec<u8>>()
    };
    let forms: [Vec<u8>; 8] = [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.trim_end().into(),
        text.chars().map(|c| c as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        [utf16(u16::to_le_bytes), vec![b'\n']].concat(),
    ];
    for bytes in forms {
        assert_eq!(cir(&decode_source(bytes)), cir(text));
    }
}

#[test]
fn bytes_that_are_not_utf8_are_an_error_where_they_count() {
    let cases: [(&[u8], &str, &str); 6] = [
        (b"constant char s[] = \"caf\xe9\";", "literal", "1:21"),
        (b"constant int c = '\xe9';", "literal", "1:18"),
        (b"#if '\xe9'\n#endif", "literal", "1:5"),
        (
            b"#define S(x) #x\nconstant char s[] = S(\xe9);",
            "literal",
            "2:21",
        ),
        (b"constant int caf\xe9 = 1;", "line", "1:17"),
        (b"\xff\xfe#\0i\0f\0 \0'\0\0\xd8'\0\n\0", "literal", "1:5"),
    ];
    for (bytes, what, place) in cases {
        let errors = errors(&decode_source(bytes.into()));
        let cause = format!("error: this {what} has bytes that are not valid UTF-8");
        let (_, after) = errors.split_once(&cause).expect(&errors);
        assert!(
            after
                .lines()
                .nth(1)
                .unwrap()
                .ends_with(&format!("k.cl:{place}")),
            "{errors}"
        );
    }
    let unused =
        b"#define S \"\xe9\"\n#if 0\n'\xe9' \xe9\n#endif\n/* \xe9*/ // \xe9\nvoid f(void) {}";
    assert!(cir(&decode_source(unused.into())).contains("@f("));
}

#[test]
fn strings_keep_their_utf8() {
    let cases: [(&[u8], &str, &str); 2] = [
        (b"", "\u{fffd}", r#""\EF\BF\BD"#),
        (b"// caf\xe9\n", "é", r#""\C3\A9"#),
    ];
    for (comment, string, expected) in cases {
        let code = kernel(&format!("*p = \"{string}\"[x];"));
        let cir = cir(&decode_source([comment, code.as_bytes()].concat()));
        assert!(cir.contains(expected), "{cir}");
    }
}

#[test]
fn included_files_are_decoded_alike() {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/latin1.h");
    std::fs::write(
        path,
        b"// caf\xe9\n#define NAME \"\xe9\"\nconstant char s[] = TEXT;\n",
    )
    .unwrap();
    let source = |text| format!("#define TEXT {text}\n#include \"{path}\"\nvoid f(void) {{}}");
    assert!(cir(&source("\"e\"")).contains("@f("));
    let errors = errors(&source("NAME"));
    assert!(
        errors.contains("not valid UTF-8") && errors.contains("latin1.h:3:21"),
        "{errors}"
    );
}

#[test]
fn messages_show_their_places() {
    let text = "#define CLEAR w[0] = 0\nkernel void k(constant float *w) {\n    CLEAR;\n    int n = m;\n}\n";
    let expected = "\
error: cannot write to `constant` memory
 --> k.cl:3:5
  |
1 | #define CLEAR w[0] = 0
  |         ----- expanded from this macro
2 | kernel void k(constant float *w) {
3 |     CLEAR;
  |     ^^^^^
  |
  = help: memory that a kernel changes must be `global`, `local` or `private`

error: `m` is not declared
 --> k.cl:4:13
  |
4 |     int n = m;
  |             ^";
    assert_eq!(errors(text), expected);
}

/// Drops, repeats and swaps tokens at random. What still compiles must give valid IR.
#[test]
fn damaged_sources_never_panic() {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = |bound: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let folders = [
        "tests/cir",
        "tests/constants",
        "tests/preprocess",
        "tests/signatures",
    ];
    let files = folders
        .into_iter()
        .flat_map(kiln_testing::file_test::files)
        .map(|path| crate::read(&path));
    for text in files.collect::<String>().split("// -----") {
        let words: Vec<&str> = text
            .split_inclusive(|c: char| !c.is_alphanumeric() && c != '_')
            .collect();
        for _ in 0..40 {
            let mut words = words.clone();
            let (at, other) = (below(words.len()), below(words.len()));
            words[at] = if below(3) == 0 { "" } else { words[other] };
            let damaged = words.concat();
            match kiln_frontend::compile("k.cl", &damaged, &Options::default()) {
                Ok(compiled) => kiln_ir::verify(&compiled.module)
                    .unwrap_or_else(|report| panic!("{report}\n{damaged}")),
                Err(report) => assert!(report.to_string().contains("error")),
            }
        }
    }
}
