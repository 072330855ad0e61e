//! Task 1.5: `ScalarLinear::forward`, and `forward`, `loss` and `step` of `ScalarNetwork`.

use std::collections::HashSet;
use std::fmt;

use matchstick::data::{Point, PointSet};
use matchstick::models::{Classifier, Learner, ScalarLinear, ScalarNetwork, Schedule};
use matchstick::module::Parameter;
use matchstick::operators;
use matchstick::scalar::{Scalar, central_difference, topological_order};
use ndarray::{Array1, Array2, arr1};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{bytes_ever_allocated, for_all, for_each, grade, grade_slow, number, suspect};
use crate::support::{expect, expect_all_close, expect_close, expect_digits, expect_eq};

/// A layer's weights, row by row, and then its biases.
fn parameters(layer: &ScalarLinear) -> impl Iterator<Item = &Parameter<Scalar>> {
    layer.weights.iter().flatten().chain(&layer.biases)
}

fn all_parameters(network: &ScalarNetwork) -> Vec<&Parameter<Scalar>> {
    network.layers.iter().flat_map(parameters).collect()
}

fn read(parameter: &Parameter<Scalar>) -> f64 {
    parameter.value().value()
}

/// A layer's weights and biases, for ndarray to compute with.
fn arrays(layer: &ScalarLinear) -> (Array2<f64>, Array1<f64>) {
    let shape = (layer.weights.len(), layer.weights[0].len());
    let weights = Array2::from_shape_fn(shape, |(j, i)| read(&layer.weights[j][i]));
    (weights, layer.biases.iter().map(read).collect())
}

fn near(x: f64, y: f64) -> bool {
    (x - y).abs() < 1e-6
}

/// A recipe for layers: their sizes, and more than enough numbers for their parameters.
#[derive(Clone)]
struct Layers {
    sizes: Vec<usize>,
    numbers: Vec<f64>,
}

impl Layers {
    /// Layers whose parameters are fixed, all different, and not round.
    fn uneven(sizes: &[usize]) -> Self {
        let count: usize = sizes.windows(2).map(|pair| (pair[0] + 1) * pair[1]).sum();
        let numbers = (0..count).map(|i| 0.1 + 0.5 * libm::sin((i * i + 1) as f64));
        Self {
            sizes: sizes.to_vec(),
            numbers: numbers.collect(),
        }
    }

    fn build(&self) -> Vec<ScalarLinear> {
        let make = |sizes: &[usize]| ScalarLinear::new(sizes[0], sizes[1]);
        let layers: Vec<_> = self.sizes.windows(2).map(make).collect();
        for (parameter, &number) in layers.iter().flat_map(parameters).zip(&self.numbers) {
            parameter.set(Scalar::new(number));
        }
        layers
    }

    fn network(&self) -> ScalarNetwork {
        let mut network = ScalarNetwork::new(self.sizes[1]);
        network.layers = self.build().try_into().expect("there are three layers");
        network
    }
}

impl fmt::Debug for Layers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (weights, biases) in self.build().iter().map(arrays) {
            let rows: Vec<_> = weights.outer_iter().map(|row| row.to_vec()).collect();
            write!(f, "\nweights {rows:?}, biases {:?}", biases.to_vec())?;
        }
        Ok(())
    }
}

/// One layer, and inputs for it.
fn layers() -> impl Strategy<Value = (Vec<f64>, Layers)> {
    let numbers = |count| vec(number(-2.0, 2.0), count);
    (numbers(1..=4), 1..=4_usize, numbers(20..=20)).prop_map(|(inputs, outputs, numbers)| {
        let sizes = vec![inputs.len(), outputs];
        (inputs, Layers { sizes, numbers })
    })
}

fn networks() -> impl Strategy<Value = Layers> {
    (1..=4_usize, vec(number(-1.0, 1.0), 37)).prop_map(|(hidden, numbers)| Layers {
        sizes: vec![2, hidden, hidden, 1],
        numbers,
    })
}

fn positions() -> impl Strategy<Value = [f64; 2]> {
    [number(-1.0, 1.0), number(-1.0, 1.0)]
}

fn batches() -> impl Strategy<Value = Vec<Point>> {
    let point = |(position, label)| Point { position, label };
    vec((positions(), any::<bool>()).prop_map(point), 1..=3)
}

