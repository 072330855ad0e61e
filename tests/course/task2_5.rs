//! Task 2.5: `Linear::affine`, and the `forward`, `loss` and `step` of `TensorNetwork`.

use std::ops::RangeInclusive;

use matchstick::data::PointSet;
use matchstick::models::{Classifier, Learner, Schedule, TensorNetwork};
use matchstick::prelude::*;
use ndarray::{ArrayD, Dimension, arr0};

use crate::support::layouts::{elements, shapes};
use crate::support::tensors::{
    array, expect_tensor, quarters, random_array, resembles, slopes, tensor, without_storing,
};
use crate::support::{
    expect, expect_close, expect_digits, expect_eq, for_all, for_each, grade, grade_slow, number,
    seed, suspect,
};

/// Runs one case on the naive device, with random numbers that depend only on `draw` and the seed.
fn case(draw: u64, test: impl FnOnce()) {
    manual_seed(seed().wrapping_add(draw));
    with_device(Device::Naive, test);
}

const DRAWS: RangeInclusive<u64> = 0..=999;

/// What a layer should give, one element at a time.
fn weighted_sums(input: &ArrayD<f64>, weight: &ArrayD<f64>, bias: &ArrayD<f64>) -> ArrayD<f64> {
    let (last, mut shape) = (input.ndim() - 1, input.shape().to_vec());
    shape[last] = bias.len();
    ArrayD::from_shape_fn(shape, |mut index| {
        let (output, mut total) = (index[last], bias[[index[last]]]);
        for i in 0..input.shape()[last] {
            index[last] = i;
            total += weight[[output, i]] * input[index.slice()];
        }
        total
    })
}

/// A random input with the `leading` axes, a weight and a bias; and a layer that holds those two.
fn layer_case(leading: &[usize], inputs: usize, outputs: usize) -> ([ArrayD<f64>; 3], Linear) {
    let input = random_array(&[leading, &[inputs]].concat());
    let (weight, bias) = (random_array(&[outputs, inputs]), random_array(&[outputs]));
    let layer = Linear::new(inputs, outputs);
    layer.weight.set(tensor(&weight, DType::F32));
    layer.bias.set(tensor(&bias, DType::F32));
    ([input, weight, bias], layer)
}

const LAYER_CASE: &str = "(leading axes, inputs, outputs, draw)";

fn check_layers(leading_axes: RangeInclusive<usize>) {
    let cases = (shapes(leading_axes, 1..=3), 1..=4_usize, 1..=4_usize, DRAWS);
    for_all(LAYER_CASE, cases, |(leading, inputs, outputs, draw)| {
        case(draw, || {
            let ([input, weight, bias], layer) = layer_case(&leading, inputs, outputs);
            let expected = weighted_sums(&input, &weight, &bias);
            let got = layer.forward(&tensor(&input, DType::F32));
            let wrong = !resembles(&got, &expected);
            suspect(
                wrong && resembles(&got, &(&expected - &bias)),
                "the bias is left out",
            );
            suspect(
                wrong && resembles(&got, &expected.mapv(|value| value.max(0.0))),
                "a linear layer applies no relu: the network does that, between its layers",
            );
            let [input, weight, bias] = [&input, &weight, &bias].map(elements);
            let what = format_args!(
                "the output of a layer with weight {weight:?} and bias {bias:?} for {input:?}"
            );
            expect_tensor(what, &got, &expected);
        });
    });
}

#[test]
fn linear_on_a_batch() {
    grade(
        "`weight` is [outputs, inputs], so its axes must change places before it can follow the \
         input in a product. A reshape does not do that",
        || check_layers(1..=1),
    );
}

#[test]
fn linear_on_any_leading_axes() {
    grade(
        "the input may have no leading axes or several, and `matmul` and `+` already allow for that",
        || {
            check_layers(0..=3);
            for_each(
                "leading axes",
                [&[0][..], &[2, 0], &[1, 2, 1, 1, 3, 1]],
                |leading| {
                    let ([input, weight, bias], layer) = layer_case(leading, 2, 3);
                    let got = layer.forward(&tensor(&input, DType::F32));
                    expect_tensor("the output", &got, &weighted_sums(&input, &weight, &bias));
                },
            );
        },
    );
}

