//! Task 6.2: the order of an epoch, a stage, and running stages in memory that is allocated once.
//!
//! The runner is tried through a loader with no workers, on stages made here that are easy to
//! check, or that watch what they are given.

use std::collections::BTreeMap;

use matchstick::data::loader::{
    Draws, Form, Loader, LoaderError, LoaderOptions, Pipeline, RandomCrop, Row, RowMut, Rows,
    Stage, StageError, shuffled,
};
use matchstick::prelude::*;
use matchstick::random::permutation;
use ndarray::{Array3, s};

use crate::support::{
    bytes_ever_allocated, bytes_in_use, expect, expect_eq, for_all, for_each, grade, seed, suspect,
};

#[test]
fn an_order_has_each_sample_once() {
    grade(
        "shuffled: begin with all of 0..count, which may be empty, and only move them about",
        || {
            for_each("count", [5, 2, 1, 0, 37, 1_000_000], |&count| {
                let mut order = shuffled(count, seed(), 0);
                order.sort_unstable();
                expect_eq("the order, once sorted,", order, Vec::from_iter(0..count));
            });
        },
    );
}

#[test]
fn an_order_can_be_repeated() {
    grade(
        "shuffled: draw from a `Draws`, and leave the thread's generator alone",
        || {
            manual_seed(1);
            let untouched = permutation(20);
            manual_seed(1);
            let first = shuffled(20, seed(), 3);
            expect_eq("what the thread draws next", permutation(20), untouched);
            expect_eq("the same order again", shuffled(20, seed(), 3), first);
        },
    );
}

#[test]
fn each_seed_and_epoch_has_its_own_order() {
    grade(
        "shuffled: give the seed and the epoch as separate keys, since a sum of them can repeat",
        || {
            let mut seen = BTreeMap::new();
            for (seed, epoch) in (0..4).flat_map(|seed| (0..40).map(move |epoch| (seed, epoch))) {
                if let Some(other) = seen.insert(shuffled(30, seed, epoch), (seed, epoch)) {
                    suspect(
                        other.0 == seed,
                        "shuffled: the order is the same each epoch",
                    );
                    suspect(other.1 == epoch, "shuffled: the seed is ignored");
                    let problem = format!("(seed, epoch) = {other:?} and {:?}", (seed, epoch));
                    expect(false, format_args!("{problem} have the same order"));
                }
            }
        },
    );
}

#[test]
fn every_order_is_as_likely() {
    grade(
        "shuffled: swap each place with one of those not yet settled, itself among them",
        || {
            let mut counts = BTreeMap::new();
            for epoch in 0..54_000 {
                *counts.entry(shuffled(3, seed(), epoch)).or_insert(0_usize) += 1;
            }
            // A fair count strays by about 87, so 600 is seven times that.
            expect(
                counts.len() == 6 && counts.values().all(|count| count.abs_diff(9000) < 600),
                format_args!("each of 6 orders should come about 9000 times, but got {counts:?}"),
            );
        },
    );
}

#[test]
fn a_crop_declares_its_window() {
    grade(
        "output_form: keep the element type and the leading axes, and replace the last two",
        || {
            let cases = [
                (vec![4, 6], vec![3, 5], DType::F32),
                (vec![2, 4, 6], vec![2, 3, 5], DType::U8),
                (vec![7, 2, 3, 5], vec![7, 2, 3, 5], DType::I64),
            ];
            for_each("(input, output, type)", cases, |(from, to, dtype)| {
                let declared = RandomCrop::new([3, 5], 0).declare(&Form::new(&from[..], *dtype));
                let declared = declared.map_err(|error| error.to_string());
                expect_eq("the form", declared, Ok(Form::new(&to[..], *dtype)));
            });
        },
    );
}

#[test]
fn a_crop_refuses_what_it_cannot_cut() {
    grade(
        "output_form: give an error unless there are two axes, and the window fits with padding on both sides",
        || {
            let cases: [(&[usize], bool); 6] = [
                (&[3, 5], true),
                (&[2, 5], false),
                (&[3, 4], false),
                (&[9, 9, 2, 9], false),
                (&[9], false),
                (&[], false),
            ];
            for_each("(shape, whether it fits)", cases, |&(shape, fits)| {
                let declared = RandomCrop::new([9, 11], 3).declare(&Form::new(shape, DType::U8));
                let what = "whether [9, 11] can be cut with a padding of 3";
                expect_eq(what, declared.is_ok(), fits);
            });
        },
    );
}

