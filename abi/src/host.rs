//! The contract between host code and the runtime that calls it.

use std::str::FromStr;

use kiln_ir::Name;
use serde::{Deserialize, Serialize};

use crate::image::{Format, SamplerMode};

/// What is known of a launch when its code is compiled. Code is only right for launches
/// with these facts. The default is that nothing is known.
///
/// Code that a driver finishes uses only `local_size`, `global_size`, `disjoint`, `aligned` and `scalars`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LaunchFacts {
    /// The launch's dimension whose neighbouring work-items share a vector. It trades places with
    /// dimension 0, in `local_size`, in the [`Grid`] and among a [`GroupFunction`]'s parameters.
    pub lane_dimension: usize,
    pub local_size: [u32; 3],
    /// Host code does not ask.
    pub global_size: Option<[usize; 3]>,
    /// The code takes any local size that has no more work-items than `local_size`, which lies along x.
    pub any_size: bool,
    /// The last group along y may have fewer rows. Only for a kernel that does not observe groups.
    pub ragged: bool,
    /// In each dimension the global offset plus the global size is at most [`LIMIT_30_BITS`],
    /// and so is the size in bytes of each buffer and image. Then an index of an access in bounds
    /// fits in 32 bits. That says nothing of what a pointer in memory leads to, so the compiler
    /// ignores this fact in a kernel that follows one.
    pub fits_30_bits: bool,
    /// No two buffer arguments share a byte. An image, or a pointer in memory, may overlap any.
    pub disjoint: bool,
    /// Each buffer argument starts at a multiple of [`LaunchFacts::BUFFER_ALIGN`]. Host code does not ask.
    pub aligned: bool,
    /// The buffers are so long, and the groups so wide, that a loop which strides by the global size,
    /// or writes down columns, is best run a round at a time. Any launch is right either way.
    pub lockstep: bool,
    /// Each thread gets so few neighbouring work-items that vectors of them would be nearly empty.
    /// Any launch is right either way.
    pub few_lanes: bool,
    /// Each work-item has so much of a buffer that its loops are likely to be long. Any launch is right
    /// either way.
    pub long_loops: bool,
    /// The values of some integer arguments, by position.
    pub scalars: Vec<(usize, i64)>,
    /// One for each image and sampler argument, in order, or none for code that takes any.
    pub handles: Vec<HandleFact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum HandleFact {
    Image(Format),
    Sampler(SamplerMode),
}

impl LaunchFacts {
    /// The `local_size` of launches on a device that may have any. Host code has `any_size`.
    pub const ANY_LOCAL_SIZE: [u32; 3] = [0; 3];

    /// That of a GPU's widest access.
    pub const BUFFER_ALIGN: u64 = 16;

    /// The facts of an everyday launch: within 30 bits, on disjoint buffers, with no scalar fixed.
    pub fn usual(local_size: [u32; 3]) -> LaunchFacts {
        LaunchFacts {
            lane_dimension: 0,
            local_size,
            global_size: None,
            any_size: false,
            ragged: false,
            fits_30_bits: true,
            disjoint: true,
            aligned: false,
            lockstep: false,
            few_lanes: false,
            long_loops: false,
            scalars: Vec::new(),
            handles: Vec::new(),
        }
    }

    /// These facts, for groups of any shape up to about the same size.
    pub fn for_any_size(&self) -> LaunchFacts {
        /// Most launches have smaller groups, and so share their code.
        const LEAST_CAPACITY: u32 = 256;
        let items = self.local_size.iter().product::<u32>().next_power_of_two();
        LaunchFacts {
            local_size: [items.max(LEAST_CAPACITY), 1, 1],
            any_size: true,
            ragged: false,
            lockstep: false,
            ..self.clone()
        }
    }

    /// The few of these facts that even baseline code needs.
    pub fn for_baseline(&self) -> LaunchFacts {
        LaunchFacts {
            fits_30_bits: false,
            disjoint: false,
            few_lanes: false,
            long_loops: false,
            scalars: Vec::new(),
            ..self.for_any_size()
        }
    }

