//! The implicit GEMM: a matrix product whose factors are only patterns of positions in a storage.
//!
//! A convolution is a product with im2col's columns, which are nine times the image for a 3 × 3
//! kernel. But an element of those is just the pixel at one position plus one tap's offset, and
//! [`Tiles`] can read it there. The other factor is packed, one panel at a time, as it is needed.
//! A convolution and both of its gradients are this one product, with different patterns.

use std::ops::Range;

use super::tile::{ROWS, RUN, Start, Tiles, tile_width};
use super::{MULTIPLY_ADDS, buffers, thread_pool};
use crate::tensor_ops::cpu::Matrix;
use crate::tensor_ops::pairwise::{LONGEST, pairwise};

/// The most rows in a job. Each panel is packed again for each job.
pub const BAND: usize = 171 * ROWS;
/// How many jobs it takes to keep the threads evenly loaded.
pub const JOBS: usize = 8;

/// The most columns in a job.
pub fn job_width() -> usize {
    tile_width().max(32)
}

/// The positions that three nested counters reach. A stride may be negative, by wrapping around.
#[derive(Clone, Copy)]
pub struct Grid {
    pub first: usize,
    pub sizes: [usize; 3],
    pub strides: [usize; 3],
}

impl Grid {
    pub fn new(sizes: [usize; 3], strides: [usize; 3]) -> Self {
        Self {
            first: 0,
            sizes,
            strides,
        }
    }

    pub fn len(&self) -> usize {
        self.sizes.iter().product()
    }

    /// The positions with these `numbers`, in row-major order.
    fn positions(&self, numbers: Range<usize>) -> Vec<usize> {
        let (mut positions, [_, rows, columns]) = (Vec::with_capacity(numbers.len()), self.sizes);
        let first = numbers.start;
        let mut index = [
            first / columns / rows,
            first / columns % rows,
            first % columns,
        ];
        while positions.len() < numbers.len() {
            let along = |axis: usize, i: usize| i.wrapping_mul(self.strides[axis]);
            let row = self
                .first
                .wrapping_add(along(0, index[0]))
                .wrapping_add(along(1, index[1]));
            let end = columns.min(index[2] + numbers.len() - positions.len());
            positions.extend((index[2]..end).map(|i| row.wrapping_add(along(2, i))));
            index = match index[1] + 1 == rows {
                true => [index[0] + 1, 0, 0],
                false => [index[0], index[1] + 1, 0],
            };
        }
        positions
    }
}

/// Result `[i, j]` is the sum, over each `s` of `steps`, of
/// `left[rows[i] + left_steps[s]] × right[right_steps[s] + j × column_stride]`.
pub struct Product<'a> {
    pub left: &'a [f32],
    pub rows: Grid,
    pub left_steps: Grid,
    pub right: &'a [f32],
    pub right_steps: Grid,
    pub column_stride: usize,
    pub steps: Range<usize>,
}

