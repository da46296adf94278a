//! What can go wrong before a job is ready to run.

use std::io;

use kiln_ir::Report;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Compile(Report),
    #[error("cannot load the kernel's code: {0}")]
    Load(String),
    #[error("cannot allocate local and private memory: {0}")]
    Arena(io::Error),
    /// Names the kernel, the variant and the byte.
    #[error("other bits for {0}")]
    VariantsDiffer(String),
}

impl From<Report> for Error {
    fn from(report: Report) -> Error {
        Error::Compile(report)
    }
}