/// Every layer's sums, by ndarray. Before each layer, numbers are raised to at least its `floor`.
fn sums(network: &ScalarNetwork, position: [f64; 2], floors: [f64; 3]) -> Vec<f64> {
    let (mut all, mut values) = (Vec::new(), arr1(&position));
    for ((weights, biases), floor) in network.layers.iter().map(arrays).zip(floors) {
        values = weights.dot(&values.mapv(|x| x.max(floor))) + biases;
        all.extend(&values);
    }
    all
}

const NO_FLOOR: f64 = f64::NEG_INFINITY;
const TRUE_FLOORS: [f64; 3] = [NO_FLOOR, 0.0, 0.0];

fn logit(network: &ScalarNetwork, position: [f64; 2], floors: [f64; 3]) -> f64 {
    let last = sums(network, position, floors).pop();
    last.expect("the last layer has an output")
}

/// The loss, in a form that needs no sigmoid.
fn true_loss(network: &ScalarNetwork, points: &[Point]) -> f64 {
    let each = points.iter().map(|point| {
        let z = logit(network, point.position, TRUE_FLOORS);
        z.exp().ln_1p() - z * f64::from(point.label)
    });
    each.sum::<f64>() / points.len() as f64
}

/// Whether some relu is so near its kink that a central difference would straddle it.
/// A logit of 0 counts too: it has a test of its own, which names the cause.
fn at_a_kink(network: &ScalarNetwork, position: [f64; 2]) -> bool {
    let sums = sums(network, position, TRUE_FLOORS);
    sums.iter().any(|sum| sum.abs() < 1e-4)
}

/// The derivative of `result` with respect to each parameter, found by moving that parameter.
fn estimates(network: &ScalarNetwork, result: &dyn Fn() -> f64) -> Vec<f64> {
    let estimate = |parameter: &Parameter<Scalar>| {
        let start = read(parameter);
        let moved = |to: &[f64]| {
            parameter.set(Scalar::new(to[0]));
            result()
        };
        let derivative = central_difference(moved, &[start], 0, 1e-6);
        parameter.set(Scalar::new(start));
        derivative
    };
    all_parameters(network).into_iter().map(estimate).collect()
}

fn check_derivatives(network: &ScalarNetwork, result: &Scalar, truth: &dyn Fn() -> f64) {
    let grads = result.backward();
    let of = |parameter: &Parameter<Scalar>| grads.of(&parameter.value());
    let got: Vec<f64> = all_parameters(network).into_iter().map(of).collect();
    let what = "the list of derivatives for each layer's weights and biases";
    expect_all_close(what, &got, &estimates(network, truth), 1e-6);
    let history: HashSet<_> = topological_order(result).iter().map(Scalar::id).collect();
    expect(
        all_parameters(network)
            .iter()
            .all(|it| history.contains(&it.id())),
        "a parameter is not in the result's history: keep even a relu that is off, and a product with 0",
    );
}

#[test]
fn a_layer_gives_weighted_sums() {
    grade(
        "output j is bias j plus every `weights[j][i]` times input i, and nothing more",
        || {
            for_all("(inputs, layer)", layers(), |(inputs, recipe)| {
                let layer = recipe.build().remove(0);
                let (weights, biases) = arrays(&layer);
                let products = weights.dot(&arr1(&inputs));
                let scalars: Vec<_> = inputs.into_iter().map(Scalar::new).collect();
                let got: Vec<f64> = layer.forward(&scalars).iter().map(Scalar::value).collect();
                suspect(got == products.to_vec(), "the bias is left out");
                let expected = (products + biases).to_vec();
                expect_all_close("the list of outputs", &got, &expected, 1e-9);
            });
        },
    );
}

