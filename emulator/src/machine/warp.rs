//! What the threads of a warp do together.

use super::Block;
use super::thread::{State, Thread};
use crate::Result;
use crate::memory::GARBAGE;
use crate::ptx::Module;
use crate::semantics::Action;

/// No thread of the block can run, so all that have not exited must be at a barrier. As that is
/// `.aligned`, those of one warp must be at the same one.
pub fn pass_barrier(warp: &mut [Thread], module: &Module) -> Result<()> {
    let mut place = None;
    for thread in warp
        .iter_mut()
        .filter(|thread| thread.state != State::Exited)
    {
        if thread.state != State::AtBarrier {
            return Err(thread.locate(module, "it waits for lanes that never come"));
        }
        if *place.get_or_insert(thread.place()) != thread.place() {
            return Err(thread.locate(module, "the threads of its warp are at different barriers"));
        }
        thread.resume();
    }
    Ok(())
}

/// Carries out a warp instruction that all its lanes have come to. Tells whether there was one.
pub fn exchange(warp: &mut [Thread], block: &Block) -> Result<bool> {
    let members = |mask: u32| {
        let lanes = (0..warp.len()).filter(move |lane| mask >> lane & 1 == 1);
        lanes.filter(|&lane| warp[lane].state != State::Exited)
    };
    let complete = warp.iter().find_map(|thread| match thread.state {
        state @ State::InWarp(mask) => members(mask)
            .all(|lane| warp[lane].state == state)
            .then_some(mask),
        _ => None,
    });
    let Some(lanes) = complete.map(|mask| Vec::from_iter(members(mask))) else {
        return Ok(false);
    };
    let inputs: Vec<_> = warp
        .iter()
        .map(|thread| thread.warp_inputs(block))
        .collect();
    let ballot: u64 = lanes
        .iter()
        .map(|&lane| (inputs[lane][0] & 1) << lane)
        .sum();
    let (any, all) = (ballot != 0, ballot.count_ones() as usize == lanes.len());
    for &lane in &lanes {
        let instruction = warp[lane].instruction(block.module);
        let Action::Warp(mode) = &instruction.action else {
            unreachable!("only these wait for a warp")
        };
        let mut is_defined = true;
        let results = match mode.as_str() {
            "sync" => [0; 2],
            "ballot" => [ballot, 0],
            "any" => [any.into(), 0],
            "all" => [all.into(), 0],
            "uni" => [(all || !any).into(), 0],
            mode => {
                let source = source_lane(
                    mode,
                    lane as i64,
                    inputs[lane][1] as i64,
                    inputs[lane][2] as i64,
                );
                is_defined = lanes.contains(&source.unwrap_or(lane));
                let word = inputs.get(source.unwrap_or(lane)).filter(|_| is_defined);
                [
                    word.map_or(GARBAGE.into(), |words| words[0]),
                    source.is_some().into(),
                ]
            }
        };
        for (&operand, value) in instruction.results.iter().zip(results) {
            warp[lane].write(operand, value, is_defined);
        }
        warp[lane].resume();
    }
    Ok(true)
}

/// The lane that a shuffle reads, if that is within the lane's segment.
fn source_lane(mode: &str, lane: i64, operand: i64, limits: i64) -> Option<usize> {
    let (operand, clamp, segment) = (operand & 31, limits & 31, limits >> 8 & 31);
    let (first, last) = (lane & segment, lane & segment | clamp & !segment);
    let source = match mode {
        "up" => lane - operand,
        "down" => lane + operand,
        "bfly" => lane ^ operand,
        _ => first | operand & !segment,
    };
    (if mode == "up" {
        source >= last
    } else {
        source <= last
    })
    .then_some(source as usize)
}
