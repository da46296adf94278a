//! The strings of options that `clBuildProgram`, `clCompileProgram` and `clLinkProgram` take.

/// They allow more than Kiln does once a source is compiled.
const LINK_OPTIONS_WITHOUT_EFFECT: [&str; 8] = [
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-kernel-arg-info",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-unsafe-math-optimizations",
    "-g",
];

/// Splits at white space. Quotes keep a word together and are dropped, but for those of a
/// character or a string that is one word: `-DNAME="a"` defines a string, as it does for drivers.
pub fn words(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() {
        let is_macro = rest.starts_with("-D") || words.last().is_some_and(|last| last == "-D");
        let (word, after) = first_word(rest, is_macro);
        words.push(word);
        rest = after.trim_start();
    }
    words
}

fn first_word(mut rest: &str, is_macro: bool) -> (String, &str) {
    let mut word = String::new();
    while let Some(first) = rest.chars().next().filter(|c| !c.is_whitespace()) {
        rest = &rest[first.len_utf8()..];
        match first {
            '\\' if rest.starts_with(['"', ' ']) => {
                word.push_str(&rest[..1]);
                rest = &rest[1..];
            }
            '"' | '\'' if let Some((quoted, after)) = rest.split_once(first) => {
                let is_value = is_macro && word.contains('=');
                match is_value && (first == '\'' || !quoted.contains(' ')) {
                    true => word += &format!("{first}{quoted}{first}"),
                    false => word += quoted,
                }
                rest = after;
            }
            _ => word.push(first),
        }
    }
    (word, rest)
}

/// Whether to make a library, or `None` if the options are invalid.
pub fn makes_library(line: &str) -> Option<bool> {
    let words = words(line);
    let has = |option: &str| words.iter().any(|word| word == option);
    let is_library = has("-create-library");
    let is_valid = words.iter().all(|word| match word.as_str() {
        "-create-library" | "-enable-link-options" => is_library,
        other => LINK_OPTIONS_WITHOUT_EFFECT.contains(&other),
    });
    is_valid.then_some(is_library)
}