#[test]
fn derivatives_pass_through_a_layer() {
    grade(
        "a plain f64 has no history: compute with the scalars, and call `value()` once on a \
         parameter and never on an input",
        || {
            let cases = (vec(number(1.0, 3.0), 4), layers());
            for_all(
                "(d_out, (inputs, layer))",
                cases,
                |(d_out, (inputs, recipe))| {
                    let layer = recipe.build().remove(0);
                    let d_out = &d_out[..layer.biases.len()];
                    let scalars: Vec<_> = inputs.iter().copied().map(Scalar::new).collect();
                    let mut result = Scalar::new(0.0);
                    for (output, &d) in layer.forward(&scalars).iter().zip(d_out) {
                        result = result + output * d;
                    }
                    let grads = result.backward();
                    for (j, &d) in d_out.iter().enumerate() {
                        let got = grads.of(&layer.biases[j].value());
                        expect_close(format_args!("the derivative for bias {j}"), got, d, 1e-9);
                        for (i, input) in inputs.iter().enumerate() {
                            let what = format_args!("the derivative for weights[{j}][{i}]");
                            expect_close(
                                what,
                                grads.of(&layer.weights[j][i].value()),
                                d * input,
                                1e-9,
                            );
                        }
                    }
                    let got: Vec<f64> = scalars.iter().map(|input| grads.of(input)).collect();
                    let expected = arr1(d_out).dot(&arrays(&layer).0).to_vec();
                    expect_all_close("the list of the inputs' derivatives", &got, &expected, 1e-9);
                },
            );
        },
    );
}

#[test]
fn a_layer_takes_any_sizes_and_any_numbers() {
    grade(
        "every product counts, even a huge, tiny or frozen one, or one of 0: clamp, round and skip nothing",
        || {
            let cases = [
                ([67, 3], 1.0),
                ([3, 67], 1.0),
                ([3, 2], 1e200),
                ([3, 2], 1e-200),
                ([3, 2], 0.0),
            ];
            for_each("([inputs, outputs], scale)", cases, |&(sizes, scale)| {
                // The scale goes on the inputs, and then on the weights.
                for (of_inputs, of_weights) in [(scale, 1.0), (1.0, scale)] {
                    let layer = Layers::uneven(&sizes).build().remove(0);
                    let rescale =
                        |it: &Parameter<Scalar>, by: f64| it.set(Scalar::new(read(it) * by));
                    layer
                        .weights
                        .iter()
                        .flatten()
                        .for_each(|it| rescale(it, of_weights));
                    layer.biases.iter().for_each(|it| rescale(it, scale));
                    layer.weights[1][1].freeze();
                    layer.biases[1].freeze();
                    let inputs = Array1::from_shape_fn(sizes[0], |i| (0.7 + i as f64) * of_inputs);
                    let scalars: Vec<_> = inputs.iter().copied().map(Scalar::new).collect();
                    let (outputs, (weights, biases)) = (layer.forward(&scalars), arrays(&layer));
                    expect_eq("the number of outputs", outputs.len(), sizes[1]);
                    for (j, expected) in (weights.dot(&inputs) + biases).into_iter().enumerate() {
                        expect_digits(format_args!("output {j}"), outputs[j].value(), expected);
                        let (grads, i) = (outputs[j].backward(), sizes[0] - 1);
                        let what = format!("the derivative of output {j} for the last");
                        let got = grads.of(&layer.weights[j][i].value());
                        expect_digits(format_args!("{what} weight"), got, inputs[i]);
                        expect_digits(
                            format_args!("{what} input"),
                            grads.of(&scalars[i]),
                            weights[[j, i]],
                        );
                    }
                }
            });
        },
    );
}

#[test]
fn a_frozen_layer_keeps_its_inputs_in_the_history() {
    grade(
        "earlier layers still learn through a frozen one: multiply every input by its weight, even a frozen 0",
        || {
            let (sizes, numbers) = (vec![2, 1], vec![0.0, 3.0, 1.0]);
            let layer = Layers { sizes, numbers }.build().remove(0);
            parameters(&layer).for_each(Parameter::freeze);
            let inputs = [5.0, 7.0].map(Scalar::new);
            let output = layer.forward(&inputs).remove(0);
            let (grads, history) = (output.backward(), topological_order(&output));
            for (input, weight) in inputs.iter().zip([0.0, 3.0]) {
                let what = format!("the input whose frozen weight is {weight}");
                let kept = history.iter().any(|node| node.id() == input.id());
                expect(kept, format_args!("{what} is not in the output's history"));
                expect_digits(
                    format_args!("the derivative for {what}"),
                    grads.of(input),
                    weight,
                );
            }
        },
    );
}

