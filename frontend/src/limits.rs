//! How large a source may be. Each limit is far above real kernels, and passing it is an error.

/// Brackets, blocks, declarators and prefix operators within one another.
pub const NESTING: usize = 256;
/// So deep a source overflows the stack of a driver's compiler.
pub const RUNAWAY_NESTING: usize = 2048;
/// Regions within one another, once jumps have become scopes and loops.
pub const REGION_NESTING: usize = 4096;
pub const INCLUDE_DEPTH: usize = 200;
pub const INCLUDES: usize = 100_000;
pub const SOURCE_BYTES: u64 = 64 << 20;
/// Tokens that the preprocessor reads from files or copies while it expands macros.
pub const TOKENS: usize = 16_000_000;
/// The text of one token made by `#` or `##`.
pub const TOKEN_BYTES: usize = 1 << 16;
/// The expressions of the functions that are kept, with their implicit conversions.
pub const EXPRESSIONS: usize = 8_000_000;
/// The ops that those become.
pub const OPS: usize = 4_000_000;
/// One variable in `private` or `local` memory.
pub const VARIABLE_BYTES: u64 = 64 << 20;
pub const TYPE_BYTES: u64 = 1 << 31;
/// All strings and static variables together, whose initial bytes are part of the program.
pub const INITIALISED_BYTES: u64 = 64 << 20;
/// What designators such as `[0 ... 9]` add.
pub const REPEATED_VALUES: u64 = 1 << 20;
pub const ERRORS: usize = 20;
pub const WARNINGS: usize = 100;
