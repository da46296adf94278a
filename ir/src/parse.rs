//! From text to a module that can be trusted.

use crate::core::text::parse_unverified;
use crate::{Dialect, Module, Report, verify};

/// Reads and verifies a module made of the ops of `dialects`. `name` is for messages.
pub fn parse(name: &str, text: &str, dialects: &[&Dialect]) -> Result<Module, Report> {
    let module = parse_unverified(name, text, dialects)?;
    verify(&module).map(|()| module)
}
