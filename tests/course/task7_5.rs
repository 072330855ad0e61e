//! Task 7.5: data-parallel training.
//!
//! The expected values come from arithmetic on plain numbers, and from training in one process.

use matchstick::grid::{Communicator, DataParallel, broadcast_weights, buckets, weighted_mean};
use matchstick::prelude::*;
use proptest::collection::vec;

use crate::support::ranks::job;
use crate::support::tensors::{random_array, tensor};
use crate::support::{expect, expect_all_close, expect_eq, for_all, for_each, grade, suspect};

/// A straight line, with one of each kind of tensor that a model can hold.
struct Line {
    slope: Parameter<Tensor>,
    offset: Parameter<Tensor>,
    visits: Buffer<Tensor>,
}

impl Line {
    fn new(start: f64) -> Self {
        Self {
            slope: Parameter::new(Tensor::from_vec(vec![start, start + 0.5], [2])),
            offset: Parameter::new(Tensor::from_vec(vec![-start], [1])),
            visits: Buffer::new(Tensor::from_vec(vec![start as i64], [1])),
        }
    }

    fn numbers(&self) -> Vec<f64> {
        let tensors = [self.slope.value(), self.offset.value(), self.visits.value()];
        tensors.iter().flat_map(Tensor::to_vec::<f64>).collect()
    }

    /// The mean squared error on rows of two inputs and a target.
    fn loss(&self, rows: &Tensor) -> Tensor {
        let guess = (rows.narrow(1, 0, 2) * self.slope.value()).sum(1) + self.offset.value();
        let error = guess - rows.select(1, 2);
        (&error * &error).mean_all()
    }

    fn descend(&self, grads: &Gradients) {
        for parameter in [&self.slope, &self.offset] {
            parameter.set(parameter.value() - &grads[parameter] * 0.1);
        }
    }
}

impl Module<Tensor> for Line {
    fn own_parameters(&self) -> Vec<(String, Parameter<Tensor>)> {
        let (slope, offset) = (self.slope.clone(), self.offset.clone());
        vec![("slope".into(), slope), ("offset".into(), offset)]
    }

    fn own_buffers(&self) -> Vec<(String, Buffer<Tensor>)> {
        vec![("visits".into(), self.visits.clone())]
    }
}

#[test]
fn every_rank_starts_from_rank_0s_weights() {
    grade(
        "broadcast_weights: the ranks start from different weights. Broadcast each tensor from rank 0, and put what comes back into the model",
        || {
            for_each("ranks", 1..=4, |&ranks| {
                let results = job(ranks, |world| {
                    let model = Line::new(1.0 + world.rank() as f64);
                    model.offset.freeze();
                    broadcast_weights(world, &model)?;
                    Ok(model.numbers())
                });
                let expected = Line::new(1.0).numbers();
                for (rank, (got, _)) in results.iter().enumerate() {
                    suspect(
                        got[..2] == expected[..2] && *got != expected,
                        "broadcast_weights: buffers and frozen parameters count too, and `state_dict` has them all",
                    );
                    let what = format!("rank {rank}'s slope, frozen offset and buffer");
                    expect_eq(what, got, &expected);
                }
            });
        },
    );
}

#[test]
fn buckets_are_as_full_as_the_limit_allows() {
    grade(
        "buckets: a run takes the next size if the total is then at most the limit, and else that size starts a new run",
        || {
            let cases = (vec(0..8_usize, 0..8), 0..10_usize);
            for_all("(sizes, limit)", cases, |(sizes, limit)| {
                let (mut expected, mut start) = (Vec::new(), 0);
                while start < sizes.len() {
                    let fits = |&end: &usize| sizes[start..end].iter().sum::<usize>() <= limit;
                    let end = (start + 1..=sizes.len()).rfind(fits).unwrap_or(start + 1);
                    expected.push(start..end);
                    start = end;
                }
                let got = buckets(&sizes, limit);
                suspect(
                    got.iter().any(|run| run.is_empty()),
                    "buckets: no run is empty, even before a size that is over the limit",
                );
                expect_eq("the runs", got, expected);
            });
        },
    );
}

const SHAPES: [&[usize]; 4] = [&[2, 3], &[], &[0, 2], &[4]];

/// Element `i` of tensor `which` on `rank`.
fn element(rank: usize, which: usize, i: usize) -> f64 {
    (1 + rank * rank) as f64 + 0.1 * i as f64 - 3.0 * which as f64
}

