//! Task 7.6: a sharded optimiser.
//!
//! The expected values come from listing each element's owner, and from training in one process.

use matchstick::grid::{
    Bucket, Communicator, GridError, ShardedOptimizer, all_gather_pieces, owned_pieces,
    owned_ranges, reduce_scatter_pieces, sharded_step,
};
use matchstick::prelude::*;
use proptest::collection::vec;

use crate::support::ranks::{Log, expect_errors_passed_on, job};
use crate::support::{bytes_ever_allocated, bytes_in_use, grade, grade_slow, suspect};
use crate::support::{expect, expect_all_close, expect_eq, for_all, for_each};

type Shapes = &'static [&'static [usize]];
type Kind = (DType, Device);
type Parameters = Vec<Parameter<Tensor>>;

const DOUBLE: Kind = (DType::F64, Device::Cpu);
const SINGLE: Kind = (DType::F32, Device::Naive);

/// The last two lists have fewer elements than there may be ranks.
const LISTS: [Shapes; 4] = [
    &[&[2, 3], &[6]],
    &[&[3, 2], &[], &[0, 2], &[1], &[2, 1, 3], &[3]],
    &[&[], &[1]],
    &[&[0]],
];

fn sizes(shapes: Shapes) -> Vec<usize> {
    shapes.iter().map(|shape| shape.iter().product()).collect()
}

/// For each tensor, the index and the flat position of each element that `rank` owns.
fn owned(sizes: &[usize], rank: usize, ranks: usize) -> Vec<Vec<(usize, usize)>> {
    // Dealing the elements out like cards, and then sorting them, gives each position's owner.
    let mut owners = Vec::from_iter((0..ranks).cycle().take(sizes.iter().sum()));
    owners.sort();
    let mut positions = 0..;
    let mine = |&size: &usize| {
        let elements = (0..size).zip(&mut positions);
        elements.filter(|&(_, at)| owners[at] == rank).collect()
    };
    sizes.iter().map(mine).collect()
}

/// Tensors that hold `element` of each flat position, and are stored with their axes reversed.
fn tensors(shapes: Shapes, (dtype, device): Kind, element: impl Fn(usize) -> f64) -> Vec<Tensor> {
    let mut elements = (0..).map(element);
    let make = |(shape, size): (&&[usize], usize)| {
        let x = Tensor::from_vec(elements.by_ref().take(size).collect(), shape);
        let reversed = Vec::from_iter((0..shape.len()).rev());
        let stored = x.to_dtype(dtype).permute(&reversed).contiguous();
        stored.permute(&reversed).to_device(device)
    };
    shapes.iter().zip(sizes(shapes)).map(make).collect()
}

/// What `rank` has at a flat position.
fn number(rank: usize, position: usize) -> f64 {
    (100 * rank + position) as f64 + 0.1
}

fn each_case(test: impl Fn(Shapes, usize, Kind)) {
    let cases = LISTS.map(|shapes| [1, 2, 3, 5].map(|ranks| (shapes, ranks)));
    let cases = [DOUBLE, SINGLE].map(|kind| cases.concat().into_iter().zip([kind; 16]));
    let names = "((shapes, ranks), (type, device))";
    let cases = cases.into_iter().flatten();
    for_each(names, cases, |&((shapes, ranks), kind)| {
        suspect(
            sizes(shapes).iter().sum::<usize>() < ranks,
            "there are more ranks than elements. A rank that owns nothing has empty pieces, and still takes part in every collective",
        );
        test(shapes, ranks, kind)
    });
}

fn expect_alike(what: &str, got: &[Tensor], expected: &[Tensor]) {
    let shapes = |list: &[Tensor]| Vec::from_iter(list.iter().map(|x| x.shape().to_vec()));
    let kind = |x: &Tensor| (x.dtype(), x.device());
    let list = format!("the list of the shapes of {what}");
    expect_eq(list, shapes(got), shapes(expected));
    for (which, (got, expected)) in got.iter().zip(expected).enumerate() {
        let what = format!("number {which} of {what}");
        let tolerance = if got.dtype() == DType::F64 {
            1e-12
        } else {
            1e-5
        };
        expect_eq(format!("the type of {what}"), kind(got), kind(expected));
        expect_all_close(what, &got.to_vec(), &expected.to_vec(), tolerance);
    }
}