#[test]
fn linear_passes_gradients_on() {
    grade(
        "the output is cut from the graph: compute it from the input and the parameters' \
         `value()` by tensor operations alone",
        || {
            let cases = (shapes(0..=2, 1..=2), 1..=3_usize, 1..=3_usize, DRAWS);
            for_all(LAYER_CASE, cases, |(leading, inputs, outputs, draw)| {
                case(draw, || {
                    let (arrays, layer) = layer_case(&leading, inputs, outputs);
                    let input = tensor(&arrays[0], DType::F32).requires_grad();
                    let output = layer.forward(&input);
                    expect(output.is_tracked(), "the output is not tracked");
                    let upstream = random_array(output.shape());
                    let grads = output.backward_from(&tensor(&upstream, DType::F32));
                    let found = [
                        ("input", grads.get(&input)),
                        ("weight", grads.get(&layer.weight)),
                        ("bias", grads.get(&layer.bias)),
                    ];
                    for (which, (name, got)) in found.into_iter().enumerate() {
                        expect(got.is_some(), format!("no gradient reaches the {name}"));
                        let expected = slopes(&arrays[which], &|moved| {
                            let mut all = arrays.each_ref();
                            all[which] = moved;
                            (weighted_sums(all[0], all[1], all[2]) * &upstream).sum()
                        });
                        let what = format_args!("the gradient for the {name}");
                        expect_tensor(what, got.unwrap(), &expected);
                    }
                });
            });
        },
    );
}

#[test]
fn linear_with_a_frozen_parameter() {
    grade(
        "`value()` already leaves a frozen parameter out of the graph: the rest must still get \
         their gradients, whether or not the input is tracked",
        || {
            let cases = [[true, true], [true, false], [false, true], [false, false]];
            for_each(
                "[weight frozen, input tracked]",
                cases,
                |&[weight_frozen, tracked]| {
                    let ([input, weight, bias], layer) = layer_case(&[2], 3, 4);
                    [&layer.bias, &layer.weight][usize::from(weight_frozen)].freeze();
                    let x = tensor(&input, DType::F32);
                    let x = if tracked { x.requires_grad() } else { x };
                    let output = layer.forward(&x);
                    expect_tensor(
                        "the output",
                        &output,
                        &weighted_sums(&input, &weight, &bias),
                    );
                    let grads = output.sum_all().backward();
                    let got = [
                        grads.get(&x),
                        grads.get(&layer.weight),
                        grads.get(&layer.bias),
                    ];
                    expect_eq(
                        "whether [input, weight, bias] have gradients",
                        got.map(|gradient| gradient.is_some()),
                        [tracked, !weight_frozen, weight_frozen],
                    );
                },
            );
        },
    );
}

#[test]
fn linear_keeps_the_range_and_the_digits_of_f64() {
    grade(
        "the layer must work in the type of its tensors, and clamp or round nothing",
        || {
            for_each("scale", [1.0, 1e200, 1e-200], |&scale| {
                let full =
                    |shape: &[usize], value| tensor(&ArrayD::from_elem(shape, value), DType::F64);
                let layer = Linear::new(2, 1);
                layer.weight.set(full(&[1, 2], 0.1));
                layer.bias.set(full(&[1], 0.7 * scale));
                let got = layer.forward(&full(&[1, 2], 0.3 * scale)).item();
                let what = "the output for weights of 0.1, inputs of 0.3 × scale and a bias of 0.7 × scale";
                expect_digits(what, got, 0.76 * scale);
            });
        },
    );
}