    /// Whether code for these facts is right for a launch that has `others`.
    pub fn follow_from(&self, others: &LaunchFacts) -> bool {
        let items = |facts: &LaunchFacts| facts.local_size.iter().product::<u32>();
        let has_size = match self.any_size {
            true => items(others) <= items(self),
            false => {
                !others.any_size
                    && (self.local_size, self.lockstep) == (others.local_size, others.lockstep)
                    && self.ragged >= others.ragged
            }
        };
        has_size
            && (self.lane_dimension, &self.handles) == (others.lane_dimension, &others.handles)
            && self.fits_30_bits <= others.fits_30_bits
            && self.disjoint <= others.disjoint
            && (self.scalars.iter()).all(|scalar| others.scalars.contains(scalar))
    }
}

/// What a kernel's code says about the facts that are worth knowing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaunchHints {
    /// If not, every local size gives the same result.
    pub observes_groups: bool,
    /// Each loop has a constant trip count, so one launch tells how long a group takes in the next.
    pub has_fixed_cost: bool,
    /// The dimension along which vectors are cheapest.
    pub lane_dimension: usize,
    /// Rows of work-items repeat the same loads in a loop, which tall groups make only once.
    pub packs: bool,
    /// Some loop strides through memory by the global size, or writes down columns.
    pub lockstep: bool,
    /// It has loops of unknown length, and its work-items would lose nothing by running one at a time.
    pub has_own_loops: bool,
    /// The integer arguments that the code divides by, by position.
    pub divisors: Vec<usize>,
    /// Those that are strides, trip counts or switches. Only a small value makes better code.
    pub control_args: Vec<usize>,
    pub work: Work,
}

/// About how many ops one work-item runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    /// Those outside all loops, or in loops of constant trip counts.
    pub fixed: u64,
    /// Those in one round of the other loops.
    pub each_round: u64,
    /// The integer arguments that the trip counts of those depend on, by position.
    pub bounds: Vec<usize>,
    /// The buffers that those loops may go through, by position.
    pub buffers: Vec<usize>,
}

/// How much time went into making host code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tier {
    Baseline,
    Optimised,
}

impl Tier {
    pub const ALL: [Tier; 2] = [Tier::Baseline, Tier::Optimised];

    pub const fn name(self) -> &'static str {
        match self {
            Tier::Baseline => "baseline",
            Tier::Optimised => "optimised",
        }
    }
}

impl FromStr for Tier {
    type Err = ();

    fn from_str(name: &str) -> Result<Tier, ()> {
        (Tier::ALL.into_iter().find(|tier| tier.name() == name)).ok_or(())
    }
}

/// A way to depart from the cost model's choices, which timing may show to be faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Lean {
    /// Where vectors gain little by the model, or work lane by lane, they are not used.
    Scalar,
    /// Where they lose by the model, they are used.
    Vector,
    /// The source's vectors are kept if they would be split, and split if they would be kept.
    OtherVectors,
    /// Each value gets half the registers.
    Narrow,
    Wide,
    /// Rows of work-items do not run together.
    Flat,
    Tall,
}

impl Lean {
    /// Those that gain most often come first.
    pub const ALL: [Lean; 7] = [
        Lean::Scalar,
        Lean::Vector,
        Lean::OtherVectors,
        Lean::Narrow,
        Lean::Wide,
        Lean::Flat,
        Lean::Tall,
    ];

    /// Whether `later` would only undo this.
    pub fn excludes(self, later: Lean) -> bool {
        use Lean::*;
        matches!(
            (self, later),
            (Scalar, Vector) | (Narrow, Wide) | (Flat, Tall)
        )
    }

    pub const fn name(self) -> &'static str {
        match self {
            Lean::Scalar => "scalar",
            Lean::Vector => "vector",
            Lean::OtherVectors => "other_vectors",
            Lean::Narrow => "narrow",
            Lean::Wide => "wide",
            Lean::Flat => "flat",
            Lean::Tall => "tall",
        }
    }
}

/// Ends the name of a function that holds a built-in which seldom runs.
pub const OUT_OF_LINE_SUFFIX: &str = ".each";

/// An attribute of a module: in host code, its longest functions are not optimised.
pub const FAST_COMPILE: Name = Name("kiln.fast_compile");

/// An attribute of a module: some work-items run one at a time, so their own code is worth vectorising.
pub const SCALAR_ITEMS: Name = Name("kiln.scalar_items");