/// Fills `out`, which is `[images, groups, columns, plane]`, with each group's `product` and the `bias`.
/// The rows of a product go through each image's plane in turn.
pub fn fill<'a>(
    product: &(dyn Fn(usize) -> Product<'a> + Sync),
    [groups, columns, plane]: [usize; 3],
    bias: Option<&[f32]>,
    out: &mut [f32],
) {
    let (Product { rows, steps, .. }, width) = (product(0), job_width().min(columns));
    let (rows, in_group) = (rows.len(), columns.div_ceil(width));
    let across = groups * in_group;
    let fewest = MULTIPLY_ADDS.div_ceil(width.max(8) * steps.len()).min(BAND);
    let bands = rows
        .div_ceil(BAND)
        .max(JOBS.div_ceil(across).min(rows.div_ceil(fewest)));
    let band = rows.div_ceil(bands).next_multiple_of(ROWS);
    // A job writes a stretch of each of its columns, in each image that its rows reach.
    let mut jobs: Vec<Vec<&mut [f32]>> = Vec::new();
    jobs.resize_with(rows.div_ceil(band) * across, Vec::new);
    for (image, all) in out.chunks_mut(groups * columns * plane).enumerate() {
        let (first_band, skipped) = (image * plane / band, image * plane % band);
        for (number, planes) in all
            .chunks_mut(columns * plane)
            .flat_map(|group| group.chunks_mut(width * plane))
            .enumerate()
        {
            for whole in planes.chunks_mut(plane) {
                let (head, rest) = whole.split_at_mut(plane.min(band - skipped));
                for (i, stretch) in
                    (first_band..).zip([head].into_iter().chain(rest.chunks_mut(band)))
                {
                    jobs[i * across + number].push(stretch);
                }
            }
        }
    }
    let is_large = rows * groups * columns.max(8) * steps.len() > MULTIPLY_ADDS / 2;
    thread_pool::each_if(
        is_large,
        jobs.into_iter().enumerate(),
        |(number, mut stretches)| {
            let (top, group, first) = (
                number / across * band,
                number % across / in_group,
                number % in_group * width,
            );
            let start = bias.map_or(Start::Zero, |bias| {
                Start::OfColumn(&bias[group * columns..])
            });
            let own = first..columns.min(first + width);
            product(group).block(
                [top..rows.min(top + band), own.clone()],
                start,
                &mut |j, mut column| {
                    for stretch in stretches[j - first..].iter_mut().step_by(own.len()) {
                        let (front, rest) = column.split_at(stretch.len());
                        stretch.copy_from_slice(front);
                        column = rest;
                    }
                },
            );
        },
    );
}

impl Product<'_> {
    /// Gives `keep` each of `columns` in turn, with its `rows` of `start` plus the product.
    fn block(
        &self,
        [rows, columns]: [Range<usize>; 2],
        start: Start,
        keep: &mut dyn FnMut(usize, &[f32]),
    ) {
        let (rows, steps, width) = (self.rows.positions(rows), &self.steps, tile_width());
        let panels = || {
            columns
                .clone()
                .step_by(width)
                .map(|first| first..columns.end.min(first + width))
        };
        let mut totals = buffers::take(panels().len() * rows.len() * width);
        let mut panel = buffers::take(RUN.min(steps.len()) * width);
        // What was left there might be subnormal, which some CPUs multiply very slowly.
        if columns.len() < width {
            panel.fill(0.0);
        }
        pairwise(steps.clone(), LONGEST, &mut totals, &mut |part, totals| {
            let run = part.len().div_ceil(part.len().div_ceil(RUN));
            for first in part.clone().step_by(run) {
                let run = first..part.end.min(first + run);
                let [lefts, rights] =
                    [self.left_steps, self.right_steps].map(|it| it.positions(run.clone()));
                for (columns, out) in panels().zip(totals.chunks_mut(rows.len() * width)) {
                    self.pack(&rights, columns.clone(), &mut panel, width);
                    Tiles {
                        shape: [rows.len(), columns.len()],
                        left: self.left,
                        row_start: |i| rows[i],
                        right: &panel,
                        steps: 0..run.len(),
                        offsets: (&lefts[..], width),
                        start: match first {
                            _ if first == steps.start => start.from(0, columns.start),
                            _ if first == part.start => Start::Zero,
                            _ => Start::Output,
                        },
                        out,
                        pitch: width,
                    }
                    .compute();
                }
            }
        });
        let mut turned = buffers::take(width * rows.len());
        for (columns, totals) in panels().zip(totals.chunks(rows.len() * width)) {
            let wide = columns.len().next_multiple_of(4);
            Matrix::dense(totals, width)
                .columns(0, wide)
                .transposed()
                .copy_to(&mut turned, rows.len());
            columns
                .zip(turned.chunks(rows.len()))
                .for_each(|(j, column)| keep(j, column));
        }
    }

    /// Fills `panel`, whose rows are `width` apart, with `columns` of the right factor at `positions`.
    fn pack(&self, positions: &[usize], columns: Range<usize>, panel: &mut [f32], width: usize) {
        let right = &self.right[columns.start * self.column_stride..];
        let mut done = 0;
        for run in positions.chunk_by(|a, b| a + 1 == *b) {
            let part = Matrix {
                storage: &right[run[0]..],
                shape: [run.len(), columns.len()],
                strides: [1, self.column_stride],
            };
            part.copy_to(&mut panel[done * width..], width);
            done += run.len();
        }
    }
}
