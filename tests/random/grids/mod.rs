//! Kernels that walk through memory: floating point with contraction, ranges of up to three
//! dimensions, grid-stride loops, lane arithmetic, gathers, atomics and overlapping buffers. Each
//! buffer is just as long as the launch needs, and on `native` lies against a guard page.

mod generate;
mod guarded;
mod model;
mod spell;
mod syntax;

use kiln_abi::target::VectorIsa;
use kiln_runtime::{Arg, Buffer, NdRange, Program, Queue, Result, Route};

use self::guarded::Guarded;
use self::syntax::{Argument, FAR, Integer, Kernel, Launch};
use crate::random::Random;
use crate::trial;

/// The model cannot tell what this makes of a kernel, but all variants must still agree.
pub const FAST_MATH: &str = "-cl-fast-relaxed-math";

/// Only `native` promises what it contracts, and not after `clang -O2`, which rounds a product that it folds.
pub fn may_contract(route: Route, clang: &str) -> bool {
    route == Route::Native && !clang.contains("-O2")
}

pub fn prelude(may_contract: bool) -> String {
    let contraction = if may_contract { "ON" } else { "OFF" };
    format!(
        "#pragma OPENCL FP_CONTRACT {contraction}\n{}",
        spell::PRELUDE
    )
}

pub struct Case {
    kernel: Kernel,
    launch: Launch,
    statements: usize,
    /// `None` if removing statements has made the kernel undefined.
    expected: Option<[Vec<u32>; 7]>,
    is_native: bool,
    is_exact: bool,
}

impl Case {
    pub fn new(seed: u64, removed: &[usize], route: Route, option: &str, clang: &str) -> Case {
        let (random, is_native) = (&mut Random(seed), route == Route::Native);
        let contracts =
            may_contract(route, clang) && VectorIsa::detect().is_some_and(|isa| isa.cpu().has_fma);
        let (mut kernel, launch, mut expected) = loop {
            let launch = generate::launch(random);
            let kernel = generate::kernel(seed, random, &launch, route != Route::Ptx);
            if let expected @ Some(_) = model::run(&kernel, &launch, contracts) {
                break (kernel, launch, expected);
            }
        };
        let mut statements = 0;
        syntax::remove(&mut kernel.body, removed, &mut statements);
        if !removed.is_empty() {
            expected = model::run(&kernel, &launch, contracts);
        }
        let is_exact = option != FAST_MATH;
        Case {
            kernel,
            launch,
            statements,
            expected,
            is_native,
            is_exact,
        }
    }

    fn range(&self) -> NdRange {
        let Launch {
            dimensions,
            global,
            local,
            offset,
            ..
        } = self.launch;
        NdRange {
            local: local.map(|local| local[..dimensions].to_vec()),
            ..NdRange::new(&global[..dimensions]).with_offset(&offset[..dimensions])
        }
    }

    /// What the launch leaves in buffers that start as `initial`.
    fn results(
        &self,
        initial: &[Vec<u32>],
        program: &Program,
        queue: &Queue,
    ) -> Result<Vec<Vec<u32>>> {
        use syntax::Buffer::*;
        let context = queue.context();
        let guard = |words: &Vec<u32>| Guarded::new(words, self.launch.guards_ends);
        let memory: Vec<Guarded> = initial.iter().map(guard).collect();
        let mut buffers: Vec<Buffer> = Vec::new();
        for buffer in [X, Table, P, Q, F, G, Sums] {
            let (home, first) = model::home(buffer, &self.launch);
            buffers.push(match buffers.get(home) {
                _ if self.is_native => memory[home].buffer(context, first),
                Some(whole) if first == 0 => whole.clone(),
                Some(whole) => whole.sub_buffer(4 * first..whole.size())?,
                None => Buffer::from_slice(context, &initial[home])?,
            });
        }
        let far = memory[X as usize].address().wrapping_sub(4 * FAR);
        buffers.push(Buffer::from_slice(context, &[far])?);

        let size = if matches!(self.kernel.ty, Integer::Int | Integer::Uint) {
            4
        } else {
            8
        };
        let numbers = self.launch.arguments.map(i64::to_le_bytes);
        let numbers = numbers.iter().map(|bytes| Arg::Value(&bytes[..size]));
        let args: Vec<Arg> = buffers.iter().map(Arg::Buffer).chain(numbers).collect();
        let kernel = program.kernel(&format!("k{}", self.kernel.seed))?;
        queue.launch(&kernel, &args, &self.range())?;
        queue.finish()?;
        let read = |(memory, buffer): (&Guarded, &Buffer)| match self.is_native {
            true => Ok(memory.words()),
            false => queue.read(buffer),
        };
        memory.iter().zip(&buffers).map(read).collect()
    }
}

impl trial::Case for Case {
    fn source(&self) -> String {
        format!("// {:?}\n{}", self.launch, self.kernel)
    }

    fn statements(&self) -> usize {
        self.statements
    }

    fn run(&self, program: &Program, queue: &Queue) -> Result<Option<String>> {
        let Some(expected) = &self.expected else {
            return Ok(None);
        };
        let shortest = 1 + self.launch.arguments[Argument::Shift as usize] as usize;
        let initial = |(buffer, expected): (usize, &Vec<u32>)| {
            let elements = 0..expected.len().max(shortest);
            elements
                .map(|element| model::initial(buffer, element))
                .collect()
        };
        let initial: Vec<Vec<u32>> = expected.iter().enumerate().map(initial).collect();
        let results = self.results(&initial, program, queue)?;
        let difference = |(buffer, (found, wanted)): (usize, (&Vec<u32>, &Vec<u32>))| {
            let agree = |&at: &usize| {
                let [a, b] = [found[at], wanted[at]].map(f32::from_bits);
                // Drivers differ in which zero `fmin` gives.
                found[at] == wanted[at]
                    || model::holds_floats(buffer) && (a == b || a.is_nan() && b.is_nan())
            };
            let at = (0..wanted.len()).find(|at| !agree(at))?;
            let name = spell::BUFFERS[buffer];
            Some(format!(
                "{name}[{at}] is {:#x}, not {:#x}",
                found[at], wanted[at]
            ))
        };
        let mut pairs = results.iter().zip(expected).enumerate();
        Ok(pairs.find_map(difference).filter(|_| self.is_exact))
    }
}
