//! What the numbers in instrumented code stand for.

use std::ops::Range;

use crate::image::ImageKind;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub kernel: String,
    /// First come [`Plan::NOWHERE`] and [`Plan::TRUSTED`], then one for each kernel argument.
    pub objects: Vec<Object>,
    /// How many arguments the source gives the kernel. A launch may pass more.
    pub arguments: usize,
    pub sites: Vec<Site>,
}

impl Plan {
    /// The object of a null or wild pointer. It has no bytes.
    pub const NOWHERE: usize = 0;
    /// The object of a pointer that Kiln's own code made, such as one to an image's pixels.
    pub const TRUSTED: usize = 1;
    pub const FIRST_ARGUMENT: usize = 2;
    /// A trusted pointer is taken to be this far into an object of twice the size.
    pub const TRUSTED_OFFSET: usize = 1 << 61;
    pub const MAX_SITES: usize = 1 << 21;
}

/// An argument or a variable.
#[derive(Clone, Debug)]
pub struct Object {
    pub name: String,
    pub memory: Memory,
    /// In bytes. That of a buffer or `local` argument comes with the launch.
    pub size: usize,
    /// The bytes of one element, if the type is known.
    pub element: Option<usize>,
    /// For a private variable: its marks follow it, after a spare byte.
    pub has_marks: bool,
    /// The code tells the checker nothing of some reads, as no work-item writes there.
    pub has_unwatched_reads: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// With constant memory.
    Global,
    Local,
    Private,
}

/// One access, barrier or other use in the code.
#[derive(Clone, Debug)]
pub struct Site {
    /// Where it is in the sources, as the compiler counts.
    pub position: u32,
    pub access: AccessKind,
    pub size: usize,
    pub align: usize,
    /// The bytes that matter: `p[i].x` loads a whole vector, but reads one lane.
    pub parts: Vec<Range<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    /// A read of a struct, which may have padding that was never written.
    Copy,
    /// A read that is atomic, or only a guess for an atomic that follows.
    Peek,
    Write,
    /// An atomic that ignores what was there.
    AtomicWrite,
    Atomic,
    Barrier,
    /// These three are uses of a value, which must have been set.
    Branch,
    Address,
    Output,
    /// An index into a row or a member. The site's size is its length.
    Subscript,
    Texel(TexelAccess),
    AsyncCopy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelAccess {
    pub kind: ImageKind,
    pub class: TexelClass,
    pub writes: bool,
    /// As its coordinates.
    pub has_floats: bool,
}

/// What the built-in takes a channel for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TexelClass {
    Float,
    Signed,
    Unsigned,
}

impl TexelClass {
    pub const fn name(self) -> &'static str {
        match self {
            TexelClass::Float => "float",
            TexelClass::Signed => "int",
            TexelClass::Unsigned => "uint",
        }
    }
}

impl AccessKind {
    pub const fn writes(self) -> bool {
        matches!(
            self,
            AccessKind::Write | AccessKind::AtomicWrite | AccessKind::Atomic
        )
    }
}