/// An attribute of a module: its host code is wanted at once, however slowly it runs.
pub const BASELINE: Name = Name("kiln.baseline");

/// An attribute of a module: LLVM is to put the vectoriser's variables in registers, and optimise no further.
pub const VECTOR_BASELINE: Name = Name("kiln.vector_baseline");

/// With fewer rows in a group, packing what they share costs more than it saves.
pub const MIN_PACKING_ROWS: u32 = 16;

/// See [`LaunchFacts::fits_30_bits`].
pub const LIMIT_30_BITS: u64 = 1 << 30;

/// The alignment of the argument block, of the arena, and of each `local` argument in it.
pub const BLOCK_ALIGN: usize = 128;

/// The bytes that must lie on either side of the `local` arguments. Vector code may read them and
/// write them back, where a mask would be slower.
pub const SLACK: usize = 256;

/// The shape of a launch. Unused dimensions have one group and offset zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Grid {
    pub global_size: [u64; 3],
    pub num_groups: [u64; 3],
    pub global_offset: [u64; 3],
    pub work_dim: u64,
    pub local_size: [u64; 3],
}

/// Runs the work-groups `(x_begin..x_end, y, z)`, of which there is at least one.
///
/// `args` is laid out as [`EntryLayout::arg_offsets`] says. `arena` is scratch memory that no
/// other thread uses during the call.
pub type GroupFunction = unsafe extern "C" fn(
    args: *const u8,
    grid: *const Grid,
    arena: *mut u8,
    x_begin: u64,
    x_end: u64,
    y: u64,
    z: u64,
);

/// What the caller of one [`GroupFunction`] must provide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryLayout {
    pub symbol: String,
    /// Where each kernel argument lies in the argument block. A buffer is its 8-byte address, a
    /// `local` pointer is an 8-byte offset from the arena, and anything else is its own bytes.
    pub arg_offsets: Vec<usize>,
    pub args_size: usize,
    /// The bytes of the arena that the code keeps for itself, a multiple of [`BLOCK_ALIGN`]. The
    /// caller puts `local` arguments before them, so one argument block serves all variants.
    pub arena_size: usize,
    /// Runs of groups along x are fastest when their length is a multiple of this.
    pub groups_per_run: u64,
}

/// The first contents of a program's variables, which its kernels take as one more buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variables {
    pub bytes: Vec<u8>,
    /// Where an address goes, and the offset that it is the address of.
    pub pointers: Vec<(usize, usize)>,
}

/// A non-uniform launch runs as uniform parts, each of which is told of the whole. The fourth
/// entries are the answers for a dimension that no launch has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct WholeLaunch {
    pub global_size: [u64; 4],
    pub global_offset: [u64; 4],
    pub local_size: [u64; 4],
    pub num_groups: [u64; 4],
    /// The id of the part's first group.
    pub groups_before: [u64; 4],
}

impl WholeLaunch {
    /// The fields, in the order in which they lie.
    pub fn words(&self) -> [[u64; 4]; 5] {
        [
            self.global_size,
            self.global_offset,
            self.local_size,
            self.num_groups,
            self.groups_before,
        ]
    }
}

/// An image argument, as it lies in the argument block. A sampler is its 32 bits of flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ImageDescriptor {
    pub address: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    /// The width, the height, and the depth or the number of layers. Each is at least one.
    pub size: [u32; 3],
    pub order: u32,
    pub channel_type: u32,
}

impl ImageDescriptor {
    /// No texel lies this far from the start.
    pub fn bytes(self) -> u64 {
        let [_, height, slices] = self.size.map(u64::from);
        (height * self.row_pitch).max(slices * self.slice_pitch)
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let longs = [self.address, self.row_pitch, self.slice_pitch].map(u64::to_ne_bytes);
        let [width, height, slices] = self.size;
        let words = [width, height, slices, self.order, self.channel_type].map(u32::to_ne_bytes);
        [longs.as_flattened(), words.as_flattened()].concat()
    }
}

/// What host code calls for `printf`, with a format, the address of some 64-bit values and their
/// number. The values are those of the llvm dialect's `widened_lanes`.
pub const PRINTF_SYMBOL: &str = "kiln.printf";
