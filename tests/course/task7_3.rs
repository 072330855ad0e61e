//! Task 7.3: reductions and products of block arrays.
//!
//! The expected values come from ndarray, working on the whole arrays. The expected traffic comes
//! from asking, block by block, who needs it.

use std::collections::BTreeSet;

use matchstick::grid::{ArrayGrid, BlockArray, BlockLayout, DeviceGrid, GridError, Placement};
use matchstick::prelude::*;
use ndarray::{ArrayD, Axis, Ix2};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::ranks::{Log, Watched, job};
use crate::support::tensors::{expect_tensor, random_array, tensor};
use crate::support::{bytes_in_use, expect, expect_eq, for_all, for_each, grade, grade_slow};

type Devices = (&'static [usize], Placement);
/// Each axis's length, and its blocks' side.
type Axes = Vec<(usize, usize)>;

fn devices(shapes: &'static [&'static [usize]]) -> impl Strategy<Value = Devices> {
    let placements = select(&[Placement::Cyclic, Placement::Packed][..]);
    (select(shapes), placements)
}

fn any_devices() -> impl Strategy<Value = Devices> {
    devices(&[&[1], &[2], &[1, 2], &[3], &[2, 2], &[2, 3]])
}

fn axes(count: std::ops::RangeInclusive<usize>) -> impl Strategy<Value = Axes> {
    vec((1..7_usize, 1..4_usize), count)
}

fn layout(axes: &[(usize, usize)], (shape, placement): Devices) -> BlockLayout {
    let (lengths, sides): (Vec<usize>, Vec<usize>) = axes.iter().copied().unzip();
    let grid = ArrayGrid::new(lengths, sides, DType::F64).unwrap();
    BlockLayout::new(grid, DeviceGrid::local(shape, placement).unwrap()).unwrap()
}

fn block_size(layout: &BlockLayout, entry: &[usize]) -> usize {
    layout.grid().block_shape_at(entry).iter().product()
}

/// The outcome of an operation on random arrays.
struct Outcome {
    inputs: Vec<ArrayD<f64>>,
    result: Tensor,
    layout: BlockLayout,
    /// What each rank sent and received for the operation alone.
    logs: Vec<Log>,
}

type Operation = dyn for<'a> Fn(&[BlockArray<'a>]) -> Result<BlockArray<'a>, GridError> + Sync;

fn run(layouts: &[BlockLayout], operation: &Operation) -> Outcome {
    let random = |layout: &BlockLayout| random_array(layout.grid().shape());
    let inputs: Vec<_> = layouts.iter().map(random).collect();
    let wholes: Vec<_> = inputs.iter().map(|x| tensor(x, DType::F64)).collect();
    let ranks = job(layouts[0].devices().devices().len(), |world| {
        let scatter = |(layout, whole)| BlockArray::scatter(world, layout, Some(whole));
        let arrays: Result<Vec<_>, _> = layouts.iter().zip(&wholes).map(scatter).collect();
        world.restart()?;
        let result = operation(&arrays?)?;
        let log = world.restart()?;
        Ok((result.gather()?, result.layout().clone(), log))
    });
    let ((result, layout, _), _) = ranks[0].clone();
    Outcome {
        inputs,
        result: result.unwrap(),
        layout,
        logs: ranks.into_iter().map(|((_, _, log), _)| log).collect(),
    }
}

fn expect_no_collectives(logs: &[Log]) {
    let used = |log: &Log| log.broadcasts + log.all_reduced.len() > 0;
    expect(!logs.iter().any(used), "a collective involved every rank");
}

