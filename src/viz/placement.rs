//! Which rank holds each block of an array.

use super::Svg;
use super::canvas::colour;
use super::grid::{cell, corner, frame, refuse};
use crate::grid::BlockLayout;

/// An array's blocks as a table, each marked and coloured with the rank that holds it.
///
/// The limits are 3 axes and 144 blocks. The colours repeat after six ranks.
///
/// ```
/// # use matchstick::{grid::*, tensor_ops::DType, viz};
/// let grid = ArrayGrid::new([40, 60], [10, 10], DType::F32)?;
/// let devices = DeviceGrid::local([2, 2], Placement::Cyclic)?;
/// let picture = viz::placement(&BlockLayout::new(grid, devices)?);
/// # Ok::<(), GridError>(())
/// ```
pub fn placement(layout: &BlockLayout) -> Svg {
    let shape = layout.grid().grid_shape();
    if let Some(refusal) = refuse(&shape, 3) {
        return refusal;
    }
    let mut canvas = frame(&shape);
    for entry in layout.grid().entries() {
        let rank = layout.owner(&entry);
        cell(&mut canvas, corner(&shape, &entry), colour(rank), rank);
    }
    let devices = layout.devices();
    canvas.finish(format!(
        "{shape:?} blocks, {} on {:?} devices",
        devices.placement(),
        devices.shape()
    ))
}
