//! Task 6.6: an expression, chunk by chunk.
//!
//! The sources here store nothing. Each element is a function of its row-major position, and each
//! source keeps count of what is asked of it.

use std::ops::Range;

use matchstick::exercises::chunked::Formula::{self, Input, Number, Sqrt};
use matchstick::store::chunks::{ChunkError, ChunkSource, indices_in};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::sources::source;
use crate::support::{
    bytes_in_use, expect, expect_close, expect_eq, for_all, for_each, grade, suspect,
};

fn ramp(position: usize) -> f32 {
    position as f32
}

fn scrambled(position: usize) -> f32 {
    (position * 37 % 101) as f32
}

/// A shape, and the chunks of two sources that have it.
fn layouts(rank: Range<usize>) -> impl Strategy<Value = (Vec<usize>, Vec<usize>, Vec<usize>)> {
    vec((1..7_usize, 1..5_usize, 1..5_usize), rank).prop_map(|axes| axes.into_iter().collect())
}

/// One of the three methods that read, with its result dropped.
fn run(method: &str, formula: &Formula, sources: &[&dyn ChunkSource]) -> Result<(), ChunkError> {
    match method {
        "for_each_chunk" => formula.for_each_chunk(sources, &mut |_, _| Ok(())),
        "mean" => formula.mean(sources).map(drop),
        _ => formula.column_maxima(sources).map(drop),
    }
}

const METHODS: [&str; 3] = ["for_each_chunk", "mean", "column_maxima"];

#[test]
fn a_formula_applies_to_each_place() {
    grade(
        "apply: work out the operands first, then combine them place by place, the left one first",
        || {
            let inputs = [vec![3.0, 5.0, 8.0], vec![4.0, 12.0, 15.0]];
            let squares = Input(0) * Input(0) + Input(1) * Input(1);
            let cases = [
                (Input(1), [4.0, 12.0, 15.0]),
                (Input(0) - Input(1), [-1.0, -7.0, -7.0]),
                (Sqrt(Box::new(squares)), [5.0, 13.0, 17.0]),
            ];
            for (formula, expected) in cases {
                let what = format!("{formula:?} of {inputs:?}");
                expect_eq(what, formula.apply(&inputs), expected);
            }
        },
    );
}

#[test]
fn a_number_fills_every_place() {
    grade(
        "apply: a number is repeated until it is as long as the inputs",
        || {
            let inputs = [vec![1.0, 2.0, 3.0]];
            expect_eq("Number(7)", Number(7.0).apply(&inputs), [7.0; 3]);
            let got = (Number(10.0) - Input(0) * Number(2.0)).apply(&inputs);
            expect_eq("10 - x * 2 of [1, 2, 3]", got, [8.0, 6.0, 4.0]);
            let got = Number(7.0).apply(&[Vec::new()]);
            expect_eq("Number(7) of an empty input", got, [0.0; 0]);
        },
    );
}

#[test]
fn each_chunk_is_visited_with_its_results() {
    grade(
        "for_each_chunk: take the regions from the first source's chunks, and read that same region from every source",
        || {
            let names = "(shape, first chunks, second chunks)";
            for_all(names, layouts(0..4), |(shape, first, second)| {
                let (a, b) = (
                    source(&shape, &first, ramp),
                    source(&shape, &second, scrambled),
                );
                let mut regions = Vec::new();
                let mut visit = |region: &[Range<usize>], values: &[f32]| {
                    let positions = indices_in(region).map(|index| a.position(&index));
                    let expected = Vec::from_iter(positions.map(|i| ramp(i) - scrambled(i)));
                    expect_eq(format!("the result for {region:?}"), values, expected);
                    regions.push(region.to_vec());
                    Ok(())
                };
                let formula = Input(0) - Input(1);
                formula.for_each_chunk(&[&a, &b], &mut visit).unwrap();

                let mut expected = vec![Vec::new()];
                for (&length, &side) in shape.iter().zip(&first) {
                    let longer = |outer: Vec<Range<usize>>| {
                        let ranges = (0..length)
                            .step_by(side)
                            .map(move |i| i..length.min(i + side));
                        ranges.map(move |range| outer.iter().cloned().chain([range]).collect())
                    };
                    expected = expected.into_iter().flat_map(longer).collect();
                }
                expect_eq("the list of regions", regions, expected);
            });
        },
    );
}

#[test]
fn the_mean_weighs_each_element_equally() {
    grade(
        "mean: keep a total and a count, since a mean of means gives a ragged chunk too much weight",
        || {
            for_all(
                "(shape, chunk_shape, _)",
                layouts(0..4),
                |(shape, chunks, _)| {
                    let last = shape.iter().product::<usize>() - 1;
                    let (formula, a) = (Input(0) + Number(1.0), source(&shape, &chunks, ramp));
                    let (got, what) = (
                        formula.mean(&[&a]).unwrap(),
                        format!("the mean of 1..={}", last + 1),
                    );
                    expect_close(what, got, last as f64 / 2.0 + 1.0, 1e-6);
                },
            );
            let got = Input(0).mean(&[&source(&[3, 0], &[2, 2], ramp)]).unwrap();
            suspect(true, "mean: with no elements it is NaN");
            expect(got.is_nan(), format!("the mean of nothing is {got}"));
        },
    );
}