#[test]
fn a_block_is_shared_with_just_the_ranks_that_ask() {
    grade(
        "share: the owner sends to each of the ranks but itself, and only those ranks return the block",
        || {
            let cases = (
                0..3_usize,
                proptest::collection::btree_set(0..3_usize, 0..=3),
            );
            for_all(
                "(owner, ranks)",
                cases,
                |(owner, ranks): (_, BTreeSet<usize>)| {
                    let layout = layout(&[(6, 2)], (&[3], Placement::Cyclic));
                    let results = job(3, |world| {
                        let array = BlockArray::from_fn(world, &layout, |slices| {
                            Tensor::from_vec(vec![slices[0].start as f64; 2], [2])
                        })?;
                        array.share(&[owner], &ranks)
                    });
                    for (rank, (got, log)) in results.into_iter().enumerate() {
                        let wanted = ranks.contains(&rank);
                        let expected = wanted.then(|| vec![2.0 * owner as f64; 2]);
                        let got = got.map(|block| block.to_vec::<f64>());
                        expect_eq(format!("the result on rank {rank}"), got, expected);
                        let needed = 2 * usize::from(wanted && rank != owner);
                        let what = format!("how many elements rank {rank} received");
                        expect_eq(what, log.received, needed);
                        expect_no_collectives(&[log]);
                    }
                },
            );
        },
    );
}

fn reductions() -> impl Strategy<Value = (Axes, usize, Devices)> {
    let pick = |(axes, axis, devices): (Axes, usize, _)| (axes.clone(), axis % axes.len(), devices);
    (axes(1..=3), 0..6_usize, any_devices()).prop_map(pick)
}

const REDUCTION: &str = "(each axis's (length, block side), axis, devices)";

#[test]
fn sums_match_the_whole_arrays() {
    grade(
        "reduce_blocks: every block along the axis must reach the result, whichever rank holds it. Reduce a block along `axis`, but a stack of partial results along its new axis",
        || {
            for_all(REDUCTION, reductions(), |(axes, axis, devices)| {
                let done = run(&[layout(&axes, devices)], &move |x| x[0].sum(axis));
                let expected = done.inputs[0].sum_axis(Axis(axis));
                expect_tensor("the sum", &done.result, &expected);
            });
        },
    );
}

#[test]
fn maxima_match_the_whole_arrays() {
    grade(
        "reduce_blocks: combine partial results with `reduce` too, not with +, and do not start from zeros",
        || {
            for_all(REDUCTION, reductions(), |(axes, axis, devices)| {
                let done = run(&[layout(&axes, devices)], &move |x| x[0].amax(axis));
                let greater = |a: &f64, b: &f64| a.max(*b);
                let expected = done.inputs[0].fold_axis(Axis(axis), f64::MIN, greater);
                expect_tensor("the maximum", &done.result, &expected);
            });
        },
    );
}

#[test]
fn a_reduction_sends_one_partial_result_from_each_rank() {
    grade_slow(
        "reduce_blocks: reduce all that a rank holds for a block of the result first, and send only that, straight to the owner",
        || {
            for_all(REDUCTION, reductions(), |(axes, axis, devices)| {
                let source = layout(&axes, devices);
                let done = run(std::slice::from_ref(&source), &move |x| x[0].sum(axis));
                let mut senders = BTreeSet::new();
                for mut entry in source.grid().entries() {
                    let holder = source.owner(&entry);
                    entry.remove(axis);
                    senders.insert((holder, entry));
                }
                let mut needed = vec![0; done.logs.len()];
                for (holder, entry) in senders {
                    let owner = done.layout.owner(&entry);
                    needed[owner] +=
                        usize::from(holder != owner) * block_size(&done.layout, &entry);
                }
                expect_received(&done.logs, &needed);
            });
        },
    );
}

fn expect_received(logs: &[Log], needed: &[usize]) {
    let received: Vec<usize> = logs.iter().map(|log| log.received).collect();
    expect(
        received.iter().zip(needed).all(|(got, most)| got <= most),
        format!("the ranks received {received:?} elements, and need only {needed:?}"),
    );
    expect_no_collectives(logs);
}

/// The rows, the inner axis and the columns, and the devices of each factor.
fn products() -> impl Strategy<Value = (Axes, (Devices, Devices))> {
    const FOUR: &[&[usize]] = &[&[4], &[2, 2], &[1, 4]];
    let alike = any_devices().prop_map(|devices| (devices, devices));
    let unlike = (devices(FOUR), devices(FOUR));
    (axes(3..=3), prop_oneof![alike, unlike])
}

