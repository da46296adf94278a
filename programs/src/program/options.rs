//! The strings of options that `clBuildProgram`, `clCompileProgram` and `clLinkProgram` take.

/// They allow more than Kiln does once a source is compiled.
const LINK_OPTIONS_WITHOUT_EFFECT: [&str; 9] = [
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-kernel-arg-info",
    "-cl-no-signed-zeroes",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-unsafe-math-optimizations",
    "-g",
];

/// Splits at white space, as Intel's runtime does. Double quotes keep a word together and are
/// dropped. A backslash takes the meaning from a double quote, a space or another backslash, and
/// else stays. Single quotes mean nothing here, as they belong to character constants.
pub fn words(line: &str) -> Vec<String> {
    let (mut words, mut is_quoted) = (vec![String::new()], false);
    let mut rest = line.chars().peekable();
    while let Some(next) = rest.next() {
        let last = words.len() - 1;
        match next {
            '"' => is_quoted = !is_quoted,
            '\\' => words[last].push(rest.next_if(|c| "\" \\".contains(*c)).unwrap_or(next)),
            _ if next.is_whitespace() && !is_quoted => words.push(String::new()),
            _ => words[last].push(next),
        }
    }
    words.retain(|word| !word.is_empty());
    words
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