fn check_means(samples: &[usize], dtype: DType) {
    let size = |which: usize| SHAPES[which].iter().product::<usize>();
    let results = job(samples.len(), |world| {
        let make = |which| {
            let elements = (0..size(which)).map(|i| element(world.rank(), which, i));
            Tensor::from_vec(elements.collect(), SHAPES[which]).to_dtype(dtype)
        };
        let tensors: Vec<Tensor> = (0..SHAPES.len()).map(make).collect();
        weighted_mean(world, &tensors, samples[world.rank()])
    });
    let total = samples.iter().sum::<usize>() as f64;
    let tolerance = if dtype == DType::F64 { 1e-12 } else { 1e-5 };
    for (means, _) in results {
        let shapes: Vec<&[usize]> = means.iter().map(Tensor::shape).collect();
        expect_eq("the results' shapes", shapes, SHAPES);
        for (which, mean) in means.iter().enumerate() {
            expect_eq("a result's type", mean.dtype(), dtype);
            let expected = (0..size(which)).map(|i| {
                let shares = samples.iter().enumerate();
                let shares = shares.map(|(rank, &n)| n as f64 * element(rank, which, i));
                shares.sum::<f64>() / total
            });
            let (got, expected) = (mean.to_vec::<f64>(), expected.collect::<Vec<_>>());
            suspect(
                which > 0 && got.first() == means[0].to_vec::<f64>().first(),
                "weighted_mean: each tensor starts in the joined vector where the one before it ends",
            );
            expect_all_close(format!("mean {which}"), &got, &expected, tolerance);
        }
    }
}

#[test]
fn equal_shards_give_the_plain_mean() {
    grade(
        "weighted_mean: an all-reduce gives a sum, not a mean. Divide by the total of the weights, and keep each tensor's shape and type",
        || {
            let samples: [&[usize]; 4] = [&[1], &[1, 1], &[5], &[4, 4, 4]];
            for_each("each rank's samples", samples, |samples| {
                check_means(samples, DType::F32);
                check_means(samples, DType::F64);
            });
        },
    );
}

#[test]
fn a_larger_shard_counts_for_more() {
    grade(
        "weighted_mean: unequal shards must not count equally. Multiply by this rank's samples before the sum, and divide by all the ranks' samples after",
        || {
            let samples: [&[usize]; 4] = [&[2, 1], &[1, 7, 3], &[1, 0], &[0, 0, 3, 1]];
            for_each("each rank's samples", samples, |samples| {
                check_means(samples, DType::F32);
                check_means(samples, DType::F64);
            });
        },
    );
}

#[test]
fn a_bucket_travels_as_one_message() {
    grade(
        "weighted_mean: join the tensors and the count of samples into one vector, and all-reduce that once",
        || {
            let results = job(2, |world| {
                weighted_mean(world, &[Tensor::ones([2, 3]), Tensor::ones([4])], 3)
            });
            for (_, log) in results {
                let what = "the sizes of the all-reduces, for tensors of 6 and 4 elements";
                expect_eq(what, &log.all_reduced[..], [11]);
                let quiet = log.sent.is_empty() && log.broadcasts == 0;
                expect(quiet, "something else was sent too");
            }
        },
    );
}

#[test]
fn the_ranks_train_as_one_process_would() {
    grade(
        "the ranks must start from rank 0's weights, and step on the mean gradient over all the samples",
        || {
            let cases = [(2, 8), (3, 7), (4, 10), (4, 3)];
            for_each("(ranks, batch size)", cases, |&(ranks, size)| {
                let batch = |_| tensor(&random_array(&[size, 3]), DType::F64);
                let (batches, alone) = ([0; 3].map(batch), Line::new(1.0));
                for batch in &batches {
                    alone.descend(&alone.loss(batch).backward());
                }
                let results = job(ranks, |world| {
                    let model = Line::new(1.0 + world.rank() as f64);
                    let parallel = DataParallel::new(world, &model)?.bucket_bytes(24);
                    for batch in &batches {
                        let mine = parallel.shard(batch);
                        let (_, grads) =
                            parallel.backward(mine.shape()[0], || model.loss(&mine))?;
                        model.descend(&grads);
                    }
                    Ok(model.numbers())
                });
                for (rank, (got, _)) in results.iter().enumerate() {
                    let what = format!("rank {rank}'s model after three steps");
                    expect_all_close(what, got, &alone.numbers(), 1e-10);
                }
            });
        },
    );
}