/// A rank's pieces of the tensors that hold `element` of each flat position.
fn pieces(
    shapes: Shapes,
    [rank, ranks]: [usize; 2],
    (dtype, device): Kind,
    element: impl Fn(usize) -> f64,
) -> Vec<Tensor> {
    let piece = |owned: &Vec<(usize, usize)>| {
        let elements = owned.iter().map(|&(_, at)| element(at)).collect();
        let piece = Tensor::from_vec(elements, [owned.len()]);
        piece.to_dtype(dtype).to_device(device)
    };
    Vec::from_iter(owned(&sizes(shapes), rank, ranks).iter().map(piece))
}

/// Fails unless a rank sent no more than `halves` halves of a ring all-reduce of each of `lengths`,
/// and all-reduced no more than `counts` elements.
fn expect_traffic(log: &Log, ranks: usize, lengths: &[usize], halves: usize, counts: usize) {
    let messages = halves * (ranks - 1);
    let most: usize = lengths.iter().map(|n| messages * n.div_ceil(ranks)).sum();
    let (messages, sent) = (messages * lengths.len(), log.sent.len());
    let elements: usize = log.sent.iter().map(|&(_, size)| size).sum();
    let (summed, broadcasts): (usize, _) = (log.all_reduced.iter().sum(), log.broadcasts);
    expect(
        sent <= messages && elements <= most && summed <= counts && broadcasts == 0,
        format!(
            "a rank sent {elements} elements in {sent} messages, all-reduced {summed} more, and made {broadcasts} broadcasts\nit may send {most} in {messages}, all-reduce {counts}, and make none"
        ),
    );
}

#[test]
fn a_shard_is_cut_at_the_ends_of_the_tensors() {
    grade(
        "owned_ranges: shard the flat vector, and not each tensor. Then find where the shard overlaps each tensor, counted from that tensor's start",
        || {
            let check = |(sizes, ranks): (Vec<usize>, usize)| {
                let shares = Vec::from_iter((0..ranks).map(|r| owned_ranges(&sizes, r, ranks)));
                let total: usize = sizes.iter().sum();
                let first: usize = shares[0].iter().map(|range| range.len()).sum();
                let last: usize = shares[ranks - 1].iter().map(|range| range.len()).sum();
                suspect(
                    sizes.len() == 1 && [first, last] != [total.div_ceil(ranks), total / ranks],
                    "owned_ranges: the shards are ragged when the length does not divide, and must match the ring's. Take them from `shard`",
                );
                for (rank, got) in shares.into_iter().enumerate() {
                    let indices = got.iter().map(|range| Vec::from_iter(range.clone()));
                    let expected = owned(&sizes, rank, ranks).into_iter();
                    let expected = expected.map(|it| Vec::from_iter(it.iter().map(|x| x.0)));
                    let what = format!("what rank {rank} owns of each tensor");
                    expect_eq(what, Vec::from_iter(indices), Vec::from_iter(expected));
                    let mut ranges = got.iter().zip(&sizes);
                    expect(
                        ranges.all(|(range, &size)| range.start <= range.end && range.end <= size),
                        format!(
                            "rank {rank} has {got:?}, but an empty range must be n..n, with n at most the size"
                        ),
                    );
                }
            };
            let first = [(vec![6], 2), (vec![7], 3), (vec![2, 4], 2)];
            for_each("(sizes, ranks)", first, |case| check(case.clone()));
            for_all("(sizes, ranks)", (vec(0..8_usize, 0..5), 1..8_usize), check);
            let half = usize::MAX / 4;
            let got = owned_ranges(&[3, 2 * half], 1, 2).pop();
            let what = "the second of two ranks' range of a huge tensor";
            expect_eq(what, got, Some(half - 1..2 * half));
        },
    );
}

