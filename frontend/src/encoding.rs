//! Turns a file, as an editor saved it, into text.

/// Stands for bytes that could not be decoded, which only a comment or unused text may hold.
///
/// Unicode keeps this noncharacter for a program's own use, whereas a valid source may well have a
/// U+FFFD. As it is in the text, it lasts through macros and stored program binaries.
pub const UNDECODED: char = '\u{fdef}';

/// Reads UTF-16 if a byte order mark says so, and else UTF-8.
pub fn decode_source(bytes: Vec<u8>) -> String {
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(&bytes);
    if !had_errors {
        return text.into_owned();
    }
    // Appending a newline of one byte to UTF-16 leaves half a character, which loses nothing.
    let whole = text.strip_suffix(char::REPLACEMENT_CHARACTER);
    (whole.unwrap_or(&text)).replace(char::REPLACEMENT_CHARACTER, &UNDECODED.to_string())
}

/// The message for [`UNDECODED`] in `what`.
pub fn undecoded_message(what: &str) -> String {
    format!("{what} has bytes that are not valid UTF-8 (or UTF-16); save the file as UTF-8")
}
