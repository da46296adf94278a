//! The grids that make up a launch.

use kiln_abi::cuda::Part;
use kiln_cuda::{Function, Grid, Properties};
use kiln_executor::Shape;
use kiln_icd::boundary::{Status, require};
use kiln_icd::sys::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES};

/// Enough to hide latency, and few enough for several groups to share a processor.
const USUAL_THREADS: usize = 256;

/// All of the launch's ids fit in 32 bits.
pub fn of(
    shape: &Shape,
    function: &Function,
    local_bytes: usize,
    card: &Properties,
) -> Status<Vec<(Grid, Part)>> {
    let most = function.most_threads as usize;
    let local = shape
        .local
        .unwrap_or_else(|| usual_size(shape.global, most, card));
    require(shape.is_uniform(), CL_INVALID_WORK_GROUP_SIZE)?;
    let has_room = local.iter().product::<usize>() <= most
        && function.shared_bytes as usize + local_bytes <= card.shared_bytes as usize;
    require(has_room, CL_OUT_OF_RESOURCES)?;

    let groups: [u32; 3] = std::array::from_fn(|d| (shape.global[d] / local[d]) as u32);
    let starts = |d: usize| (0..groups[d]).step_by(card.longest_grid[d] as usize);
    let corners =
        starts(2).flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
    Ok(Vec::from_iter(corners.map(|first_group| {
        let grid = Grid {
            blocks: std::array::from_fn(|d| (groups[d] - first_group[d]).min(card.longest_grid[d])),
            threads: local.map(|side| side as u32),
            shared_bytes: local_bytes as u32,
        };
        let part = Part {
            first_group,
            first_id: std::array::from_fn(|d| {
                (shape.offset[d] + first_group[d] as usize * local[d]) as u32
            }),
            groups,
            dimensions: shape.dimensions as u32,
        };
        (grid, part)
    })))
}

/// As long along x as divides the range, since that makes accesses coalesce.
fn usual_size(global: [usize; 3], most: usize, card: &Properties) -> [usize; 3] {
    let mut room = most.min(USUAL_THREADS);
    std::array::from_fn(|d| {
        let mut sides = (1..=room.min(card.longest_block[d] as usize)).rev();
        let side = sides
            .find(|&side| global[d].is_multiple_of(side))
            .unwrap_or(1);
        room /= side;
        side
    })
}
