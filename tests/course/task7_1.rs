//! Task 7.1: a grid of blocks.
//!
//! The expected values come from walking along each axis one element at a time.

use std::ops::Range;

use matchstick::grid::ArrayGrid;
use matchstick::store::chunks::{indices_in, whole};
use matchstick::tensor_ops::DType;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{expect, expect_eq, expect_panic, for_all, for_each, grade, suspect};

fn grid(shape: &[usize], block_shape: &[usize]) -> ArrayGrid {
    ArrayGrid::new(shape, block_shape, DType::F64).unwrap()
}

/// A shape with no empty axis, and a block shape that may be larger.
fn cut() -> impl Strategy<Value = (Vec<usize>, Vec<usize>)> {
    vec((1..8_usize, 1..9_usize), 1..=3).prop_map(|axes| axes.into_iter().unzip())
}

/// The ranges into which each axis is cut.
fn pieces(shape: &[usize], block_shape: &[usize]) -> Vec<Vec<Range<usize>>> {
    let along = |(&length, &side): (&usize, &usize)| {
        let positions: Vec<usize> = (0..length).collect();
        let range = |piece: &[usize]| piece[0]..piece[0] + piece.len();
        positions.chunks(side).map(range).collect()
    };
    shape.iter().zip(block_shape).map(along).collect()
}

/// Calls `check` with each entry of the grid, and the ranges that its block should cover.
fn each_block(check: fn(&ArrayGrid, &[usize], Vec<Range<usize>>)) {
    for_all("(shape, block_shape)", cut(), |(shape, block_shape)| {
        let (grid, pieces) = (grid(&shape, &block_shape), pieces(&shape, &block_shape));
        let counts: Vec<usize> = pieces.iter().map(Vec::len).collect();
        for entry in indices_in(&whole(&counts)) {
            let axes = pieces.iter().zip(&entry);
            let slices = axes.map(|(ranges, &i)| ranges[i].clone()).collect();
            check(&grid, &entry, slices);
        }
    });
}

fn expect_grid(what: &str, got: &ArrayGrid, shape: &[usize], block_shape: &[usize]) {
    expect_eq(format!("the shape of {what}"), got.shape(), shape);
    let blocks = format!("the block shape of {what}");
    expect_eq(blocks, got.block_shape(), block_shape);
    expect_eq(format!("the type of {what}"), got.dtype(), DType::F64);
}

#[test]
fn a_block_is_no_larger_than_its_array() {
    grade(
        "clipped: take the smaller of the two sides, on each axis by itself",
        || {
            for_all("(shape, block_shape)", cut(), |(shape, block_shape)| {
                let pieces = pieces(&shape, &block_shape);
                let first: Vec<usize> = pieces.iter().map(|ranges| ranges[0].len()).collect();
                expect_grid("the grid", &grid(&shape, &block_shape), &shape, &first);
            });
        },
    );
}

#[test]
fn the_grid_counts_ragged_blocks_too() {
    grade(
        "grid_shape: what is left at the edge is a block too, so round up",
        || {
            for_all("(shape, block_shape)", cut(), |(shape, block_shape)| {
                let counts: Vec<_> = pieces(&shape, &block_shape).iter().map(Vec::len).collect();
                let got = grid(&shape, &block_shape).grid_shape();
                expect_eq("grid_shape()", got, counts);
            });
        },
    );
}

#[test]
fn slices_stop_at_the_edge() {
    grade(
        "slices: a block starts at its entry times the block's side, and the last stops where the array does",
        || {
            each_block(|grid, entry, slices| {
                expect_eq(format!("slices({entry:?})"), grid.slices(entry), slices);
            });
        },
    );
}

#[test]
fn the_origin_is_the_first_element() {
    grade(
        "origin: it is where each of the block's slices starts, counted in elements",
        || {
            each_block(|grid, entry, slices| {
                let starts: Vec<usize> = slices.iter().map(|range| range.start).collect();
                expect_eq(format!("origin({entry:?})"), grid.origin(entry), starts);
            });
        },
    );
}

#[test]
fn the_last_block_may_be_ragged() {
    grade(
        "block_shape_at: the last block on an axis has what is left, which is a whole block if the axis divides exactly",
        || {
            each_block(|grid, entry, slices| {
                let sides: Vec<usize> = slices.iter().map(Range::len).collect();
                let what = format!("block_shape_at({entry:?})");
                expect_eq(what, grid.block_shape_at(entry), sides);
            });
        },
    );
}

#[test]
fn an_entry_outside_the_grid_is_refused() {
    grade(
        "slices, origin and block_shape_at must check the entry: call `self.check`, or `self.slices`",
        || {
            let grid = grid(&[4, 7], &[2, 4]);
            let entries: [&[usize]; 4] = [&[2, 0], &[0, 2], &[0], &[0, 0, 0]];
            for_each("entry, in a grid of [2, 2] blocks", entries, |&entry| {
                expect_panic("slices", || grid.slices(entry));
                expect_panic("origin", || grid.origin(entry));
                expect_panic("block_shape_at", || grid.block_shape_at(entry));
            });
        },
    );
}