#[test]
fn the_mean_adds_in_f64() {
    grade(
        "mean: widen each value to f64 before adding it, within a chunk as well as between chunks",
        || {
            // An f32 of 2^30 is not changed by adding 1 to it.
            let spike = |position| if position == 0 { 1_073_741_824.0 } else { 1.0 };
            for_each("chunk_shape", [[1], [10], [1000]], |chunk_shape| {
                let got = Input(0).mean(&[&source(&[1000], chunk_shape, spike)]);
                let what = "the mean of 2^30 and 999 ones";
                expect_close(what, got.unwrap(), 1_073_742.823, 1e-12);
            });
        },
    );
}

#[test]
fn each_column_has_its_own_maximum() {
    grade(
        "column_maxima: a chunk's rows are as long as its region is wide, and its first column is where that region starts",
        || {
            for shift in [0.0, 200.0] {
                for_all(
                    "(shape, chunk_shape, _)",
                    layouts(2..3),
                    |(shape, chunks, _)| {
                        let (rows, columns) = (shape[0], shape[1]);
                        let greatest = |column| {
                            let values = (0..rows).map(|row| scrambled(row * columns + column));
                            values.fold(0.0, f32::max) - shift
                        };
                        let a = source(&shape, &chunks, scrambled);
                        let got = (Input(0) - Number(shift)).column_maxima(&[&a]).unwrap();
                        suspect(
                            shift > 0.0 && got.contains(&0.0),
                            "column_maxima: start from negative infinity, since every value may be below 0",
                        );
                        expect_eq(
                            "the maxima",
                            got,
                            Vec::from_iter((0..columns).map(greatest)),
                        );
                    },
                );
            }
            let got = Input(0).column_maxima(&[&source(&[0, 2], &[1, 2], ramp)]);
            suspect(true, "column_maxima: start from negative infinity");
            expect_eq(
                "the maxima of no rows",
                got.unwrap(),
                [f32::NEG_INFINITY; 2],
            );
        },
    );
}

#[test]
fn a_nan_wins_its_column() {
    grade(
        "column_maxima: `f32::max` drops a NaN, and a comparison with one is false, so test for it",
        || {
            // The first three columns have a NaN, in the first, second and last row.
            let holed = |position| match position {
                0 | 5 | 14 => f32::NAN,
                _ => ramp(position),
            };
            for_each("chunk_shape", [[1, 4], [3, 3], [4, 4]], |chunk_shape| {
                let got = Input(0).column_maxima(&[&source(&[4, 4], chunk_shape, holed)]);
                let got = format!("{:?}", got.unwrap());
                expect_eq("the maxima", got, "[NaN, NaN, NaN, 15.0]");
            });
        },
    );
}

#[test]
fn an_error_stops_the_work_and_reaches_the_caller() {
    grade(
        "pass each error on with `?`, from a read and from `visit` alike",
        || {
            let message =
                |result: Result<(), ChunkError>| result.map_err(|error| error.to_string());
            for_each("method", METHODS, |method| {
                let mut a = source(&[10, 3], &[2, 3], ramp);
                a.failing_read = 3;
                let got = message(run(method, &Input(0), &[&a]));
                expect_eq("the result", got, Err("a bad disk".to_owned()));
                expect_eq("the number of reads", a.reads.into_inner(), 3);
            });
            let a = source(&[10, 3], &[2, 3], ramp);
            let full = || ChunkError::Invalid("a full disk".to_owned());
            let got = message(Input(0).for_each_chunk(&[&a], &mut |_, _| Err(full())));
            expect_eq(
                "the result, if `visit` fails,",
                got,
                Err(full().to_string()),
            );
            let reads = a.reads.into_inner();
            suspect(
                reads > 1,
                "never hold the whole array: visit each chunk before reading the next, and stop if that fails",
            );
            expect_eq("the number of reads", reads, 1);
        },
    );
}

#[test]
fn nothing_is_opened_or_read_twice() {
    grade(
        "open each reader once, before the loop over the chunks, and go through them just once",
        || {
            for_each("method", METHODS, |method| {
                let (a, b) = (
                    source(&[7, 5], &[2, 3], ramp),
                    source(&[7, 5], &[4, 1], ramp),
                );
                run(method, &(Input(0) * Input(0) + Input(1)), &[&a, &b]).unwrap();
                for source in [a, b] {
                    expect_eq("the number of readers", source.readers.into_inner(), 1);
                    let read = source.elements_read.into_inner();
                    expect_eq("the number of elements read", read, 35);
                }
            });
        },
    );
}

#[test]
fn memory_holds_a_few_chunks_and_not_the_array() {
    grade(
        "never hold the whole array: be done with each chunk, and with its results, before reading the next",
        || {
            const CHUNK_BYTES: usize = 4 * 128 * size_of::<f32>();
            for_each("method", METHODS, |method| {
                let a = source(&[1024, 128], &[4, 128], scrambled);
                let (formula, before) = (Input(0) + Number(1.0), bytes_in_use());
                run(method, &formula, &[&a]).unwrap();
                let held = a.most_bytes_in_use.into_inner().saturating_sub(before);
                expect(
                    held <= 64 * CHUNK_BYTES,
                    format!("{held} bytes were held at once, and a chunk is {CHUNK_BYTES}"),
                );
            });
        },
    );
}