/// What a row of output holds before a crop is written to it.
const STALE: i64 = -1;

/// Crops two planes of `image`, numbered from 1, and returns the places that the result matches.
fn places_cut(image: [usize; 2], size: [usize; 2], padding: usize, key: u64) -> Vec<[usize; 2]> {
    let ([height, width], [rows, columns]) = (image, size);
    let mut padded = Array3::zeros([2, height + 2 * padding, width + 2 * padding]);
    let inside = padded.slice_mut(s![.., padding..padding + height, padding..padding + width]);
    (inside.into_iter().zip(1..)).for_each(|(pixel, number)| *pixel = number);

    let room = |[down, across]: [usize; 2]| {
        Rows::new(&Form::new([2, down, across], DType::I64), 1).expect("it is small")
    };
    let (mut input, mut output) = (room(image), room(size));
    let pixels = input.row_mut(0).elements::<i64>();
    (pixels.iter_mut().zip(1..)).for_each(|(pixel, number)| *pixel = number);
    output.row_mut(0).elements().fill(STALE);
    let (crop, mut draws) = (
        RandomCrop::new(size, padding as u16),
        Draws::new(&[seed(), key]),
    );
    let filled = crop.fill(input.row(0), output.row_mut(0), &mut [], &mut draws);
    filled.expect("a crop does not fail");

    let got = output.row(0).elements::<i64>();
    let tops = 0..=height + 2 * padding - rows;
    let places: Vec<_> = tops
        .flat_map(|top| (0..=width + 2 * padding - columns).map(move |left| [top, left]))
        .filter(|&[top, left]| {
            let window = padded.slice(s![.., top..top + rows, left..left + columns]);
            window.iter().eq(got)
        })
        .collect();
    suspect(
        got.contains(&STALE),
        "cut: the output still holds an earlier sample, so write the padding too",
    );
    expect(
        !places.is_empty(),
        format_args!("this is no window of two padded planes that count up from 1: {got:?}"),
    );
    places
}

#[test]
fn a_crop_is_one_window_of_every_plane() {
    grade(
        "cut: draw one place for all the planes. A row of the image is `width` long, and one of the window is not",
        || {
            let sizes = (
                [1..=4_usize, 1..=4],
                [1..=8_usize, 1..=8],
                0..=2_usize,
                0..99_u64,
            );
            for_all(
                "(image, window, padding, key)",
                sizes,
                |(image, size, padding, key)| {
                    let size = [0, 1].map(|axis| size[axis].min(image[axis] + 2 * padding));
                    places_cut(image, size, padding, key);
                },
            );
        },
    );
}

#[test]
fn a_crop_lands_anywhere_by_its_draws() {
    grade(
        "cut: draw the top and the left apart, from `draws`. A window of 3 fits in 5 at three places",
        || {
            let (cut, mut counts) = (
                |key| places_cut([3, 4], [3, 3], 1, key)[0],
                [[0_usize; 4]; 3],
            );
            for key in 0..3600 {
                let [top, left] = cut(key);
                counts[top][left] += 1;
            }
            // A fair count strays by about 17.
            expect(
                (counts.as_flattened().iter()).all(|count| count.abs_diff(300) < 115),
                format_args!(
                    "each of 3 × 4 places should come about 300 times, but got {counts:?}"
                ),
            );
            let some = || Vec::from_iter((0..20).map(cut));
            expect_eq("where the same draws cut again", some(), some());
        },
    );
}

/// A stage that takes and gives i64: `.1` of them for an input of `.0`. It asks for `.2` of scratch.
struct Custom<F>(usize, usize, usize, F);