#[test]
fn linear_on_a_large_batch() {
    grade(
        "the layer stores every product of an input and a weight before it sums them: `matmul` \
         sums as it goes",
        || {
            for_each("leading axes", [&[120][..], &[2, 60]], |&leading| {
                let layer = Linear::new(140, 144);
                layer.weight.set(Tensor::ones([144, 140]));
                layer.bias.set(Tensor::ones([144]));
                let input = Tensor::ones([leading, &[140]].concat());
                let got = without_storing(120 * 140 * 144, || layer.forward(&input));
                let expected = ArrayD::from_elem([leading, &[144]].concat(), 141.0);
                let what = "the output when the input, the weight and the bias hold ones";
                expect_tensor(what, &got, &expected);
            });
        },
    );
}

/// A network's numbers and a batch, in f64, from which the right answers are worked out.
#[derive(Clone)]
struct Example {
    /// The weight and then the bias of each layer.
    parameters: Vec<ArrayD<f64>>,
    positions: ArrayD<f64>,
    labels: ArrayD<f64>,
}

const NETWORK_CASE: &str = "(hidden, points, draw)";

impl Example {
    fn random(hidden: usize, count: usize) -> Self {
        let mut parameters = Vec::new();
        // Each bias has a finer fraction than its layer's products, so no relu meets its kink.
        for (inputs, outputs, fraction) in
            [(2, hidden, 32), (hidden, hidden, 256), (hidden, 1, 2048)]
        {
            parameters.push(random_array(&[outputs, inputs]));
            parameters.push(random_array(&[outputs]) + 1.0 / f64::from(fraction));
        }
        Self {
            parameters,
            positions: random_array(&[count, 2]),
            labels: ArrayD::from_shape_simple_fn(vec![count], || quarters(0, 1) * 4.0),
        }
    }

    /// The network, the positions and the labels.
    fn tensors(&self) -> (TensorNetwork, Tensor, Tensor) {
        let network = TensorNetwork::new(self.parameters[1].len());
        for (parameter, values) in parameters(&network).zip(&self.parameters) {
            parameter.set(tensor(values, DType::F32));
        }
        let [positions, labels] = [&self.positions, &self.labels].map(|x| tensor(x, DType::F32));
        (network, positions, labels)
    }

    /// The last layer's output, if each layer's is first raised to its own of `floors`.
    fn output(&self, floors: [f64; 3]) -> ArrayD<f64> {
        let layers = self.parameters.chunks(2).zip(floors);
        layers.fold(self.positions.clone(), |values, (layer, floor)| {
            weighted_sums(&values, &layer[0], &layer[1]).mapv(|value| value.max(floor))
        })
    }

    fn logits(&self) -> ArrayD<f64> {
        self.output([0.0, 0.0, NO_FLOOR])
    }

    fn loss(&self) -> f64 {
        let pairs = self.logits().into_iter().zip(&self.labels);
        pairs.map(|(z, &y)| cross_entropy_of(z, y)).sum::<f64>() / self.labels.len() as f64
    }

    /// The gradient of the loss for each parameter.
    fn gradients(&self) -> impl Iterator<Item = ArrayD<f64>> {
        self.parameters.iter().enumerate().map(|(which, values)| {
            slopes(values, &|moved| {
                let mut other = self.clone();
                other.parameters[which] = moved.clone();
                other.loss()
            })
        })
    }
}

const NO_FLOOR: f64 = f64::NEG_INFINITY;

/// One point's loss, by the textbook formula, which f64 can bear for small logits.
fn cross_entropy_of(logit: f64, label: f64) -> f64 {
    (1.0 + logit.exp()).ln() - label * logit
}

fn parameters(network: &TensorNetwork) -> impl Iterator<Item = &Parameter<Tensor>> {
    let layers = network.layers.iter();
    layers.flat_map(|layer| [&layer.weight, &layer.bias])
}

fn parameter_name(which: usize) -> String {
    format!("layers[{}].{}", which / 2, ["weight", "bias"][which % 2])
}

fn for_all_examples(most_hidden: usize, test: fn(Example)) {
    let cases = (1..=most_hidden, 1..=4_usize, DRAWS);
    for_all(NETWORK_CASE, cases, |(hidden, count, draw)| {
        case(draw, || test(Example::random(hidden, count)))
    });
}