const PRODUCT: &str =
    "((length, block side) of rows, inner axis and columns, each factor's devices)";

fn factors((axes, devices): (Axes, (Devices, Devices))) -> [BlockLayout; 2] {
    [layout(&axes[..2], devices.0), layout(&axes[1..], devices.1)]
}

#[test]
fn products_match_the_whole_arrays() {
    grade_slow(
        "multiply_blocks: block [i, j] is the sum over every k of left's [i, k] times right's [k, j]",
        || {
            for_all(PRODUCT, products(), |case| {
                let done = run(&factors(case), &|x| x[0].matmul(&x[1]));
                let matrix = |i: usize| done.inputs[i].view().into_dimensionality::<Ix2>().unwrap();
                let expected = matrix(0).dot(&matrix(1)).into_dyn();
                expect_tensor("the product", &done.result, &expected);
            });
        },
    );
}

#[test]
fn a_product_sends_each_block_once_to_those_that_need_it() {
    grade_slow(
        "multiply_blocks: share left's [i, k] once with the owners of the result's row i, and right's [k, j] with those of column j, and with nobody else",
        || {
            for_all(PRODUCT, products(), |case| {
                let factors = factors(case);
                let done = run(&factors, &|x| x[0].matmul(&x[1]));
                let mut needed = vec![0; done.logs.len()];
                for (side, factor) in factors.iter().enumerate() {
                    for source in factor.grid().entries() {
                        let users = done.layout.grid().entries();
                        let users = users.filter(|entry| entry[side] == source[side]);
                        let mut ranks: BTreeSet<_> = users.map(|e| done.layout.owner(&e)).collect();
                        ranks.remove(&factor.owner(&source));
                        for rank in ranks {
                            needed[rank] += block_size(factor, &source);
                        }
                    }
                }
                expect_received(&done.logs, &needed);
            });
        },
    );
}

#[test]
fn results_keep_their_type() {
    grade(
        "build each result from the blocks themselves, and not from zeros of a fixed type",
        || {
            for_each("dtype", [DType::F32, DType::F64], |&dtype| {
                let square = layout(&[(4, 1), (4, 1)], (&[2], Placement::Cyclic));
                let typed = move |x: &Tensor| x.ones_like().to_dtype(dtype);
                let done = run(&[square], &move |x| {
                    let ones = x[0].map(typed)?;
                    ones.matmul(&ones)?.sum(0)
                });
                expect_eq("the type", done.result.dtype(), dtype);
                expect_eq(
                    "the column sums of a product of ones",
                    done.result.to_vec::<f64>(),
                    [16.0; 4],
                );
            });
        },
    );
}

#[test]
fn a_product_does_not_hoard_blocks() {
    grade(
        "multiply_blocks: make k the outer loop, and let go of the blocks of one step before the next",
        || {
            const SIDE: usize = 2048;
            const STEPS: usize = 64;
            let multiply = |world: &Watched, devices| {
                let ones = |axes: [(usize, usize); 2]| {
                    let layout = layout(&axes, (devices, Placement::Cyclic));
                    BlockArray::from_fn(world, &layout, |slices| {
                        Tensor::from_vec(vec![1.0; SIDE], [slices[0].len(), slices[1].len()])
                    })
                };
                let left = ones([(2, 1), (STEPS * SIDE, SIDE)])?;
                let right = ones([(STEPS * SIDE, SIDE), (2, 1)])?;
                // The first product may set up buffers that the kernels keep.
                left.matmul(&right)?;
                world.restart()?;
                let before = bytes_in_use();
                left.matmul(&right).map(|_| before)
            };
            // On a column of devices it is the right matrix that travels, and on a row the left.
            let shapes: [&[usize]; 2] = [&[2, 1], &[1, 2]];
            let ranks = shapes.map(|devices| job(2, |world| multiply(world, devices)));
            for (before, log) in ranks.into_iter().flatten() {
                let held = log.most_bytes.saturating_sub(before) / (8 * SIDE);
                let problem = format!("the memory grew by {held} blocks, and one step takes 4");
                expect(held < STEPS / 2, problem);
            }
        },
    );
}
