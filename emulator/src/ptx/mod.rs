//! A module of PTX, read and ready to run.

mod body;
mod declarations;
mod tokens;

use std::ops::Range;

use crate::Result;
use crate::memory::{Memory, Space};
use crate::operand::Operand;
use crate::semantics::{Action, Type};

pub struct Instruction {
    pub guard: Option<Operand>,
    pub action: Action,
    pub results: Vec<Operand>,
    pub inputs: Vec<Operand>,
    pub line: usize,
}

/// What the driver must put in a kernel's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Bytes,
    /// With the alignment of what it points to.
    Pointer(Space, u64),
    Texture,
    Surface,
    Sampler,
}

#[derive(Clone)]
pub struct Formal {
    pub role: Role,
    /// In the kernel's parameters, or in the function's frame.
    pub bytes: Range<usize>,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    pub returns: Vec<Formal>,
    pub parameters: Vec<Formal>,
    /// From `.reqntid`.
    pub required_size: Option<[u32; 3]>,
    pub registers: usize,
    pub frame_size: usize,
    /// The bytes of shared memory that it declares itself.
    pub shared_size: usize,
    /// Empty if it is only declared.
    pub body: Vec<Instruction>,
}

#[derive(Default)]
pub struct Module {
    pub functions: Vec<Function>,
    /// Where the variables in shared memory lie. There are gaps between them.
    pub shared: Vec<Range<usize>>,
}

impl Module {
    /// Puts the module's variables in `memory`.
    pub fn load(text: &str, memory: &mut Memory) -> Result<Module> {
        declarations::read(text, memory)
    }

    pub fn kernel(&self, name: &str) -> Option<usize> {
        let mut functions = self.functions.iter();
        functions.position(|function| function.is_kernel && function.name == name)
    }
}

/// What a declaration says before its name.
struct Attributes {
    ty: Option<Type>,
    lanes: usize,
    align: Option<usize>,
    role: Role,
}
