//! The one framing of messages between processes: a length of eight little-endian bytes, and then
//! that many bytes of postcard.
//!
//! Give a field of bytes `#[serde(with = "serde_bytes")]`, or serde takes it a byte at a time.

use std::io::{self, ErrorKind, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub fn send(mut writer: impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    writer.write_all(&(bytes.len() as u64).to_le_bytes())?;
    writer.write_all(&bytes)?;
    writer.flush()
}

/// The error is `UnexpectedEof` if the other end has hung up.
pub fn receive<T: DeserializeOwned>(reader: impl Read) -> io::Result<T> {
    Frame::read(reader)?.decode()
}

/// A message as it arrived, from which the decoded one may borrow its large parts.
pub struct Frame(Vec<u8>);

impl Frame {
    /// The error is `UnexpectedEof` if the other end has hung up.
    pub fn read(mut reader: impl Read) -> io::Result<Frame> {
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        reader.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        // The buffer grows with what arrives, so a wrong length allocates nothing.
        match reader.take(length).read_to_end(&mut bytes)? as u64 == length {
            true => Ok(Frame(bytes)),
            false => Err(ErrorKind::UnexpectedEof.into()),
        }
    }

    pub fn decode<'a, T: Deserialize<'a>>(&'a self) -> io::Result<T> {
        postcard::from_bytes(&self.0).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_arrive_one_at_a_time() {
        let mut wire = Vec::new();
        send(&mut wire, &"text").unwrap();
        send(&mut wire, &()).unwrap();
        send(&mut wire, &Some(300)).unwrap();
        let mut reader = &wire[..];
        let first = Frame::read(&mut reader).unwrap();
        assert_eq!(first.decode::<&str>().unwrap(), "text");
        receive::<()>(&mut reader).unwrap();
        assert_eq!(receive::<Option<i32>>(&mut reader).unwrap(), Some(300));
        assert!(reader.is_empty());
    }

    #[test]
    fn a_damaged_message_is_an_error() {
        let fault = |wire: &[u8]| receive::<bool>(wire).unwrap_err().kind();
        assert_eq!(fault(b""), ErrorKind::UnexpectedEof);
        assert_eq!(fault(&[0xff; 20]), ErrorKind::UnexpectedEof);
        assert_eq!(fault(b"\x01\0\0\0\0\0\0\0\x07"), ErrorKind::InvalidData);
    }
}
