//! Sends a request to a relay, the process that runs helpers for this one.

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;

use kiln_process::message;

use crate::protocol::{GREETING, Request, Response};

pub(crate) fn request(socket: &Path, request: Request) -> io::Result<Response> {
    let stream = connect(socket)?;
    message::send(&stream, &request)?;
    // Or a relay of another version might wait for more.
    stream.shutdown(Shutdown::Write)?;
    message::receive(&stream)
}

pub(crate) fn prestart(socket: &Path) -> io::Result<()> {
    connect(socket).map(drop)
}

fn connect(socket: &Path) -> io::Result<UnixStream> {
    let mut stream = UnixStream::connect(socket)?;
    stream.write_all(GREETING.as_bytes())?;
    Ok(stream)
}