impl<F> Stage for Custom<F>
where
    F: Fn(&[i64], &mut [i64], &mut [u8], &mut Draws) -> Result<(), StageError>,
    F: Send + Sync + 'static,
{
    fn declare(&self, input: &Form) -> Result<Form, StageError> {
        match input.size() == self.0 && input.dtype == DType::I64 {
            true => Ok(Form::new([self.1], DType::I64)),
            false => {
                Err(format!("this stage takes {} i64, and was offered {input}", self.0).into())
            }
        }
    }

    fn scratch_bytes(&self, input: &Form) -> usize {
        let problem = format_args!(
            "`scratch_bytes` was given {input}, but this stage takes {} i64. Call `declare` first, and give both the stage's input",
            self.0
        );
        expect(input.size() == self.0, problem);
        self.2
    }

    fn fill(
        &self,
        input: Row,
        output: RowMut,
        scratch: &mut [u8],
        draws: &mut Draws,
    ) -> Result<(), StageError> {
        (self.3)(input.elements(), output.elements(), scratch, draws)
    }
}

/// A [`Custom`] stage that cannot fail.
fn stage(
    [from, to, scratch]: [usize; 3],
    fill: impl Fn(&[i64], &mut [i64], &mut [u8], &mut Draws) + Send + Sync + 'static,
) -> impl Stage {
    let fill = move |input: &[i64], output: &mut [i64], scratch: &mut [u8], draws: &mut Draws| {
        fill(input, output, scratch, draws);
        Ok(())
    };
    Custom(from, to, scratch, fill)
}

fn loader(pipeline: Pipeline, options: LoaderOptions) -> Loader<1> {
    let loader = Loader::new([pipeline], options.workers(0));
    loader.unwrap_or_else(|error| panic!("a sound pipeline was refused: {error}"))
}

/// The elements of each batch of an epoch. Each is dropped before the next is made.
fn batches(loader: &mut Loader<1>, epoch: usize) -> Vec<Vec<i64>> {
    let elements = |batch: Result<[Tensor; 1], _>| batch.expect("no stage fails")[0].to_vec();
    loader.epoch(epoch).map(elements).collect()
}

#[test]
fn a_batch_has_a_row_for_each_sample() {
    grade(
        "batch: give the first stage the sample's number, and have the last write at the sample's place in the batch",
        || {
            let table = Tensor::new([[0., 1.], [10., 11.], [20., 21.], [30., 31.], [40., 41.]]);
            let options = LoaderOptions::new(3).subset([4, 0, 4]);
            let mut loader = loader(Pipeline::from_tensor(&table), options);
            let [batch] = loader
                .epoch(0)
                .next()
                .expect("there is one")
                .expect("it is sound");
            expect_eq("the batch's shape", batch.shape(), [3, 2]);
            let expected = [40., 41., 0., 1., 40., 41.];
            expect_eq("samples 4, 0 and 4", batch.to_vec::<f32>(), expected);
        },
    );
}

#[test]
fn each_stage_reads_the_one_before() {
    grade(
        "new and batch: each stage's input is the output of the stage before it",
        || {
            let pipeline = Pipeline::numbers(4)
                .then(stage([1, 3, 0], |x, y, _, _| {
                    y.copy_from_slice(&[x[0], 10, 100])
                }))
                .then(stage([3, 2, 0], |x, y, _, _| {
                    y.copy_from_slice(&[x[0] * x[1], x[2]])
                }))
                .then(stage([2, 1, 0], |x, y, _, _| y[0] = x[0] + x[1]));
            let got = batches(&mut loader(pipeline, LoaderOptions::new(2)), 0);
            expect_eq("10 n + 100 for each n", got, [[100, 110], [120, 130]]);
        },
    );
}

#[test]
fn a_short_batch_has_no_stale_rows() {
    grade(
        "batch: lend only the rows that were written, since the rest hold an earlier batch",
        || {
            let mut whole = loader(Pipeline::numbers(7), LoaderOptions::new(3));
            let expected: [&[i64]; 3] = [&[0, 1, 2], &[3, 4, 5], &[6]];
            expect_eq("7 samples in threes", batches(&mut whole, 0), expected);
            let mut half = loader(Pipeline::numbers(5), LoaderOptions::new(4).shard(1, 2));
            let expected: [&[i64]; 2] = [&[2, 3], &[]];
            expect_eq("the second rank's parts", batches(&mut half, 0), expected);
        },
    );
}

