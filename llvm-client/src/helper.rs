//! One running helper.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{self, Child, Command};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use kiln_process::message;

use crate::protocol::{DETACH, GREETING, Request, Response};

/// A program that says nothing for this long is not the helper.
const GREETING_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_GREETING_BYTES: u64 = 200;
const MAX_LOG_BYTES: u64 = 16 << 10;

pub struct Helper {
    program: PathBuf,
    /// There is none if it is detached.
    child: Option<Child>,
    /// The process that started it. A fork of that one must leave it alone.
    owner: u32,
    /// Its standard input and output. Writing to a dead helper through a pipe would raise
    /// `SIGPIPE`, which ends a C program; through a socket it is only an error.
    channel: BufReader<UnixStream>,
    /// Gives the start of its standard error, once that has closed.
    log: Option<JoinHandle<Vec<u8>>>,
    has_greeted: bool,
}

/// How a helper failed. It cannot be used again.
pub struct Failure {
    pub message: String,
    /// A signal ended it, and it had no complaint, so the request is unlikely to be the cause.
    pub was_killed: bool,
}

impl Helper {
    /// Does not wait for the program to be ready.
    pub fn start(program: PathBuf, is_detached: bool) -> io::Result<Helper> {
        let (ours, theirs) = UnixStream::pair()?;
        let (log_reader, log_writer) = io::pipe()?;
        let child = Command::new(&program)
            .args(is_detached.then_some(DETACH))
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(log_writer)
            // Ctrl-C goes to the whole process group, and the program may mean to survive it.
            .process_group(0)
            .spawn()?;
        let mut child = Some(child);
        let starter = child.take_if(|_| is_detached);
        let log = thread::Builder::new()
            .name("kiln-llvm log".into())
            .spawn(move || {
                // The program may have reaped it first.
                let _ = starter.map(|mut starter| starter.wait());
                read_log(log_reader)
            })?;
        Ok(Helper {
            program,
            child,
            owner: process::id(),
            channel: BufReader::new(ours),
            log: Some(log),
            has_greeted: false,
        })
    }

    pub fn is_usable(&mut self) -> bool {
        self.owner == process::id()
            && (self.child.as_mut()).is_none_or(|child| matches!(child.try_wait(), Ok(None)))
    }

    pub fn request(&mut self, request: Request) -> Result<Response, Failure> {
        self.exchange(request)
            .map_err(|error| self.diagnose(&error))
    }

    fn exchange(&mut self, request: Request) -> io::Result<Response> {
        if !self.has_greeted {
            self.read_greeting()?;
            self.has_greeted = true;
        }
        message::send(self.channel.get_ref(), &request)?;
        message::receive(&mut self.channel)
    }

    fn read_greeting(&mut self) -> io::Result<()> {
        let mut line = Vec::new();
        self.channel
            .get_ref()
            .set_read_timeout(Some(GREETING_TIMEOUT))?;
        if (&mut self.channel)
            .take(MAX_GREETING_BYTES)
            .read_until(b'\n', &mut line)?
            == 0
        {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        if line != GREETING.as_bytes() {
            let (said, wanted) = (
                String::from_utf8_lossy(line.trim_ascii_end()),
                GREETING.trim_end(),
            );
            return Err(io::Error::other(format!(
                "it says {said:?}, but this Kiln needs {wanted:?}"
            )));
        }
        self.channel.get_ref().set_read_timeout(None)
    }

    fn diagnose(&mut self, error: &io::Error) -> Failure {
        let mut was_signalled = false;
        let fate = match (error.kind(), self.stop()) {
            (
                ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset,
                status,
            ) => {
                was_signalled = status.is_none_or(|status| status.signal().is_some());
                status.map_or("stopped".into(), |status| format!("stopped ({status})"))
            }
            (ErrorKind::WouldBlock | ErrorKind::TimedOut, _) => "does not answer".into(),
            _ => format!("cannot be used: {error}"),
        };
        let log = self
            .log
            .take()
            .and_then(|log| log.join().ok())
            .unwrap_or_default();
        let message = format!(
            "the LLVM helper {} {fate}\n{}",
            self.program.display(),
            String::from_utf8_lossy(&log)
        );
        Failure {
            message: message.trim_end().into(),
            was_killed: was_signalled && log.is_empty(),
        }
    }

    /// A helper that is already on its way out keeps its own exit status. A detached one has none,
    /// and ends when it finds its output closed.
    fn stop(&mut self) -> Option<process::ExitStatus> {
        // These two fail only if it has gone already.
        let _ = self.channel.get_ref().shutdown(Shutdown::Both);
        let child = self.child.as_mut()?;
        let _ = child.kill();
        child.wait().ok()
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        if self.owner == process::id() {
            self.stop();
        }
    }
}

/// Reads to the end, so that the helper never blocks on a full pipe.
fn read_log(mut reader: impl Read) -> Vec<u8> {
    let mut log = Vec::new();
    // After an error, what came before it is still the best that there is to show.
    let _ = (&mut reader).take(MAX_LOG_BYTES).read_to_end(&mut log);
    let _ = io::copy(&mut reader, &mut io::sink());
    log
}
