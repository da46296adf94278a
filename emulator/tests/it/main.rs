//! The emulator against NVIDIA's own compiler, and on code that breaks the ISA's rules.

mod faults;
mod nvrtc;

use kiln_emulator::{Counts, Grid, Memory, Module, Parameter, Result, launch};
use kiln_testing::drivers;

/// Runs the kernel `k`, whose one parameter is a buffer that starts as `words`.
fn run(ptx: &str, [blocks, threads]: [u32; 2], words: &[u32]) -> Result<(Vec<u32>, Counts)> {
    let (memory, mut counts) = (&mut Memory::new(), Counts::default());
    let module = Module::load(ptx, memory)?;
    let address = memory.allocate(words.iter().flat_map(|word| word.to_le_bytes()).collect());
    let grid = Grid {
        blocks: [blocks, 1, 1],
        threads: [threads, 1, 1],
        ..Grid::default()
    };
    let kernel = module.kernel("k").expect("it has the kernel");
    launch(
        &module,
        kernel,
        &grid,
        &[Parameter::Address(address)],
        memory,
        &mut counts,
    )?;
    let bytes = memory.bytes(address, 4 * words.len()).expect("it is there");
    let words = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word));
    Ok((words.collect(), counts))
}