#[test]
fn forward_gives_a_column_of_logits() {
    grade(
        "the positions must go through all three layers, with relu after the first and the second",
        || {
            for_all_examples(4, |example| {
                let (network, positions, _) = example.tensors();
                let (got, expected) = (network.forward(&positions), example.logits());
                let wrong = !resembles(&got, &expected);
                suspect(!wrong, "the logits must stay a column, of shape [n, 1]");
                suspect(
                    resembles(&got, &example.output([0.0; 3])),
                    "there is a relu after the last layer, but a logit can be negative",
                );
                suspect(
                    resembles(&got, &expected.mapv(|z| 1.0 / (1.0 + (-z).exp()))),
                    "these are probabilities, but `forward` returns the logits, before any sigmoid",
                );
                expect_tensor("the result of forward", &got, &expected);
            });
        },
    );
}

#[test]
fn loss_is_the_mean_cross_entropy() {
    grade(
        "each point's loss is minus the log of the probability of its own class: sigmoid(logit) for \
         label 1, and sigmoid(-logit) for label 0",
        || {
            for_all_examples(3, |example| {
                let (network, positions, labels) = example.tensors();
                let (got, expected) = (network.loss(&positions, &labels), example.loss());
                let is = |value: f64| resembles(&got, &arr0(value).into_dyn());
                let (logits, count) = (example.logits(), example.labels.len() as f64);
                let against_all = |&z: &f64| example.labels.mapv(|y| cross_entropy_of(z, y)).sum();
                let all_pairs: f64 = logits.iter().map(against_all).sum();
                suspect(
                    is(expected) || got.size() != 1,
                    "the loss must have rank 0, as the result of `mean_all` has",
                );
                suspect(is(expected * count), "this is the sum, and not the mean");
                suspect(
                    is(all_pairs / count / count) || is(all_pairs / count),
                    "[n, 1] logits were broadcast against [n] labels, which pairs every logit \
                     with every label: give them one shape first",
                );
                suspect(is(-expected), "the minus sign before the log is missing");
                suspect(
                    logits.iter().any(|z| z.abs() > 5.0)
                        && (got.to_vec::<f64>()[0] - expected).abs() < 0.01,
                    ROUNDS,
                );
                let [logits, labels] = [&logits, &example.labels].map(elements);
                let what = format_args!("the loss for logits {logits:?} and labels {labels:?}");
                expect_tensor(what, &got, &arr0(expected).into_dyn());
            });
        },
    );
}

#[test]
fn loss_has_a_gradient_for_every_parameter() {
    grade(
        "the loss is cut from the graph: `item`, `to_vec` and `detach` lose a tensor's history, \
         in `forward` as in `loss`",
        || {
            for_all_examples(2, |example| {
                let (network, positions, labels) = example.tensors();
                let loss = network.loss(&positions, &labels);
                expect(loss.is_tracked(), "the loss is not tracked");
                let grads = loss.backward();
                let pairs = parameters(&network).zip(example.gradients());
                for (which, (parameter, expected)) in pairs.enumerate() {
                    let (name, got) = (parameter_name(which), grads.get(parameter));
                    expect(got.is_some(), format!("no gradient reaches {name}"));
                    expect_tensor(format!("the gradient for {name}"), got.unwrap(), &expected);
                }
            });
        },
    );
}

const ROUNDS: &str = "in f32 the sigmoid of a large logit rounds to 0 or 1, and no epsilon or \
    clamp brings it back: use `logsigmoid`, which never forms the sigmoid";

/// The loss of one point, and its derivative with respect to the logit.
fn loss_and_derivative(logit: f64, label: f64) -> (f64, f64) {
    let mut example = Example::random(2, 1);
    example.parameters[4].fill(0.0);
    example.parameters[5].fill(logit);
    example.labels.fill(label);
    let (network, positions, labels) = example.tensors();
    let loss = network.loss(&positions, &labels);
    (loss.item(), loss.backward()[&network.layers[2].bias].item())
}