#[test]
fn the_network_gives_a_logit() {
    grade(
        "the three layers run in turn, with relu after the first and the second only",
        || {
            for_all(
                "(position, layers)",
                (positions(), networks()),
                |(position, recipe)| {
                    let network = recipe.network();
                    let got = network.forward(position).value();
                    let expected = logit(&network, position, TRUE_FLOORS);
                    suspect(
                        near(got, logit(&network, position, [NO_FLOOR; 3])),
                        "a relu is missing: one goes after the first layer, and one after the second",
                    );
                    suspect(
                        near(got, operators::sigmoid(expected)),
                        "this is a probability, but `forward` returns the logit, before any sigmoid",
                    );
                    expect_close("the logit", got, expected, 1e-9);
                },
            );
        },
    );
}

#[test]
fn derivatives_pass_through_the_network() {
    grade(
        "the graph is cut between layers: use the scalars' own `relu`, and make no new leaves there",
        || {
            for_all(
                "(position, layers)",
                (positions(), networks()),
                |(position, recipe)| {
                    let network = recipe.network();
                    let got = network.forward(position);
                    if !at_a_kink(&network, position) {
                        check_derivatives(&network, &got, &|| {
                            logit(&network, position, TRUE_FLOORS)
                        });
                    }
                },
            );
        },
    );
}

#[test]
fn the_network_takes_any_width_and_any_position() {
    grade(
        "positions, activations and logits can be any f64: clamp nothing, and use the scalars' own `relu`",
        || {
            let cases = [
                (5, [0.1, -0.7]),
                (37, [0.1, -0.7]),
                (5, [0.0, 0.0]),
                (37, [3e200, -1e200]),
            ];
            for_each("(hidden, position)", cases, |&(hidden, position)| {
                let network = Layers::uneven(&[2, hidden, hidden, 1]).network();
                let expected = logit(&network, position, TRUE_FLOORS);
                expect_digits("the logit", network.forward(position).value(), expected);
            });
            let network = chain_network([1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0]);
            let bias = network.layers[0].biases[0].value();
            for_each(
                "(x, derivative)",
                [(1e-200, 1.0), (0.0, 0.0)],
                |&(x, derivative)| {
                    let got = network.forward([x, 0.0]);
                    expect_digits("a logit of relu(relu(x))", got.value(), x);
                    expect_digits(
                        "its derivative for the first bias",
                        got.backward().of(&bias),
                        derivative,
                    );
                },
            );
        },
    );
}

#[test]
fn the_loss_is_the_mean_cross_entropy() {
    grade(
        "each point adds minus the log of the probability of its own class, and the sigmoid of the \
         logit is the probability of class 1",
        || {
            for_all(
                "(points, layers)",
                (batches(), networks()),
                |(points, recipe)| {
                    let network = recipe.network();
                    let (got, expected) =
                        (network.loss(&points).value(), true_loss(&network, &points));
                    suspect(
                        near(got, expected * points.len() as f64),
                        "this is the sum over the points, and the loss is their mean",
                    );
                    suspect(
                        near(got, -expected),
                        "the minus sign is missing: the logarithm of a probability is negative",
                    );
                    suspect(
                        got.is_nan(),
                        "this is the logarithm of a negative number: `-z.sigmoid()` is not \
                         `(-z).sigmoid()`, and a logit is not a probability",
                    );
                    expect_close("the loss", got, expected, 1e-6);
                },
            );
        },
    );
}

/// A network with one unit in each layer.
fn chain_network(numbers: [f64; 7]) -> ScalarNetwork {
    let (sizes, numbers) = (vec![2, 1, 1, 1], numbers.to_vec());
    Layers { sizes, numbers }.network()
}

/// A network whose weights are all 0, so that its last bias, `logit`, is its logit everywhere.
fn constant_network(logit: f64) -> ScalarNetwork {
    chain_network([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, logit])
}

fn point_labelled(label: bool) -> Point {
    let position = [0.5, 0.5];
    Point { position, label }
}

#[test]
fn the_loss_holds_when_the_network_is_very_confident() {
    grade(
        "a probability near 1 rounds to 1, so `1 - probability` is 0: get the other class's probability from the \
         logit, and add no small constant",
        || {
            for z in [40.0, -40.0, 500.0, -500.0] {
                let network = constant_network(z);
                for label in [true, false] {
                    let got = network.loss(&[point_labelled(label)]).value();
                    suspect(
                        !near(operators::sigmoid(-z.abs()).ln(), -z.abs()),
                        "`sigmoid` from task 0.1 rounds tiny results to 0: compute it from `exp`",
                    );
                    let expected = if label == (z > 0.0) { 0.0 } else { z.abs() };
                    let what = format_args!("the loss for logit {z} and label {label}");
                    expect_close(what, got, expected, 1e-6);
                }
            }
        },
    );
}

