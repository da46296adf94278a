//! Turns a file, as an editor saved it, into text.

/// Reads UTF-16 if a byte order mark says so, else UTF-8, else Latin-1.
pub fn decode_source(bytes: Vec<u8>) -> String {
    let unit: fn([u8; 2]) -> u16 = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => {
            return String::from_utf8(bytes)
                .unwrap_or_else(|error| error.as_bytes().iter().map(|&b| char::from(b)).collect());
        }
    };
    let units: Vec<u16> = bytes[2..]
        .as_chunks()
        .0
        .iter()
        .map(|&pair| unit(pair))
        .collect();
    String::from_utf16_lossy(&units)
}
