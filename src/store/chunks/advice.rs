//! Choosing the shapes of chunks and blocks.

use super::error::{ChunkError, refuse_unless};
use super::{evened, largest_slab};
use crate::tensor_data::checked_size;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// The sizes in bytes of the caches that a partition should suit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Caches {
    /// The L2 cache, which is usually a core's own.
    pub l2: usize,
    /// The L3 cache, which cores share. It is 0 if there is none.
    pub l3: usize,
}

impl Caches {
    /// Those of a common CPU, for advice that is the same on every machine.
    pub const TYPICAL: Self = Self {
        l2: 512 * KIB,
        l3: 16 * MIB,
    };

    /// Those of this machine.
    pub fn detect() -> Self {
        let [_, l2, l3] = gemm_common::cache::CACHE_INFO.map(|level| level.cache_bytes);
        Self { l2, l3 }
    }
}

/// The least and the most bytes that a chunk or a block may hold. The default is no bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    /// The least. An array that is smaller still is taken whole.
    pub min: Option<usize>,
    /// The most.
    pub max: Option<usize>,
}

/// What [`partition_advice`] must respect. Start from the default, and set fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionOptions {
    /// The bounds on a chunk.
    pub chunk_bytes: Bounds,
    /// The bounds on a block.
    pub block_bytes: Bounds,
    /// The caches to suit, if not this machine's.
    pub caches: Option<Caches>,
}

/// How an array is cut into chunks, and each chunk into blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    /// The shape of a chunk.
    pub chunk_shape: Vec<usize>,
    /// The shape of a block, which on no axis is longer than a chunk.
    pub block_shape: Vec<usize>,
}

/// Picks chunks and blocks for an array of `shape`, whose elements take `element_bytes` each.
///
/// Both are slabs, or unbroken stretches of the array. A chunk aims at a quarter of the L3 cache, kept between 1 and
/// 8 MiB, and a block at a quarter of L2, kept between 16 and 256 KiB, so that a few operands fit at
/// once. The bounds override those aims. An empty axis gets a length of 1, and an array with no axes
/// gets empty shapes.
///
/// # Errors
///
/// If the bounds contradict each other, or no slab lies within them. The message names the bounds.
///
/// ```
/// # use matchstick::store::chunks::{Caches, PartitionOptions, partition_advice};
/// let mut options = PartitionOptions::default();
/// options.caches = Some(Caches::TYPICAL);
/// options.chunk_bytes.max = Some(1 << 20);
/// let advice = partition_advice(&[4096, 1024], 4, &options)?;
/// assert_eq!(advice.chunk_shape, [256, 1024]);
/// assert_eq!(advice.block_shape, [32, 1024]);
/// # Ok::<(), matchstick::store::chunks::ChunkError>(())
/// ```
pub fn partition_advice(
    shape: &[usize],
    element_bytes: usize,
    options: &PartitionOptions,
) -> Result<Partition, ChunkError> {
    checked_size(shape)?;
    refuse_unless!(element_bytes > 0, "an element cannot take 0 bytes");
    let caches = options.caches.unwrap_or_else(Caches::detect);
    let (chunk, block) = (options.chunk_bytes, options.block_bytes);
    let element = Limit("the size of an element", element_bytes);
    let chunk_min = Limit("chunk_bytes.min", chunk.min.unwrap_or(0));
    let chunk_max = Limit("chunk_bytes.max", chunk.max.unwrap_or(usize::MAX));
    let block_min = Limit("block_bytes.min", block.min.unwrap_or(0));
    let block_max = Limit("block_bytes.max", block.max.unwrap_or(usize::MAX));
    // A chunk holds a block, so it must reach the block's minimum as well as its own.
    let chunk_min = std::cmp::max_by_key(block_min, chunk_min, |limit| limit.1);

    let aim = (caches.l3 / 4).clamp(MIB, 8 * MIB);
    let chunk_shape = pick(shape, element, aim, [chunk_min, chunk_max])?;
    let aim = (caches.l2 / 4).clamp(16 * KIB, 256 * KIB);
    let block_shape = pick(&chunk_shape, element, aim, [block_min, block_max])?;
    Ok(Partition {
        chunk_shape,
        block_shape,
    })
}

/// A number of bytes, and what an error calls it.
#[derive(Clone, Copy)]
struct Limit(&'static str, usize);

/// A slab of `shape` that takes about `aim` bytes, and is within the two limits.
fn pick(
    shape: &[usize],
    element: Limit,
    aim: usize,
    [min, max]: [Limit; 2],
) -> Result<Vec<usize>, ChunkError> {
    let Limit(max_name, max_bytes) = max;
    for Limit(name, bytes) in [element, min] {
        refuse_unless!(
            bytes <= max_bytes,
            "{max_name} ({max_bytes} bytes) is less than {name} ({bytes} bytes)"
        );
    }
    let everything: usize = shape.iter().map(|&length| length.max(1)).product();
    let least = min.1.div_ceil(element.1).clamp(1, everything);
    let most = max_bytes / element.1;
    let aim = (aim / element.1).max(least);
    // A slab fills over half of its limit, so the second try succeeds unless `most` holds it back.
    [aim, 2 * least]
        .into_iter()
        .map(|limit| largest_slab(shape, limit.min(most)))
        .flat_map(|slab| [evened(shape, &slab), slab])
        .find(|slab| slab.iter().product::<usize>() >= least)
        .ok_or_else(|| {
            let Limit(min_name, min_bytes) = min;
            ChunkError::Invalid(format!(
                "no slab of {shape:?} lies between {min_name} ({min_bytes} bytes) and {max_name} \
                 ({max_bytes} bytes): move them further apart"
            ))
        })
}