#[test]
fn the_loss_holds_for_a_large_batch() {
    grade(
        "every point counts, and a product of many probabilities rounds to 0: add up their logarithms",
        || {
            let points: Vec<_> = (0..2000).map(|i| point_labelled(i < 1500)).collect();
            let network = constant_network(1.0);
            let (got, expected) = (network.loss(&points).value(), true_loss(&network, &points));
            expect_close("the loss of 2000 points", got, expected, 1e-6);
            suspect(
                true,
                "digits are lost: every number must stay an f64, the count of points included",
            );
            expect_digits("the loss of 2000 points", got, expected);
        },
    );
}

/// Runs `test` on networks and batches for which central differences can be trusted.
fn for_smooth_cases(test: fn(&ScalarNetwork, &[Point])) {
    // First a case in which every parameter matters, since most stop mattering as a case shrinks.
    let (position, label) = ([0.5, 0.25], false);
    test(&chain_network([0.5; 7]), &[Point { position, label }]);
    for_all(
        "(points, layers)",
        (batches(), networks()),
        |(points, recipe)| {
            let network = recipe.network();
            if !points.iter().any(|p| at_a_kink(&network, p.position)) {
                test(&network, &points);
            }
        },
    );
}

#[test]
fn derivatives_pass_through_the_loss() {
    grade_slow(
        "the graph is cut inside `loss`: the running total must be a scalar, not an f64",
        || {
            for_smooth_cases(|network, points| {
                let loss = network.loss(points);
                check_derivatives(network, &loss, &|| true_loss(network, points));
            });
        },
    );
}

#[test]
fn the_loss_has_a_derivative_at_every_logit() {
    grade(
        "the value is right but its history is not: take the log of a sigmoid, with no cut-off \
         and no relu, whose derivative at 0 counts as 0",
        || {
            for (z, probability) in [
                (0.0, 0.5),
                (40.0, 1.0),
                (-40.0, 0.0),
                (300.0, 1.0),
                (-300.0, 0.0),
            ] {
                let network = constant_network(z);
                for label in [true, false] {
                    let grads = network.loss(&[point_labelled(label)]).backward();
                    let got = grads.of(&network.layers[2].biases[0].value());
                    let what =
                        format_args!("the loss's derivative at logit {z}, for label {label},");
                    expect_close(what, got, probability - f64::from(label), 1e-6);
                }
            }
        },
    );
}

#[test]
fn a_step_moves_every_parameter_downhill() {
    grade_slow(
        "every weight and bias must move, by derivatives that all come from one backward pass",
        || {
            for_smooth_cases(|network, points| {
                let values = || Array1::from_iter(all_parameters(network).into_iter().map(read));
                for rate in [0.25, 2.0] {
                    let gradient = arr1(&estimates(network, &|| true_loss(network, points)));
                    let before = values();
                    network.step(points, rate);
                    let moves = values() - &before;
                    let moved_by =
                        |k: f64| moves.iter().zip(&gradient).all(|(&m, s)| near(m, k * s));
                    suspect(moved_by(0.0), "nothing moved: store new values with `set`");
                    suspect(
                        moved_by(rate),
                        "the step goes uphill: move against the derivative",
                    );
                    suspect(moved_by(-1.0), "the learning rate is not used");
                    let what = format_args!("the list of moves at learning rate {rate}");
                    expect_all_close(what, &moves.to_vec(), &(gradient * -rate).to_vec(), 1e-6);
                    for (parameter, value) in all_parameters(network).into_iter().zip(before) {
                        parameter.set(Scalar::new(value));
                    }
                }
            });
        },
    );
}

#[test]
fn a_step_returns_the_loss_before_it() {
    grade(
        "`step` must return the loss that it took derivatives of, from before the move",
        || {
            for_all(
                "(points, layers)",
                (batches(), networks()),
                |(points, recipe)| {
                    let network = recipe.network();
                    let before = true_loss(&network, &points);
                    expect_close(
                        "the result of step",
                        network.step(&points, 0.25),
                        before,
                        1e-6,
                    );
                },
            );
        },
    );
}

