//! Lets one process run helpers for others, over a Unix socket.
//!
//! The layer lives in somebody else's program. A helper that was that program's child would
//! inherit its descriptors, hold up its `wait` and raise its `SIGCHLD`. So `kiln exec` keeps the
//! helpers. Each request has a connection of its own, which leaves nothing for a fork to share.

use std::io::{self, ErrorKind, Read};
use std::os::unix::net::{UnixListener, UnixStream};
use std::thread;

use kiln_process::message::{self, Frame};

use crate::client::Client;
use crate::protocol::{GREETING, Response};

/// Answers for as long as the process lives.
pub(crate) fn serve(listener: &UnixListener, client: &'static Client) {
    for stream in listener.incoming().flatten() {
        // If this or the answer fails, the other end sees the connection close.
        let _ = thread::Builder::new().spawn(move || answer(&stream, client));
    }
}

/// A connection with no request starts a helper.
fn answer(mut stream: &UnixStream, client: &Client) -> io::Result<()> {
    let mut greeting = [0; GREETING.len()];
    stream.read_exact(&mut greeting)?;
    // A layer of another version then starts a helper itself, and reports that one's version.
    if greeting != GREETING.as_bytes() {
        return Err(ErrorKind::InvalidData.into());
    }
    let Ok(frame) = Frame::read(stream) else {
        client.prestart();
        return Ok(());
    };
    let response: Response = client.request(frame.decode()?).map_err(|report| {
        let message = report.to_string();
        message.strip_prefix("error: ").unwrap_or(&message).into()
    });
    message::send(stream, &response)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::protocol::{Output, Request};
    use crate::relay_client::request;

    #[test]
    fn the_relay_answers_its_own_version_and_hangs_up_on_another() {
        let folder = tempfile::tempdir().unwrap();
        let (socket, helper) = (folder.path().join("relay"), folder.path().join("absent"));
        let listener = UnixListener::bind(&socket).unwrap();
        let client = &*Box::leak(Box::new(Client::with_program(helper)));
        thread::spawn(move || serve(&listener, client));

        let response = request(
            &socket,
            Request::Translate(crate::protocol::Translation::new("", Output::Text)),
        )
        .unwrap();
        assert!(response.is_err_and(|why| why.starts_with("cannot start the LLVM helper")));

        let mut stream = UnixStream::connect(&socket).unwrap();
        stream.write_all(&[b'?'; GREETING.len()]).unwrap();
        assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    }
}
