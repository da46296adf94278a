//! Lets one process run helpers for others, over a Unix socket.
//!
//! The layer lives in somebody else's program. A helper that was that program's child would
//! inherit its descriptors, hold up its `wait` and raise its `SIGCHLD`. So `kiln exec` keeps the
//! helpers. Each request has a connection of its own, which leaves nothing for a fork to share.

use std::io;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::thread;

use crate::protocol::{self, Response};
use crate::{Client, Output};

/// Answers for as long as the process lives. A connection with no request starts a helper.
pub(crate) fn serve(listener: &UnixListener, client: &'static Client) {
    for mut stream in listener.incoming().flatten() {
        let answer = move || {
            let Some((text, output)) = protocol::read_request(&mut stream)? else {
                client.prestart();
                return Ok(());
            };
            let response = client.request(&text, output).map_err(|report| {
                let message = report.to_string();
                message.strip_prefix("error: ").unwrap_or(&message).into()
            });
            protocol::write_response(&mut stream, &response)
        };
        // If this or the answer fails, the other end sees the connection close.
        let _ = thread::Builder::new().spawn(answer);
    }
}

pub(crate) fn request(socket: &Path, text: &str, output: Output) -> io::Result<Response> {
    let mut stream = UnixStream::connect(socket)?;
    protocol::write_request(&mut stream, text, output)?;
    protocol::read_response(&mut stream)
}

pub(crate) fn prestart(socket: &Path) -> io::Result<()> {
    UnixStream::connect(socket).map(drop)
}