/// `count` points, the later of which are far outside the square.
fn uneven_points(count: usize) -> Vec<Point> {
    let point = |i: usize| Point {
        position: [0.1 + i as f64 / 50.0, libm::cos(i as f64)],
        label: i % 3 == 1,
    };
    (0..count).map(point).collect()
}

/// Checks every digit of one step, against the gradient of the network's own `loss`.
fn check_step(network: &ScalarNetwork, points: &[Point], rate: f64) {
    let start = bytes_ever_allocated();
    let grads = network.loss(points).backward();
    let one_pass = bytes_ever_allocated() - start;
    let moved = |it: &Parameter<Scalar>| read(it) - rate * grads.of(&it.value());
    let expected: Vec<f64> = all_parameters(network).into_iter().map(moved).collect();
    let loss = true_loss(network, points);

    let start = bytes_ever_allocated();
    let got = network.step(points, rate);
    let passes = (bytes_ever_allocated() - start) / one_pass;
    expect_close("the result of step", got, loss, 1e-9);
    for (i, parameter) in all_parameters(network).into_iter().enumerate() {
        expect_digits(
            format_args!("parameter {i}, after the step,"),
            read(parameter),
            expected[i],
        );
    }
    suspect(
        passes > 20,
        "one backward pass gives the derivative for every parameter",
    );
    expect(
        passes <= 20,
        format_args!("the step allocated as much as {passes} backward passes do"),
    );
}

#[test]
fn a_step_takes_any_rate_and_any_gradient() {
    grade(
        "the move is the learning rate times the whole batch's gradient, however large or small, and of either sign: clip and skip nothing",
        || {
            let cases = [
                (5, 3, 0.1),
                (5, 3, 0.0),
                (5, 3, 1e6),
                (2, 263, 0.999),
                (37, 1, 0.1),
                (5, 3, -0.1),
            ];
            for_each("(hidden, points, rate)", cases, |&(hidden, count, rate)| {
                let network = Layers::uneven(&[2, hidden, hidden, 1]).network();
                check_step(&network, &uneven_points(count), rate);
            });
            // The first weight starts at 0, so that even a tiny move shows. The logit is the last bias plus 1.
            let cases = [
                (1.0, 0.0, 1e-200),
                (1e-200, 0.0, 0.1),
                (1e200, 0.0, 0.1),
                (1.0, 14.0, 0.1),
                (1.0, -200.0, 0.1),
                (1.0, 30.0, 1e6),
            ];
            for_each("(x, last bias, rate)", cases, |&(x, bias, rate)| {
                let network = chain_network([0.0, 0.0, 1.0, 1.0, 0.0, 1.0, bias]);
                let (position, label) = ([x, 0.0], true);
                check_step(&network, &[Point { position, label }], rate);
            });
        },
    );
}

#[test]
fn a_step_respects_tied_and_frozen_parameters() {
    grade(
        "a tied parameter moves once, and a frozen one stays frozen and still: go through `self.parameters()`",
        || {
            let mut network = chain_network([0.5; 7]);
            network.layers[2].weights[0][0] = network.layers[0].weights[0][0].clone();
            check_step(&network, &uneven_points(3), 0.1);
            let frozen = &network.layers[1].biases[0];
            frozen.freeze();
            check_step(&network, &uneven_points(3), 0.1);
            expect(frozen.is_frozen(), "a frozen parameter is no longer frozen");
        },
    );
}

#[test]
fn the_network_learns_xor() {
    grade_slow(
        "one step is right but many are not: each must start from the parameters' current values",
        || {
            let points = PointSet::Xor.sample(60);
            let mut schedule = Schedule::default();
            (schedule.epochs, schedule.batch_size, schedule.learning_rate) = (40, 5, 0.4);
            let accuracy = |_| {
                let network = ScalarNetwork::new(6);
                network.fit(&points, schedule, &mut |_| {});
                network.accuracy(&points)
            };
            // So small a network now and then starts with too many of its relus off.
            let learnt = (0..8).map(accuracy).any(|accuracy| accuracy >= 0.9);
            expect(
                learnt,
                "none of eight networks got 90% of xor's points right",
            );
        },
    );
}