#[test]
fn stages_share_one_scratch() {
    grade(
        "new: ask each stage about its own input, and make the scratch as large as the most that any wants",
        || {
            let pipeline = Pipeline::numbers(1)
                .then(stage([1, 2, 5], |_, _, _, _| {}))
                .then(stage([2, 3, 11], |_, y, scratch, _| {
                    y[0] = scratch.len() as i64
                }))
                .then(stage([3, 1, 7], |x, y, _, _| y[0] = x[0]));
            let got = batches(&mut loader(pipeline, LoaderOptions::new(1)), 0);
            expect_eq(
                "the scratch for stages that want 5, 11 and 7",
                got[0][0],
                11,
            );
        },
    );
}

#[test]
fn each_sample_has_its_own_draws() {
    grade(
        "batch: make one `Draws` for each sample, keyed by [seed, epoch, sample], and pass it through all the stages",
        || {
            let draw = |draws: &mut Draws| draws.below(1_000_000) as i64;
            let pipeline = Pipeline::numbers(9)
                .then(stage([1, 1, 0], move |_, y, _, draws| y[0] = draw(draws)))
                .then(stage([1, 2, 0], move |x, y, _, draws| {
                    y.copy_from_slice(&[x[0], draw(draws)])
                }));
            let options = LoaderOptions::new(2).subset([8, 3, 6]).seed(5);
            let got = batches(&mut loader(pipeline, options), 2).concat();
            let expected = [8, 3, 6].map(|sample| {
                let mut draws = Draws::new(&[5, 2, sample]);
                [draw(&mut draws), draw(&mut draws)]
            });
            expect_eq(
                "what two stages draw for three samples",
                got,
                expected.concat(),
            );
        },
    );
}

#[test]
fn a_stages_error_is_passed_on() {
    grade("new and batch: pass a stage's error on with `?`", || {
        let picky = |takes| {
            let fill = |x: &[i64], _: &mut [i64], _: &mut [u8], _: &mut Draws| match x[0] {
                2 => Err("sample 2 is bad".into()),
                _ => Ok(()),
            };
            Pipeline::numbers(6).then(Custom(takes, 1, 0, fill))
        };
        let cause = |error| match error {
            LoaderError::Pipeline { cause, .. } => cause.to_string(),
            other => other.to_string(),
        };
        let refusal = Loader::new([picky(4)], LoaderOptions::new(2))
            .err()
            .map(cause);
        let expected = "this stage takes 4 i64, and was offered i64 []";
        expect_eq("the error from new", refusal.as_deref(), Some(expected));

        let mut loader = loader(picky(1), LoaderOptions::new(2));
        let errors: Vec<_> = loader
            .epoch(0)
            .map(|batch| batch.err().map(cause))
            .collect();
        let expected = [None, Some("sample 2 is bad".to_owned())];
        expect_eq("the error of each batch", errors, expected);
    });
}

/// The elements in a large sample, and its bytes.
const LARGE: usize = 1 << 14;
const LARGE_BYTES: usize = LARGE * size_of::<i64>();

#[test]
fn only_the_last_stage_has_room_for_a_batch() {
    grade(
        "new: a stage's input is one row, and only the pool's buffers have most_rows",
        || {
            let pipeline = Pipeline::numbers(50)
                .then(stage([1, LARGE, 0], |_, _, _, _| {}))
                .then(stage([LARGE, 1, 0], |_, _, _, _| {}));
            let before = bytes_in_use();
            let _loader = loader(pipeline, LoaderOptions::new(50));
            let bytes = bytes_in_use().saturating_sub(before);
            expect(
                bytes < 2 * LARGE_BYTES,
                format_args!(
                    "new took {bytes} bytes, and one sample between stages is {LARGE_BYTES}"
                ),
            );
        },
    );
}

#[test]
fn a_batch_allocates_nothing_large() {
    grade(
        "batch: it allocates for each batch. Take the batch from the pool, lend it, and reuse the inputs and the scratch",
        || {
            let idle = |from| stage([from, LARGE, LARGE_BYTES], |_, _, _, _| {});
            let pipeline = Pipeline::numbers(20).then(idle(1)).then(idle(LARGE));
            let mut loader = loader(pipeline, LoaderOptions::new(3));
            let before = bytes_ever_allocated();
            expect_eq("the number of batches", loader.epoch(0).count(), 7);
            let more = bytes_ever_allocated() - before;
            expect(
                more < LARGE_BYTES / 2,
                format_args!("an epoch allocated {more} bytes, and a sample is {LARGE_BYTES}"),
            );
        },
    );
}
