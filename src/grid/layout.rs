//! An array's blocks together with the devices that hold them.

use std::fmt;

use super::error::require;
use super::{ArrayGrid, DeviceGrid, GridError};

/// Every rank goes through every block's entry, so their number must stay modest.
const MOST_BLOCKS: usize = 1 << 20;

/// How an array is cut, and where its blocks go. From it any rank can tell who holds any block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockLayout {
    grid: ArrayGrid,
    devices: DeviceGrid,
}

impl BlockLayout {
    /// The blocks of `grid`, placed on `devices`.
    ///
    /// # Errors
    ///
    /// If there are more than 2²⁰ blocks.
    pub fn new(grid: ArrayGrid, devices: DeviceGrid) -> Result<Self, GridError> {
        let blocks: usize = grid.grid_shape().iter().product();
        require!(
            blocks <= MOST_BLOCKS,
            "{:?} in blocks of {:?} makes {blocks} blocks, and the limit is {MOST_BLOCKS}",
            grid.shape(),
            grid.block_shape()
        );
        Ok(Self { grid, devices })
    }

    /// How the array is cut.
    pub fn grid(&self) -> &ArrayGrid {
        &self.grid
    }

    /// Where its blocks go.
    pub fn devices(&self) -> &DeviceGrid {
        &self.devices
    }

    /// The rank that holds the block at `entry`.
    ///
    /// # Panics
    ///
    /// If the grid has no such entry.
    #[track_caller]
    pub fn owner(&self, entry: &[usize]) -> usize {
        match self.devices.rank_of(entry, &self.grid.grid_shape()) {
            Ok(rank) => rank,
            Err(error) => panic!("{error}"),
        }
    }

    /// Another array's blocks, on the same devices.
    pub(super) fn with_grid(&self, grid: ArrayGrid) -> Result<Self, GridError> {
        Self::new(grid, self.devices.clone())
    }
}

impl fmt::Display for BlockLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {:?} in blocks of {:?}, {} on {:?}",
            self.grid.dtype(),
            self.grid.shape(),
            self.grid.block_shape(),
            self.devices.placement(),
            self.devices.shape()
        )
    }
}
