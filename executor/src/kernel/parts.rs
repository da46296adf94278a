//! A launch whose local size does not divide its global size, as up to eight uniform ones: the full
//! groups, and the smaller ones along each far edge.

use kiln_abi::host::WholeLaunch;

use crate::Shape;

/// At least one.
pub fn of(shape: &Shape) -> Vec<(Shape, WholeLaunch)> {
    let local = shape.local.expect("a non-uniform launch has a local size");
    let list =
        |sizes: [usize; 3], beyond| [sizes[0] as u64, sizes[1] as u64, sizes[2] as u64, beyond];
    let part = |edges: usize| {
        let is_edge = |d: usize| edges >> d & 1 != 0;
        let full_groups = |d: usize| shape.global[d] / local[d];
        let groups_before: [usize; 3] =
            std::array::from_fn(|d| if is_edge(d) { full_groups(d) } else { 0 });
        let global: [usize; 3] = std::array::from_fn(|d| match is_edge(d) {
            true => shape.global[d] % local[d],
            false => full_groups(d) * local[d],
        });
        let part = Shape {
            dimensions: shape.dimensions,
            global,
            local: Some(std::array::from_fn(|d| local[d].min(global[d]))),
            offset: std::array::from_fn(|d| shape.offset[d] + groups_before[d] * local[d]),
        };
        let whole = WholeLaunch {
            global_size: list(shape.global, 1),
            global_offset: list(shape.offset, 0),
            local_size: list(local, 1),
            num_groups: list(
                std::array::from_fn(|d| shape.global[d].div_ceil(local[d])),
                1,
            ),
            groups_before: list(groups_before, 0),
        };
        (!global.contains(&0)).then_some((part, whole))
    };
    (0..8).filter_map(part).collect()
}
