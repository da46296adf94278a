//! Runs a grid: its blocks one after another, and their threads in turns.

mod convergence;
mod printf;
mod requests;
mod texture;
mod thread;
mod warp;

use std::ops::Range;

use self::convergence::Order;
use self::requests::Requests;
pub use self::requests::Traffic;
pub use self::texture::Image;
use self::thread::{State, Thread};
use crate::Result;
use crate::memory::{DYNAMIC_SHARED, GARBAGE, Memory, Space, window};
use crate::ptx::{Module, Role};
use crate::sampler::Sampler;

const WARP_SIZE: usize = 32;

/// The unused bytes before each block of shared memory that a parameter asks for.
const GAP: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    /// The bytes of `.extern .shared`.
    pub dynamic_shared: usize,
    /// `%envreg0` and those after it.
    pub environment: [u32; 32],
}

/// What a kernel is given.
#[derive(Clone)]
pub enum Parameter {
    Bytes(Vec<u8>),
    /// A global address.
    Address(u64),
    /// So many bytes of shared memory.
    Shared(usize),
    /// Likewise, but at the start of shared memory, whatever else lies there.
    SharedAtZero(usize),
    Image(Image),
    Sampler(Sampler),
}

/// What all threads did, added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub instructions: u64,
    /// Accesses to global and constant memory, and to images.
    pub global: u64,
    pub shared: u64,
    pub local: u64,
    /// Only if [`Counts::has_requests`]: the warps' requests to global memory, and to shared memory.
    pub sectors: Traffic,
    pub banks: Traffic,
    /// Counting them is slow.
    pub has_requests: bool,
}

/// All that the threads of a block share.
struct Block<'a> {
    module: &'a Module,
    grid: &'a Grid,
    position: [u32; 3],
    memory: &'a mut Memory,
    parameters: Vec<u8>,
    images: Vec<(Role, Image)>,
    shared: Vec<u8>,
    /// Whether each byte of shared memory is in a variable.
    is_declared: Vec<bool>,
    counts: &'a mut Counts,
    requests: Requests,
    /// The lanes of the warp at hand that run together, if warps are kept together.
    active: u32,
}

/// Runs the function of `module` that has the number `kernel`. The error names the thread and the line.
pub fn launch(
    module: &Module,
    kernel: usize,
    grid: &Grid,
    parameters: &[Parameter],
    memory: &mut Memory,
    counts: &mut Counts,
) -> Result<()> {
    let mut block = Block {
        module,
        grid,
        position: [0; 3],
        memory,
        parameters: Vec::new(),
        images: Vec::new(),
        shared: Vec::new(),
        is_declared: Vec::new(),
        counts,
        requests: Requests::default(),
        active: 0,
    };
    let orders = convergence::orders(module);
    module
        .shared
        .iter()
        .for_each(|variable| block.declare(variable.clone()));
    if grid.dynamic_shared > 0 {
        block.declare(DYNAMIC_SHARED..DYNAMIC_SHARED + grid.dynamic_shared);
    }
    block.bind(kernel, parameters)?;
    let mut threads: Vec<Thread> = positions(grid.threads)
        .enumerate()
        .map(Thread::new)
        .collect();
    // Nothing may rely on the order of blocks, so the last goes first.
    for position in positions(grid.blocks).rev() {
        block.position = position;
        block.shared.fill(GARBAGE);
        threads
            .iter_mut()
            .for_each(|thread| thread.start(module, kernel));
        let name = &module.functions[kernel].name;
        (block.run(&mut threads, orders.as_deref()))
            .map_err(|error| format!("`{name}`, block {position:?}, {error}"))?;
    }
    Ok(())
}

fn positions([x, y, z]: [u32; 3]) -> impl DoubleEndedIterator<Item = [u32; 3]> {
    (0..z).flat_map(move |k| (0..y).flat_map(move |j| (0..x).map(move |i| [i, j, k])))
}