#[test]
fn loss_bears_large_logits() {
    grade(ROUNDS, || {
        for logit in [20.0, 100.0, 1000.0, 1e8, 6.5, 10.5_f64]
            .into_iter()
            .flat_map(|z| [z, -z])
        {
            for label in [0.0, 1.0] {
                case(0, || {
                    let (loss, got) = loss_and_derivative(logit, label);
                    let size = logit.max(0.0) - label * logit + (-logit.abs()).exp().ln_1p();
                    let derivative = 1.0 / (1.0 + (-logit).exp()) - label;
                    let what = format!("the loss for logit {logit} and label {label}");
                    expect_close(&what, loss, size, 1e-5);
                    expect_close(format!("the derivative of {what}"), got, derivative, 1e-5);
                });
            }
        }
    });
}

#[test]
fn loss_is_smooth_at_a_logit_of_zero() {
    grade(
        "the loss has no kink at 0, but `relu` and `abs` have, and count their derivative there as \
         0: use `logsigmoid`",
        || {
            for (label, derivative) in [(0.0, 0.5), (1.0, -0.5)] {
                case(0, || {
                    let (size, got) = loss_and_derivative(0.0, label);
                    let what = format!("the loss for logit 0 and label {label}");
                    expect_close(&what, size, 2_f64.ln(), 1e-5);
                    expect_close(format!("the derivative of {what}"), got, derivative, 1e-5);
                });
            }
        },
    );
}

#[test]
fn step_moves_every_parameter_downhill() {
    grade_slow(
        "each parameter must be `set` to its value minus the learning rate times its gradient, \
         with all the gradients from one backward pass",
        || {
            let cases = (1..=2_usize, 1..=4_usize, number(0.0, 2.0), DRAWS);
            let names = "(hidden, points, learning rate, draw)";
            for_all(names, cases, |(hidden, count, rate, draw)| {
                case(draw, || {
                    let example = Example::random(hidden, count);
                    let (network, positions, labels) = example.tensors();
                    network.step(&positions, &labels, rate);
                    let pairs = parameters(&network).zip(example.gradients());
                    for (which, (parameter, gradient)) in pairs.enumerate() {
                        let (before, got) = (&example.parameters[which], parameter.value());
                        let moved = |rate: f64| before - &gradient * rate;
                        let took = |other| {
                            !resembles(&got, &moved(rate)) && resembles(&got, &moved(other))
                        };
                        suspect(
                            took(0.0),
                            "this parameter did not move: every weight and every bias must be `set`",
                        );
                        suspect(took(-rate), "the step goes uphill: subtract the gradient");
                        suspect(took(1.0), "the learning rate is not used");
                        let what = format!("{} after one step", parameter_name(which));
                        expect_tensor(what, &got, &moved(rate));
                    }
                });
            });
        },
    );
}

#[test]
fn step_returns_the_loss_before_the_move() {
    grade(
        "`step` must return the loss that it took the gradient of, from before the move",
        || {
            for_all_examples(3, |mut example| {
                let (network, positions, labels) = example.tensors();
                for step in ["first", "second"] {
                    let got = network.step(&positions, &labels, 0.25);
                    let what = format_args!("the result of the {step} step");
                    expect_close(what, got, example.loss(), 1e-4);
                    let values = parameters(&network).map(|parameter| array(&parameter.value()));
                    example.parameters = values.collect();
                }
            });
        },
    );
}

#[test]
fn the_network_runs_where_its_tensors_are() {
    grade(
        "`Tensor::ones` and its like go on the default device, which need not be the network's: \
         use plain numbers, or `ones_like`, and name no device",
        || {
            for (own, default) in [(Device::Naive, Device::Cpu), (Device::Cpu, Device::Naive)] {
                let example = Example::random(3, 4);
                let (network, positions, labels) = with_device(own, || example.tensors());
                let got = with_device(default, || network.step(&positions, &labels, 0.25));
                expect_close("the result of step", got, example.loss(), 1e-4);
                for parameter in parameters(&network) {
                    let got = parameter.value().device();
                    expect_eq("a parameter's device after a step", got, own);
                }
            }
        },
    );
}

