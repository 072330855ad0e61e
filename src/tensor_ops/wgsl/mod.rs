//! The GPU kernels that the course teaches, and how each is launched. None of this needs a GPU.
//!
//! A kernel's whole source is its own file, then its buffers from `given/`, then what all kernels
//! share, and last one line that gives its formula. WGSL does not mind the order of declarations.

mod blank;
mod launch;

pub(crate) use blank::written;
pub(crate) use launch::Strided;
pub use launch::{GROUP, Launch, Program, WordType};

use crate::tensor_data::Layout;

/// How many elements of a slice one workgroup of [`reduce`] combines.
pub const PART: usize = 1024;
/// The side of the square of results that one workgroup of [`matmul`] or [`conv`] computes.
pub const TILE: usize = 16;
/// The most taps that a window of [`conv`] has along an axis.
pub const MOST_TAPS: usize = 7;

/// Applies `formula`, an expression in `x`, to each element.
pub fn map(formula: &'static str, x: &Layout) -> Launch {
    let texts = [include_str!("map.wgsl"), include_str!("given/map.wgsl")];
    let program = Program::new("map", texts).formula("x: In", formula);
    Launch::each(program, x.shape(), [Strided::of(x)], [])
}

/// Applies `formula`, an expression in `x` and `y`, to each pair. The arrays have one shape.
///
/// The formula may also use `number`, as `sizes.number`.
pub fn zip(formula: &'static str, [x, y]: [&Layout; 2], number: f32) -> Launch {
    let texts = [include_str!("zip.wgsl"), include_str!("given/zip.wgsl")];
    let program = Program::new("zip", texts).formula("x: In, y: In", formula);
    Launch::each(program, x.shape(), [x, y].map(Strided::of), []).and([number.to_bits()])
}

/// Combines each [`PART`] of each slice along `axis`, by a `formula` in `x` and `y`.
///
/// `identity` is the bits of a number that the formula ignores. The results are `[slices, parts]`.
pub fn reduce(formula: &'static str, identity: u32, x: &Layout, axis: usize) -> Launch {
    let texts = [
        include_str!("reduce.wgsl"),
        include_str!("given/reduce.wgsl"),
    ];
    let program = Program::new("reduce", texts).formula("x: In, y: In", formula);
    let mut slices = x.shape().to_vec();
    let length = std::mem::replace(&mut slices[axis], 1);
    let parts = length.div_ceil(PART);
    let results = slices.iter().product::<usize>() * parts;
    Launch::new(
        program,
        results,
        results,
        [length, x.strides()[axis], parts],
    )
    .and([identity])
    .walking(&slices, [Strided::of(x)])
}

/// Multiplies `[batch.., m, k]` by `[batch.., k, n]`.
pub fn matmul([left, right]: [&Layout; 2]) -> Launch {
    let texts = [
        include_str!("matmul.wgsl"),
        include_str!("given/matmul.wgsl"),
    ];
    let program = Program::new("matmul", texts);
    let (batch, &[m, k]) = left.shape().split_last_chunk().expect("it has two axes");
    let (n, matrices) = (
        right.shape()[batch.len() + 1],
        batch.iter().product::<usize>(),
    );
    let [[a, b], [c, d]] =
        [left, right].map(|x| *x.strides().last_chunk().expect("it has two axes"));
    let tiles = m.div_ceil(TILE) * n.div_ceil(TILE);
    Launch::new(
        program,
        matrices * tiles,
        matrices * m * n,
        [m, k, n, a, b, c, d],
    )
    .walking(batch, [left, right].map(Strided::of))
}

/// Slides a weight of `[outputs, channels, rows, columns]` over images of `[batch, channels,
/// height, width]`, a pixel at a time. Both are contiguous, from the start of their buffers.
pub fn conv(images: [usize; 4], weight: [usize; 4], padding: [usize; 2]) -> Launch {
    let program = Program::new(
        "conv",
        [include_str!("conv.wgsl"), include_str!("given/conv.wgsl")],
    );
    let ([batch, channels, height, width], [outputs, _, rows, columns]) = (images, weight);
    let [down, across] = [0, 1].map(|a| images[2 + a] + 2 * padding[a] + 1 - weight[2 + a]);
    let tiles = down.div_ceil(TILE) * across.div_ceil(TILE);
    let sizes = [
        channels, outputs, height, width, rows, columns, padding[0], padding[1], down, across,
    ];
    Launch::new(
        program,
        batch * outputs * tiles,
        batch * outputs * down * across,
        sizes,
    )
}
