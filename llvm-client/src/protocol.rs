//! What passes over the helper's standard input and output.
//!
//! The helper first writes [`GREETING`]. Then each request gets one response. Both are frames: a
//! tag byte, the length as eight little-endian bytes, and that many bytes.

use std::io::{self, ErrorKind, Read, Write};

use kiln_abi::gpu::GpuArch;
use kiln_abi::target::VectorIsa;

/// Both ends must have the same one. The last number counts changes to the protocol.
pub const GREETING: &str = concat!("kiln-llvm ", env!("CARGO_PKG_VERSION"), " protocol 3\n");

/// What to make of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Output {
    /// The text of the llvm dialect. This and the next are made of a [`File`](crate::import::File).
    Import,
    /// LLVM IR as text.
    Disassembly,
    /// LLVM IR as text, not optimised.
    Text,
    /// LLVM IR as bitcode, not optimised.
    Bitcode,
    /// An x86-64 ELF object: position-independent, in the small code model.
    HostObject(VectorIsa),
    /// The assembly text of that object.
    HostAssembly(VectorIsa),
    /// PTX for NVIDIA, or a relocatable code object for AMD.
    Gpu(GpuJob),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GpuJob {
    pub arch: GpuArch,
    pub optimize: bool,
    /// Division and square roots of `float` are rounded correctly.
    pub exact_division: bool,
    /// Arithmetic on `float` takes denormal numbers for zero.
    pub flushes_denormals: bool,
}

impl GpuJob {
    fn line(self) -> String {
        format!(
            "{} {} {} {}",
            self.arch, self.optimize, self.exact_division, self.flushes_denormals
        )
    }

    fn from_line(line: &str) -> Option<GpuJob> {
        let mut words = line.split(' ');
        Some(GpuJob {
            arch: words.next()?.parse().ok()?,
            optimize: words.next()?.parse().ok()?,
            exact_division: words.next()?.parse().ok()?,
            flushes_denormals: words.next()?.parse().ok()?,
        })
    }
}

/// The tag of a request is the position of its output here.
const OUTPUTS: [Output; 10] = [
    Output::Text,
    Output::Bitcode,
    Output::HostObject(VectorIsa::Sse2),
    Output::HostObject(VectorIsa::Avx2),
    Output::HostObject(VectorIsa::Avx512),
    Output::Import,
    Output::Disassembly,
    Output::HostAssembly(VectorIsa::Sse2),
    Output::HostAssembly(VectorIsa::Avx2),
    Output::HostAssembly(VectorIsa::Avx512),
];

/// The tag of a request whose first line is a [`GpuJob`].
const GPU: u8 = u8::MAX;

const DONE: u8 = 0;
const FAILED: u8 = 1;

/// What was asked for, or why there is none.
pub type Response = Result<Vec<u8>, String>;

pub fn write_request(writer: &mut impl Write, module: &str, output: Output) -> io::Result<()> {
    if let Output::Gpu(job) = output {
        return write_frame(writer, GPU, format!("{}\n{module}", job.line()).as_bytes());
    }
    let tag = OUTPUTS
        .iter()
        .position(|&known| known == output)
        .ok_or(ErrorKind::Unsupported)?;
    write_frame(writer, tag as u8, module.as_bytes())
}

/// The text of a module and what to make of it, or `None` if there are no more requests.
pub fn read_request(reader: &mut impl Read) -> io::Result<Option<(String, Output)>> {
    let Some((tag, bytes)) = read_frame(reader)? else {
        return Ok(None);
    };
    let module = String::from_utf8(bytes).map_err(|_| ErrorKind::InvalidData)?;
    if tag == GPU {
        let (line, module) = module.split_once('\n').ok_or(ErrorKind::InvalidData)?;
        let job = GpuJob::from_line(line).ok_or(ErrorKind::InvalidData)?;
        return Ok(Some((module.into(), Output::Gpu(job))));
    }
    let output = *OUTPUTS
        .get(usize::from(tag))
        .ok_or(ErrorKind::InvalidData)?;
    Ok(Some((module, output)))
}

pub fn write_response(writer: &mut impl Write, response: &Response) -> io::Result<()> {
    match response {
        Ok(bytes) => write_frame(writer, DONE, bytes),
        Err(message) => write_frame(writer, FAILED, message.as_bytes()),
    }
}

pub fn read_response(reader: &mut impl Read) -> io::Result<Response> {
    match read_frame(reader)?.ok_or(ErrorKind::UnexpectedEof)? {
        (DONE, bytes) => Ok(Ok(bytes)),
        (FAILED, message) => Ok(Err(String::from_utf8_lossy(&message).into_owned())),
        _ => Err(ErrorKind::InvalidData.into()),
    }
}

fn write_frame(writer: &mut impl Write, tag: u8, bytes: &[u8]) -> io::Result<()> {
    let length = (bytes.len() as u64).to_le_bytes();
    writer.write_all(&[&[tag][..], &length, bytes].concat())?;
    writer.flush()
}

fn read_frame(reader: &mut impl Read) -> io::Result<Option<(u8, Vec<u8>)>> {
    let (mut tag, mut length, mut bytes) = ([0], [0; 8], Vec::new());
    match reader.read_exact(&mut tag) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
        other => other?,
    }
    reader.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    // The buffer grows with what arrives, so a wrong length allocates nothing.
    if (reader.take(length).read_to_end(&mut bytes)? as u64) < length {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    Ok(Some((tag[0], bytes)))
}
