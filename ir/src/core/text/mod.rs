//! The text form, which is MLIR's.

mod format;
mod nesting;
mod parse_attr;
mod parse_op;
mod parse_type;
mod parser;
mod print_attr;
mod printer;

pub use format::{Element, GENERIC};
pub(crate) use parse_op::parse_unverified;
pub use parser::{ParseResult, Parser};
pub use printer::Printer;