#[test]
fn a_rank_takes_only_its_own_pieces() {
    grade(
        "owned_pieces: a piece is a vector of the owned elements, in row-major order whatever the tensor's strides",
        || {
            each_case(|shapes, ranks, kind| {
                let whole = tensors(shapes, kind, |at| number(0, at));
                let results = job(ranks, |world| Ok(owned_pieces(world, &whole)));
                for (rank, (got, log)) in results.iter().enumerate() {
                    suspect(
                        ranks > 1 && got.iter().map(Tensor::size).eq(sizes(shapes)),
                        "owned_pieces: these are the whole tensors, so an optimiser would keep the whole state on each rank",
                    );
                    let expected = pieces(shapes, [rank, ranks], kind, |at| number(0, at));
                    expect_alike(&format!("rank {rank}'s pieces"), got, &expected);
                    expect_traffic(log, ranks, &[], 0, 0);
                }
            });
        },
    );
}

#[test]
fn taking_pieces_copies_nothing_else() {
    grade(
        "owned_pieces: do not build the flat vector, which is a copy of everything. Narrow each tensor by itself",
        || {
            let whole = [30_000, 20_000].map(|n| Tensor::from_vec(vec![1.0_f64; n], [n / 4, 4]));
            let results = job(4, |world| {
                let before = bytes_ever_allocated();
                world.restart()?;
                owned_pieces(world, &whole);
                world.restart()?;
                Ok(bytes_ever_allocated() - before)
            });
            let bytes = results[0].0;
            let problem = format!("4 ranks allocated {bytes} bytes, to divide 400000 between them");
            expect(bytes < 1_400_000, problem);
        },
    );
}

#[test]
fn each_rank_gets_its_pieces_of_the_sums() {
    grade(
        "reduce_scatter_pieces: reduce-scatter the flat vector. What comes back holds this rank's pieces alone, end to end",
        || {
            each_case(|shapes, ranks, kind| {
                let results = job(ranks, |world| {
                    let own = tensors(shapes, kind, |at| number(world.rank(), at));
                    reduce_scatter_pieces(world, &own)
                });
                let sum = |at| (0..ranks).map(|rank| number(rank, at)).sum();
                for (rank, (got, log)) in results.iter().enumerate() {
                    let expected = pieces(shapes, [rank, ranks], kind, sum);
                    expect_alike(&format!("rank {rank}'s pieces"), got, &expected);
                    suspect(
                        !log.all_reduced.is_empty() || log.sent.len() >= ranks,
                        "reduce_scatter_pieces: too much traffic. One reduce-scatter does for all the tensors, and an all-reduce and then a slice sends twice as much",
                    );
                    expect_traffic(log, ranks, &[sizes(shapes).iter().sum()], 1, 0);
                }
            });
        },
    );
}

fn gather(
    world: &dyn Communicator,
    shapes: Shapes,
    own: &[Tensor],
) -> Result<Vec<Tensor>, GridError> {
    let shapes = Vec::from_iter(shapes.iter().map(|shape| shape.to_vec()));
    all_gather_pieces(world, own, &shapes)
}

#[test]
fn every_rank_gets_the_whole_tensors_back() {
    grade(
        "all_gather_pieces: join this rank's pieces, all-gather them once, and cut the flat vector into the shapes",
        || {
            let special = [-0.0, f64::NEG_INFINITY, f64::NAN, 5e-324, f64::MAX];
            let element = |at| special.get(at).copied().unwrap_or(number(0, at));
            each_case(|shapes, ranks, kind| {
                let results = job(ranks, |world| {
                    let own = pieces(shapes, [world.rank(), ranks], kind, element);
                    gather(world, shapes, &own)
                });
                // As text, a NaN equals itself, and -0 differs from 0.
                let text = |list: &[Tensor]| {
                    let all =
                        |x: &Tensor| (x.dtype(), x.device(), x.shape().to_vec(), x.to_vec::<f64>());
                    format!("{:?}", Vec::from_iter(list.iter().map(all)))
                };
                let expected = text(&tensors(shapes, kind, element));
                for (rank, (got, log)) in results.iter().enumerate() {
                    expect_eq(format!("rank {rank}'s result"), &text(got), &expected);
                    expect_traffic(log, ranks, &[sizes(shapes).iter().sum()], 1, 0);
                }
            });
        },
    );
}

/// An optimiser that keeps one number for each element, and whose steps depend on the gradient's
/// scale, on the weights and on earlier steps.
fn sgd(parameters: Parameters) -> Sgd {
    Sgd::new(parameters, 0.01).nesterov(0.9).weight_decay(0.3)
}