/// One point of class 0, and a network of one unit in each layer, whose logit for that point is 0.
fn single_units(position: f64) -> Example {
    let mut example = Example::random(1, 1);
    for (parameter, value) in example.parameters.iter_mut().zip([0., 1., 1., 0., 1., -1.]) {
        parameter.fill(value);
    }
    example.parameters[0][[0, 1]] = 1.0;
    example.positions = ndarray::array![[position, 0.0]].into_dyn();
    example.labels.fill(0.0);
    example
}

/// Fails unless `got` has the digits of `expected` that an f32 can hold, however small it is.
fn expect_f32(what: &str, got: f64, expected: f64) {
    let agree = (got - expected).abs() <= 1e-5 * expected.abs();
    if !agree {
        expect_eq(what, got, expected);
    }
}

#[test]
fn forward_at_any_scale() {
    grade(
        "relu passes any positive number, however large or small: clamp nothing in `forward`",
        || {
            for_each("scale", [1e-20, 7.3, 1e20], |&scale| {
                let mut example = single_units(0.0);
                example.parameters[1].fill(scale);
                example.parameters[5].fill(0.0);
                let (network, positions, _) = example.tensors();
                let what = "the logit, when every layer gives `scale`,";
                expect_f32(what, network.forward(&positions).item(), scale);
            });
        },
    );
}

#[test]
fn step_at_any_rate_and_any_gradient() {
    grade(
        "the move is the learning rate times the gradient, however large or small either is: no \
         clipping, threshold or weight decay. At a rate of 0 the loss is still returned",
        || {
            let rates = [0.0, 1e-9, 0.0123, 1e6];
            let cases = rates.map(|rate| [1e-20, 0.3, 1e20].map(|position| (rate, position)));
            for_each(
                "(learning rate, position)",
                cases.concat(),
                |&(rate, position)| {
                    let (network, positions, labels) = single_units(position).tensors();
                    let loss = network.step(&positions, &labels, rate);
                    expect_f32("the result of step", loss, 2_f64.ln());
                    let weights = network.layers[0].weight.value().to_vec::<f64>();
                    let what = "a weight that was 0, and whose gradient is position / 2,";
                    expect_f32(what, weights[0], -rate * position / 2.0);
                    expect_f32(
                        "a weight that was 1, and whose gradient is 0,",
                        weights[1],
                        1.0,
                    );
                },
            );
        },
    );
}

#[test]
fn a_large_batch_or_a_wide_network() {
    grade(
        "every point of the batch counts, and every hidden unit, however many there are",
        || {
            let example = Example::random(67, 3);
            let (network, positions, _) = example.tensors();
            let what = "the result of forward with 67 hidden units";
            expect_tensor(what, &network.forward(&positions), &example.logits());

            let example = Example::random(1, 1031);
            let (network, positions, labels) = example.tensors();
            let got = network.step(&positions, &labels, 1.0);
            expect_close("the loss of 1031 points", got, example.loss(), 2e-5);
            let pairs = parameters(&network).zip(example.gradients());
            for (which, (parameter, gradient)) in pairs.enumerate() {
                let what = format!("{} after one step on 1031 points", parameter_name(which));
                expect_tensor(
                    what,
                    &parameter.value(),
                    &(&example.parameters[which] - gradient),
                );
            }
        },
    );
}

#[test]
fn the_network_learns_xor() {
    grade_slow(
        "one step is right but many are not: each must start from the parameters' current values",
        || {
            case(0, || {
                let points = PointSet::Xor.sample(100);
                let mut schedule = Schedule::default();
                schedule.epochs = 60;
                schedule.batch_size = 10;
                schedule.learning_rate = 0.5;
                let network = TensorNetwork::new(12);
                network.fit(&points, schedule, &mut |_| {});
                let accuracy = network.accuracy(&points);
                expect(
                    accuracy >= 0.85,
                    format!("after 60 epochs on xor the accuracy is {accuracy}, not 0.85 or more"),
                );
            });
        },
    );
}