impl Block<'_> {
    fn declare(&mut self, bytes: Range<usize>) {
        self.shared.resize(bytes.end, GARBAGE);
        self.is_declared.resize(bytes.start, false);
        self.is_declared.resize(bytes.end, true);
    }

    fn bind(&mut self, kernel: usize, parameters: &[Parameter]) -> Result<()> {
        let formals = &self.module.functions[kernel].parameters;
        if formals.len() != parameters.len() {
            return Err(format!("the kernel takes {} parameters", formals.len()));
        }
        for (position, (formal, parameter)) in formals.iter().zip(parameters).enumerate() {
            let word = |number: u64| number.to_le_bytes().to_vec();
            let bytes = match (formal.role, parameter) {
                (Role::Bytes, Parameter::Bytes(bytes)) => bytes.clone(),
                (Role::Pointer(..), Parameter::Address(0)) => word(0),
                (Role::Pointer(Space::Const, _), &Parameter::Address(address)) => {
                    word(address + window(Space::Const))
                }
                (Role::Pointer(Space::Global, _) | Role::Bytes, &Parameter::Address(address)) => {
                    word(address)
                }
                (Role::Pointer(Space::Shared, align), &Parameter::Shared(size)) => {
                    // It gets no more alignment than it asks for.
                    let gap = if self.shared.is_empty() {
                        0
                    } else {
                        GAP + align as usize
                    };
                    let start = self.shared.len().next_multiple_of(2 * align as usize) + gap;
                    let start = start.next_multiple_of(align as usize);
                    self.declare(start..start + size);
                    word(start as u64)
                }
                (Role::Pointer(Space::Shared, _), &Parameter::SharedAtZero(size)) => {
                    self.declare(0..size.max(self.shared.len()));
                    word(0)
                }
                (Role::Texture | Role::Surface, &Parameter::Image(image)) => {
                    self.images.push((formal.role, image));
                    word(self.images.len() as u64 - 1)
                }
                (Role::Sampler, Parameter::Sampler(sampler)) => word(sampler.bits()),
                _ => Vec::new(),
            };
            if bytes.len() != formal.bytes.len() {
                return Err(format!(
                    "parameter {position} is given something of another kind or size"
                ));
            }
            self.parameters.resize(formal.bytes.start, GARBAGE);
            self.parameters.extend(bytes);
        }
        Ok(())
    }

    /// With `orders`, only the threads that are furthest behind run. Tells whether any did.
    fn take_turns(&mut self, warp: &mut [Thread], orders: Option<&[Order]>) -> Result<bool> {
        let progress = Vec::from_iter(warp.iter().map(|thread| {
            let progress = || orders.map_or(Vec::new(), |orders| thread.progress(orders));
            (thread.state == State::Running).then(progress)
        }));
        let least = progress.iter().flatten().min();
        let lanes =
            (0..warp.len()).filter(|&lane| least.is_some() && progress[lane].as_ref() == least);
        let active = lanes.clone().map(|lane| 1 << lane).sum();
        for lane in lanes {
            let thread = &mut warp[lane];
            let outcome = match orders {
                Some(orders) => thread.run_with(active, orders, self),
                None => thread.take_turn(self),
            };
            outcome.map_err(|error| thread.locate(self.module, &error))?;
        }
        Ok(active != 0)
    }

    fn run(&mut self, threads: &mut [Thread], orders: Option<&[Order]>) -> Result<()> {
        loop {
            let mut has_moved = false;
            for warp in threads.chunks_mut(WARP_SIZE) {
                has_moved |= self.take_turns(warp, orders)?;
                has_moved |= warp::exchange(warp, self)?;
            }
            if has_moved {
                continue;
            }
            self.requests.settle(self.counts);
            if threads.iter().all(|thread| thread.state == State::Exited) {
                return Ok(());
            }
            for warp in threads.chunks_mut(WARP_SIZE) {
                warp::pass_barrier(warp, self.module)?;
            }
        }
    }
}
