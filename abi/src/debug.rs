//! What ties code to its source, for debuggers, profilers and reports of crashes.
//!
//! Every number that names a file, type, scope or location is a position in its list.

use kiln_ir::Name;
use serde::{Deserialize, Serialize};

/// An attribute of a `cir.alloca`: its position in [`Declarations::variables`].
pub const VARIABLE: Name = Name("kiln.variable");

/// Host code calls this with the address of the work-item's *frame*, which holds all its variables.
/// The back end turns the call into a note of that address.
pub const FRAME_SYMBOL: &str = "kiln.debug.frame";

/// The variables of a program, as its source declares them.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    pub variables: Vec<Declaration>,
    pub types: Vec<Type>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub ty: u32,
    /// A parameter's position, from one.
    pub argument: Option<u32>,
    /// The position in the sources at which its block ends, unless that is the function's.
    pub scope_end: Option<u32>,
    /// Its memory holds only its address.
    pub is_indirect: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Type {
    Number {
        name: String,
        bytes: u64,
        encoding: Encoding,
    },
    /// `None` stands for `void`.
    Pointer(Option<u32>),
    Array {
        element: u32,
        length: u64,
        bytes: u64,
        is_vector: bool,
    },
    Record {
        name: String,
        bytes: u64,
        is_union: bool,
        members: Vec<Member>,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Encoding {
    Boolean,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub ty: u32,
    pub offset: u64,
    pub bytes: u64,
}

/// It goes with one module of the llvm dialect.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DebugInfo {
    /// A debugger will read it. If not, only the table of lines is wanted.
    pub is_for_debugger: bool,
    pub files: Vec<String>,
    pub scopes: Vec<Scope>,
    pub locations: Vec<Location>,
    /// The location of each of the module's ops, in the order of `Module::nested_ops`.
    pub ops: Vec<Option<u32>>,
    pub variables: Vec<Variable>,
    pub types: Vec<Type>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Scope {
    /// A function that has been inlined.
    Function { name: String, file: u32, line: u32 },
    /// From a variable's declaration to the end of its block.
    Block { parent: u32, file: u32, line: u32 },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// Its scope, and the location of the call that it was inlined at. With neither, its scope is
    /// the function that its op is in.
    pub inlined: Option<(u32, u32)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub declaration: Declaration,
    pub location: u32,
    /// In the frame.
    pub offset: u64,
}
