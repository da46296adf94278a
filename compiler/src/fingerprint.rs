//! Tells whether a source is still the one that a schedule was tuned for.

use kiln_abi::target::AddressBits;
use kiln_ir::Report;

use crate::Options;

/// The source with its directives obeyed and its macros expanded.
pub fn preprocess(
    name: &str,
    text: &str,
    options: &Options,
    bits: AddressBits,
) -> Result<String, Report> {
    kiln_frontend::preprocess(name, text, &options.for_frontend(bits))
}

/// A hash of the tokens that [`preprocess`] gives. It follows headers and macros, but not comments,
/// layout or paths.
pub fn fingerprint(preprocessed: &str) -> String {
    let mut hasher = blake3::Hasher::new();
    for word in preprocessed.split_whitespace() {
        hasher.update(word.as_bytes()).update(b" ");
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_follows_macros_but_not_layout() {
        let of = |text, define: &str| {
            let options = Options::parse(&[define.to_owned()]).unwrap();
            fingerprint(&preprocess("a.cl", text, &options, AddressBits::Bits64).unwrap())
        };
        // Schedules that users have committed hold such hashes, so they must never change.
        assert_eq!(of("int a=N;", "-DN=1"), "56477def00bc493d");
        assert_eq!(of("int a=N;", "-DN=1"), of("int // b\n a = 1;", "-DM=2"));
        assert_ne!(of("int a=N;", "-DN=1"), of("int a=N;", "-DN=2"));
    }
}