/// An optimiser that notes how many of its pieces have a gradient at each step.
struct Noting(Sgd, Vec<usize>);

impl Optimizer for Noting {
    fn step(&mut self, grads: &Gradients) {
        let state = self.state().into_iter();
        self.1
            .push(state.filter(|it| grads.get(&it.0).is_some()).count());
        self.0.step(grads);
    }

    fn learning_rate(&self) -> f64 {
        self.0.learning_rate()
    }

    fn set_learning_rate(&mut self, rate: f64) {
        self.0.set_learning_rate(rate);
    }

    fn state(&self) -> Vec<(Parameter<Tensor>, &'static str, Buffer<Tensor>)> {
        self.0.state()
    }
}

/// The shapes in each bucket, and their type and device.
type Plan = [(Shapes, Kind)];

/// Ten parameters, in three buckets.
const PLAN: &Plan = &[(LISTS[0], DOUBLE), (LISTS[1], DOUBLE), (LISTS[2], SINGLE)];

fn parameters(&(shapes, kind): &(Shapes, Kind)) -> Parameters {
    let start = tensors(shapes, kind, |at| (at as f64 + 0.5).cos());
    start.into_iter().map(Parameter::new).collect()
}

/// A rank's parameters, buckets and optimiser.
fn set_up(world: &dyn Communicator, plan: &Plan) -> (Parameters, Vec<Bucket>, Noting) {
    let bucket = |entry| {
        let parameters = parameters(entry);
        let pieces = owned_pieces(world, &values(&parameters));
        let pieces = pieces.into_iter().map(Parameter::new).collect();
        Bucket { parameters, pieces }
    };
    let buckets = Vec::from_iter(plan.iter().map(bucket));
    let pieces = buckets.iter().flat_map(|it| it.pieces.clone()).collect();
    let all = buckets.iter().flat_map(|it| it.parameters.clone());
    (all.collect(), buckets, Noting(sgd(pieces), Vec::new()))
}

fn values(parameters: &Parameters) -> Vec<Tensor> {
    parameters.iter().map(Parameter::value).collect()
}

/// The squared distance of the parameters from `target`. Each one's part is multiplied by its
/// `scale`, and one with none is not used.
fn loss(parameters: &Parameters, target: usize, scale: impl Fn(usize) -> Option<f64>) -> Tensor {
    let mut sum = Tensor::from_vec(vec![0.0_f64], ());
    for (which, value) in values(parameters).into_iter().enumerate() {
        if let Some(scale) = scale(which) {
            let error = value - target as f64;
            let part = (&error * &error).sum_all() * scale;
            sum += part.to_dtype(DType::F64).to_device(Device::Cpu);
        }
    }
    sum
}

/// Takes three steps, with `scale(step, rank, parameter)` in the loss, and compares each rank with
/// one process.
fn train(samples: &[usize], scale: fn(usize, usize, usize) -> Option<f64>) {
    let own_loss = |all: &Parameters, step, rank| loss(all, rank, |which| scale(step, rank, which));
    let alone: Parameters = PLAN.iter().flat_map(parameters).collect();
    let mut one = Noting(sgd(alone.clone()), Vec::new());
    let total = samples.iter().sum::<usize>() as f64;
    for step in 0..3 {
        let ranks = samples.iter().enumerate().filter(|&(_, &n)| n > 0);
        let parts = ranks.map(|(rank, &n)| own_loss(&alone, step, rank) * (n as f64 / total));
        one.step(&parts.reduce(|a, b| a + b).expect("there is one").backward());
    }
    let results = job(samples.len(), |world| {
        let (all, buckets, mut optimizer) = set_up(world, PLAN);
        let (rank, samples) = (world.rank(), samples[world.rank()]);
        for step in 0..3 {
            let grads = (samples > 0).then(|| own_loss(&all, step, rank).backward());
            let grads = grads.unwrap_or_default();
            sharded_step(world, &buckets, &mut optimizer, &grads, samples)?;
        }
        Ok((values(&all), optimizer.1))
    });
    let first = &results[0].0.0;
    for (rank, ((got, noted), _)) in results.iter().enumerate() {
        expect_alike(&format!("rank {rank}'s parameters"), got, &values(&alone));
        let mut pairs = got.iter().zip(first);
        let same = pairs.all(|(a, b)| a.to_vec::<f64>() == b.to_vec::<f64>());
        expect(same, format!("ranks 0 and {rank} differ in the last bits"));
        let what = format!("the number of gradients in each step of rank {rank}'s optimiser");
        expect_eq(what, noted, &one.1);
    }
}

