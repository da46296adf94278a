//! Suggestions for a misspelt name.

/// The known word that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = known.map(|known| (strsim::jaro_winkler(&word, &known.to_lowercase()), known));
    let (score, best) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.8).then_some(best)
}