#[test]
fn an_empty_axis_has_no_blocks() {
    grade(
        "an empty axis clips its block's side to 0, and has no blocks: do not divide by that side",
        || {
            for_each("block_shape, for [5, 0]", [[2, 3], [2, 0]], |block_shape| {
                let grid = grid(&[5, 0], block_shape);
                expect_grid("the grid", &grid, &[5, 0], &[2, 0]);
                expect_eq("grid_shape()", grid.grid_shape(), [3, 0]);
                expect_eq("bytes()", grid.bytes(), 0);
            });
        },
    );
}

#[test]
fn no_axes_make_one_block() {
    grade(
        "an array with no axes has one element, in one block whose entry is []",
        || {
            let grid = grid(&[], &[]);
            expect_eq("the number of entries", grid.entries().count(), 1);
            expect_eq("slices([])", grid.slices(&[]).len(), 0);
            expect_eq("bytes()", grid.bytes(), 8);
        },
    );
}

#[test]
fn bytes_follow_the_shape_and_the_type() {
    grade(
        "bytes: multiply the array's own elements by the bytes of one, with no padding for ragged blocks",
        || {
            let types = [(DType::F32, 4), (DType::I64, 8), (DType::U8, 1)];
            for_each("(dtype, its bytes)", types, |&(dtype, each)| {
                let grid = ArrayGrid::new([5, 7, 3], [2, 4, 3], dtype).unwrap();
                expect_eq("bytes() of [5, 7, 3]", grid.bytes(), 105 * each);
            });
        },
    );
}

#[test]
fn permuting_moves_the_blocks_sides_too() {
    grade(
        "permuted: axis i of the result is axis order[i], in the shape and in the block shape",
        || {
            let grid = grid(&[5, 6, 7], &[2, 3, 4]);
            let orders = [[0, 2, 1], [1, 2, 0], [2, 0, 1], [0, 1, 2]];
            for_each("order", orders, |order| {
                let (shape, sides) = (order.map(|axis| axis + 5), order.map(|axis| axis + 2));
                let what = "[5, 6, 7] in blocks of [2, 3, 4], permuted";
                expect_grid(what, &grid.permuted(order), &shape, &sides);
            });
        },
    );
}

#[test]
fn reducing_drops_an_axis() {
    grade(
        "reduced: remove the axis from the shape and from the block shape, and keep the others in order",
        || {
            let whole = grid(&[5, 6, 7], &[2, 3, 4]);
            let what = "[5, 6, 7] in blocks of [2, 3, 4], reduced";
            let cases = [(0, [6, 7]), (1, [5, 7]), (2, [5, 6])];
            for_each("(axis, shape left)", cases, |(axis, shape)| {
                let sides = shape.map(|length| length - 3);
                expect_grid(what, &whole.reduced(*axis), shape, &sides);
            });
            expect_grid("a reduced vector", &grid(&[5], &[2]).reduced(0), &[], &[]);
        },
    );
}

#[test]
fn broadcasting_keeps_the_cuts_of_what_is_not_stretched() {
    grade(
        "broadcast: line the axes up from the last, and take this grid's side wherever its length is already the result's",
        || {
            type Cut = [&'static [usize]; 2];
            let cases: [(Cut, Cut, Cut); 9] = [
                ([&[6], &[2]], [&[6], &[3]], [&[6], &[2]]),
                ([&[6], &[3]], [&[6], &[2]], [&[6], &[3]]),
                ([&[6], &[1]], [&[6], &[3]], [&[6], &[1]]),
                ([&[6, 1], &[2, 1]], [&[1, 8], &[1, 3]], [&[6, 8], &[2, 3]]),
                ([&[8], &[5]], [&[6, 8], &[2, 3]], [&[6, 8], &[2, 5]]),
                ([&[6, 1], &[2, 1]], [&[8], &[3]], [&[6, 8], &[2, 3]]),
                ([&[1, 8], &[1, 3]], [&[8], &[5]], [&[1, 8], &[1, 3]]),
                ([&[], &[]], [&[4, 8], &[2, 3]], [&[4, 8], &[2, 3]]),
                ([&[4, 1], &[2, 1]], [&[0], &[0]], [&[4, 0], &[2, 0]]),
            ];
            let names = "[shape, block_shape] of (self, other, the result)";
            for_each(names, cases, |(mine, other, result)| {
                let other = ArrayGrid::new(other[0], other[1], DType::U8).unwrap();
                let got = grid(mine[0], mine[1]).broadcast(&other);
                expect(got.is_ok(), format!("it gave {got:?}"));
                let got = got.unwrap();
                suspect(
                    got.dtype() == DType::U8,
                    "broadcast: the result has this grid's type",
                );
                expect_grid("the result", &got, result[0], result[1]);
            });
            let clash = grid(&[6], &[2]).broadcast(&grid(&[4], &[2]));
            suspect(true, "broadcast: pass on the error of `shape_broadcast`");
            expect(clash.is_err(), "[6] and [4] were broadcast together");
        },
    );
}