#[test]
fn the_ranks_step_as_one_process_would() {
    grade(
        "sharded_step: give each piece the mean gradient, call the optimiser once, and gather the stepped pieces into every rank's parameters",
        || {
            for_each("ranks", [1, 2, 3, 5], |&ranks| {
                train(&vec![4; ranks], |_, _, _| Some(1.0));
            });
        },
    );
}

#[test]
fn a_rank_with_more_samples_counts_for_more() {
    grade(
        "sharded_step: weight each rank's gradients by its fraction of all the samples. A rank with none still owns a shard, and must step it",
        || {
            let huge = usize::MAX / 4096;
            let samples: [&[usize]; 5] = [
                &[2, 1],
                &[1, 7, 3],
                &[0, 1],
                &[3, 0, 0, 1],
                &[huge, huge / 3],
            ];
            for_each("each rank's samples", samples, |samples| {
                train(samples, |_, _, _| Some(1.0));
            });
        },
    );
}

#[test]
fn a_parameter_that_some_ranks_use_moves_on_all() {
    grade(
        "sharded_step: a rank that has no gradient for a parameter sends zeros like it. Whether a piece gets a gradient depends on all the ranks, and not on its owner",
        || {
            train(&[2, 1, 4], |step, rank, which| {
                ((step + which) % 3 == rank).then_some(1.0)
            });
        },
    );
}

#[test]
fn a_parameter_that_no_rank_uses_stays_as_it_is() {
    grade(
        "sharded_step: no gradient differs from a gradient of zeros, under which momentum and weight decay still act. Count the ranks that have one",
        || {
            train(&[1, 2], |step, _, which| match (step, which) {
                (_, 2) | (1, 0 | 1 | 6) => None,
                (1, 7) => Some(0.0),
                _ => Some(1.0),
            });
        },
    );
}

fn one_step(world: &dyn Communicator) -> Result<(), GridError> {
    let (all, buckets, mut optimizer) = set_up(world, PLAN);
    let grads = loss(&all, world.rank(), |_| Some(1.0)).backward();
    sharded_step(world, &buckets, &mut optimizer, &grads, 2)
}

#[test]
fn a_step_sends_no_more_than_an_all_reduce_would() {
    grade(
        "sharded_step: too much traffic. A bucket needs one reduce-scatter and one all-gather, and no all-reduce of its gradients",
        || {
            for_each("ranks", [2, 3, 5], |&ranks| {
                for ((), log) in job(ranks, |world| one_step(world)) {
                    expect_traffic(&log, ranks, &[12, 17, 2], 2, 10 + 2);
                }
            });
        },
    );
}

#[test]
fn a_batch_with_no_samples_is_refused() {
    grade(
        "sharded_step: there is no mean of no samples, so return `GridError::Invalid` before anything changes",
        || {
            for_each(
                "(ranks, buckets)",
                [(1, 3), (3, 3), (2, 0)],
                |&(ranks, count)| {
                    let results = job(ranks, |world| {
                        let (all, buckets, mut optimizer) = set_up(world, PLAN);
                        let none = Gradients::default();
                        let result =
                            sharded_step(world, &buckets[..count], &mut optimizer, &none, 0);
                        Ok((result, values(&all), optimizer.1.len()))
                    });
                    let start = values(&PLAN.iter().flat_map(parameters).collect());
                    for ((result, got, steps), _) in results {
                        let refused = matches!(result, Err(GridError::Invalid(_)));
                        expect(refused, format!("it returned {result:?}"));
                        expect_alike("the parameters", &got, &start);
                        expect_eq("the number of the optimiser's steps", steps, 0);
                    }
                },
            );
        },
    );
}

