//! Tiling and interchange of counted loops, for schedules.
//!
//! Each first proves that the request is legal, and only then touches the module. The loop that
//! was asked for stays, as the outermost of the new nest.

mod addresses;
mod dependence;
mod polynomial;
mod rebuild;
mod reductions;
mod shape;

use kiln_dialects::cir::Loop;
use kiln_ir::{Module, Op, PassOptions, PassResult};

use rebuild::{Level, rebuild};
use shape::Nest;

/// Strip-mines a loop, or with two `sizes` tiles it and the loop inside it.
pub fn tile(m: &mut Module, target: Op, options: &PassOptions) -> PassResult {
    use Level::{Rounds, Tiles};
    let (sizes, lp) = (tile_sizes(options)?, as_loop(m, target)?);
    match sizes[..] {
        [size] => rebuild(m, &Nest::single(m, lp)?, &[Tiles(0, size), Rounds(0)]),
        [outer, inner] => {
            let levels = [Tiles(0, outer), Tiles(1, inner), Rounds(0), Rounds(1)];
            reorder(m, lp, &levels)?;
        }
        _ => return Err("it tiles one loop or two, so `sizes` takes one size or two".into()),
    }
    Ok(true)
}

/// Swaps a loop with the one directly inside it.
pub fn interchange(m: &mut Module, target: Op, _: &PassOptions) -> PassResult {
    reorder(
        m,
        as_loop(m, target)?,
        &[Level::Rounds(1), Level::Rounds(0)],
    )?;
    Ok(true)
}

/// Tiles reverse only pairs of rounds that an interchange reverses too, so one test serves both.
fn reorder(m: &mut Module, lp: Loop, levels: &[Level]) -> Result<(), String> {
    let nest = Nest::pair(m, lp)?;
    dependence::check(m, &nest)?;
    let steps = reductions::steps(m, &nest)?;
    reductions::allow_wrapping(m, &steps);
    rebuild(m, &nest, levels);
    Ok(())
}

fn as_loop(m: &Module, target: Op) -> Result<Loop, String> {
    let name = m.def(target).name;
    m.cast(target)
        .ok_or_else(|| format!("it works on a 'cir.loop', not on '{name}'"))
}

fn tile_sizes(options: &PassOptions) -> Result<Vec<u32>, String> {
    let text = options
        .get("sizes")
        .ok_or("it needs a size for each loop, as in `sizes=8` or `sizes=8,32`")?;
    let read = |word: &str| {
        let size = word.parse().ok().filter(|&size| size > 0);
        size.ok_or_else(|| format!("the size `{word}` is not a number from 1 to {}", u32::MAX))
    };
    text.split(',').map(read).collect()
}