#[test]
fn a_failed_message_is_passed_on() {
    grade(
        "a failed send must not be ignored, unwrapped or replaced. Pass every error from the communicator on with `?`",
        || {
            let own = || tensors(LISTS[0], DOUBLE, |at| number(0, at));
            expect_errors_passed_on(3, |world| reduce_scatter_pieces(world, &own()).map(drop));
            expect_errors_passed_on(3, |world| {
                gather(world, LISTS[0], &owned_pieces(world, &own())).map(drop)
            });
            expect_errors_passed_on(2, |world| one_step(world));
        },
    );
}

/// A large model has 20 buckets like this, and so many bytes.
/// On `Naive`, since the tuned kernels keep freed buffers, which would count as memory in use.
const LARGE: (Shapes, Kind) = (&[&[2000]], (DType::F64, Device::Naive));
const LARGE_BYTES: f64 = 320_000.0;

#[test]
fn a_step_copies_one_bucket_at_a_time() {
    grade_slow(
        "sharded_step: a second copy of all the gradients or weights costs what sharding saved. Finish with each bucket's copy before making the next",
        || {
            let results = job(4, |world| {
                let (all, buckets, mut optimizer) = set_up(world, &[LARGE; 20]);
                let grads = loss(&all, 0, |_| Some(1.0)).backward();
                // The first step allocates the optimiser's state.
                sharded_step(world, &buckets, &mut optimizer, &grads, 1)?;
                world.restart()?;
                let before = bytes_in_use();
                world.restart()?;
                sharded_step(world, &buckets, &mut optimizer, &grads, 1)?;
                Ok(world.restart()?.most_bytes.saturating_sub(before))
            });
            let copies = results[0].0 as f64 / LARGE_BYTES;
            let problem = format!("in a step, 4 ranks grew by {copies:.1} times the model's size");
            expect(copies < 3.7, problem);
        },
    );
}

struct List(Parameters);

impl Module<Tensor> for List {
    fn own_parameters(&self) -> Vec<(String, Parameter<Tensor>)> {
        let names = (0..).map(|which| format!("w{which}"));
        names.zip(self.0.clone()).collect()
    }
}

#[test]
fn the_ranks_hold_one_optimiser_state_between_them() {
    grade(
        "between steps a rank should hold the weights and a shard of the state, and not the whole state on each rank",
        || {
            let results = job(4, |world| {
                world.restart()?;
                let before = bytes_in_use();
                world.restart()?;
                let model = List([LARGE; 20].iter().flat_map(parameters).collect());
                let mut optimizer = ShardedOptimizer::new(world, &model, sgd)?;
                optimizer.step(1, || loss(&model.0, 0, |_| Some(1.0)))?;
                world.restart()?;
                let held = bytes_in_use().saturating_sub(before);
                world.restart()?;
                let state = optimizer.local().state().into_iter();
                Ok((held, state.map(|it| it.2.value().size()).sum::<usize>()))
            });
            for ((held, state), _) in results {
                expect_eq(
                    "the size of a rank's state, for 40000 weights",
                    state,
                    10_000,
                );
                let copies = held as f64 / LARGE_BYTES;
                expect(
                    copies < 7.5,
                    format!("4 ranks hold {copies:.1} times the model's size, and need 5"),
                );
            }
        },
    );
}

#[test]
fn a_missing_gradient_is_zeros_whatever_the_weights() {
    grade(
        "sharded_step: 0 times an infinite weight is NaN, so make a missing gradient with `zeros_like`",
        || {
            let mask = Tensor::from_vec(vec![f64::NEG_INFINITY; 2], [2]);
            let results = job(2, |world| {
                let parameters = vec![Parameter::new(mask.clone())];
                let piece = owned_pieces(world, &values(&parameters)).remove(0);
                let (pieces, mut grads) = (vec![Parameter::new(piece)], Gradients::default());
                if world.rank() == 0 {
                    grads = parameters[0].value().sum_all().backward();
                }
                let mut optimizer = Sgd::new(pieces.clone(), 0.1);
                let buckets = [Bucket { parameters, pieces }];
                sharded_step(world, &buckets, &mut optimizer, &grads, 1)?;
                Ok(buckets[0].parameters[0].value().to_vec::<f64>())
            });
            let what = "a parameter of -inf, after a step in which only rank 0 used it,";
            expect_eq(what, &results[0].0, &mask.to_vec::<f64>());
        },
    );
}
