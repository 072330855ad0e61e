//! Task 4.7: `channel_moments`, `normalize_channels`, `BatchNorm::normalize` and
//! `ResidualBlock::forward`.

use matchstick::models::ResidualBlock;
use matchstick::prelude::*;
use matchstick::profile::profile;
use matchstick::tensor::{channel_moments, normalize_channels};
use ndarray::{ArrayD, Axis};

use crate::support::layouts::elements;
use crate::support::networks::{
    Numbers, Slip, convolved, diagnose, expect_layer_slopes, expect_leading_digits, expect_slopes,
    noise, numbers, rectified, unround,
};
use crate::support::tensors::{array, expect_tensor, resembles, tensor};
use crate::support::{expect_all_close, expect_eq, for_each, grade, grade_slow, suspect};

const IMAGES: [usize; 4] = [2, 3, 4, 5];
/// Where sizes are equal or 1, a mistake in broadcasting raises no error.
const OTHER_SHAPES: [&[usize]; 10] = [
    &[4, 3],
    &[3, 3, 3],
    &[2, 2, 2, 2],
    &[1, 3, 2],
    &[2, 1],
    &[3, 2, 1, 1],
    &[2, 3, 1, 2, 4],
    &[2, 2, 1, 2, 1, 2],
    &[2, 131],
    &[37, 1, 31],
];

/// A random input, with its axes in reverse order in storage.
fn batch(shape: &[usize]) -> Tensor {
    let reversed: Vec<usize> = shape.iter().rev().copied().collect();
    (noise(&reversed) * 2.0 + 1.0).permute(Vec::from_iter((0..shape.len()).rev()))
}

fn positive(channels: usize) -> Tensor {
    Tensor::rand(channels).to_dtype(DType::F64) + 0.5
}

/// Each channel's mean, and its summed squared distances from that over its count less `spent`.
fn moments(x: &ArrayD<f64>, spent: f64) -> [ArrayD<f64>; 2] {
    let each = |f: &dyn Fn(ndarray::ArrayViewD<f64>) -> f64| {
        ArrayD::from_shape_fn(vec![x.shape()[1]], |c| f(x.index_axis(Axis(1), c[0])))
    };
    [each(&|x| x.mean().unwrap()), each(&|x| x.var(spent))]
}

/// `x` with each channel less its mean, over its `divisor`, times its weight, plus its bias.
fn rescaled(x: &ArrayD<f64>, [mean, divisor, weight, bias]: [&ArrayD<f64>; 4]) -> ArrayD<f64> {
    ArrayD::from_shape_fn(x.shape(), |index| {
        let c = index[1];
        (x[&index] - mean[c]) / divisor[c] * weight[c] + bias[c]
    })
}

fn expect_moments(input: &Tensor) {
    let (x, shape) = (array(input), input.shape());
    let ((mean, variance), expected) = (channel_moments(input), moments(&x, 0.0));
    let what = |name| format!("the {name} of a random {shape:?}");
    suspect(
        mean.shape() != [shape[1]] && mean.size() == shape[1]
            || variance.shape() != [shape[1]] && variance.size() == shape[1],
        "each result has just one axis: reshape away those of size 1",
    );
    expect_tensor(what("mean"), &mean, &expected[0]);
    let slips = [
        (
            true,
            "this is the unbiased variance, as `var` gives: divide by the count itself",
        ),
        (false, "this is the standard deviation: take no root here"),
    ];
    diagnose(&variance, &expected[1], &slips, |sample| match sample {
        true => moments(&x, 1.0)[1].clone(),
        false => expected[1].sqrt(),
    });
    expect_tensor(what("variance"), &variance, &expected[1]);
    let types = [mean.dtype(), variance.dtype()];
    expect_eq("the types of the moments", types, [input.dtype(); 2]);
}

#[test]
fn moments_of_images() {
    grade(
        "a channel's values lie along every axis but axis 1, and all share one mean. To subtract it, keep its axes with `keepdim`",
        || expect_moments(&batch(&IMAGES)),
    );
}

#[test]
fn moments_of_any_rank() {
    grade(
        "there may be any number of axes after the channels, or none: list them from `dims()`",
        || {
            for shape in OTHER_SHAPES {
                expect_moments(&batch(shape));
                expect_moments(&batch(shape).to_dtype(DType::F32));
            }
        },
    );
}

#[test]
fn moments_far_from_zero() {
    grade(
        "the mean of the squares less the square of the mean loses its digits in f32: subtract the \
         mean first",
        || {
            let input = (noise(&[5, 8, 6]) + 1000.0).to_dtype(DType::F32);
            let got = channel_moments(&input).1.to_vec();
            let expected = elements(&moments(&array(&input), 0.0)[1]);
            expect_all_close("the variance of numbers near 1000", &got, &expected, 1e-3);
        },
    );
}

#[test]
fn moments_of_any_size() {
    grade(
        "each channel's moments come from its own values as they are: clamp nothing, convert \
         nothing, and add no epsilon here",
        || {
            let sizes = [1.0, 1e100, -1e-100, 0.0, f64::NAN];
            let x = unround(&[7, 5]) * ndarray::arr1(&sizes);
            let (mean, variance) = channel_moments(&tensor(&x, DType::F64));
            let what = |name| format!("the {name} of channels whose sizes are {sizes:?}");
            expect_leading_digits(what("mean"), &mean, &moments(&x, 0.0)[0]);
            expect_leading_digits(what("variance"), &variance, &moments(&x, 0.0)[1]);
        },
    );
}

#[test]
fn moments_have_gradients() {
    grade(
        "a moment leaves the graph: use no `detach`, `no_grad` or `to_vec`",
        || {
            // After a relu, some values are 0, or all of them.
            for input in [batch(&IMAGES), noise(&[5, 3]).relu(), noise(&[2, 3]) * 0.0] {
                let input = Parameter::new(input);
                let named = [("the input".to_owned(), input.clone())];
                expect_slopes(&named, &|| channel_moments(&input.value()).0);
                expect_slopes(&named, &|| channel_moments(&input.value()).1);
            }
        },
    );
}

#[derive(Clone, Copy, PartialEq)]
enum Scaling {
    Right,
    NoRoot,
    NoEpsilon,
    EpsilonAfterRoot,
    NoWeightOrBias,
    BiasFirst,
}

const SCALINGS: [Slip<Scaling>; 5] = [
    (
        Scaling::NoRoot,
        "the divisor is the square root of the variance and epsilon",
    ),
    (
        Scaling::NoEpsilon,
        "the `epsilon` that is given is not added",
    ),
    (
        Scaling::EpsilonAfterRoot,
        "epsilon goes under the square root",
    ),
    (
        Scaling::NoWeightOrBias,
        "the weight and the bias are left out",
    ),
    (
        Scaling::BiasFirst,
        "the bias is added last, after the weight",
    ),
];

fn expect_normalized(shape: &[usize], dtype: DType) {
    const EPSILON: f64 = 0.25;
    let channels = shape[1];
    let given = [
        batch(shape),
        noise(&[channels]),
        positive(channels),
        noise(&[channels]),
        noise(&[channels]),
    ];
    let given = given.map(|x| x.to_dtype(dtype));
    let got = normalize_channels(
        &given[0], &given[1], &given[2], &given[3], &given[4], EPSILON,
    );
    let [x, mean, variance, weight, bias] = given.each_ref().map(array);
    let result = |scaling| {
        let divisor = match scaling {
            Scaling::NoRoot => &variance + EPSILON,
            Scaling::NoEpsilon => variance.sqrt(),
            Scaling::EpsilonAfterRoot => variance.sqrt() + EPSILON,
            _ => (&variance + EPSILON).sqrt(),
        };
        let (weight, bias) = match scaling {
            Scaling::NoWeightOrBias => (&weight * 0.0 + 1.0, &bias * 0.0),
            Scaling::BiasFirst => (weight.clone(), &bias * &weight),
            _ => (weight.clone(), bias.clone()),
        };
        rescaled(&x, [&mean, &divisor, &weight, &bias])
    };
    diagnose(&got, &result(Scaling::Right), &SCALINGS, result);
    let what = format_args!("the result for a random {shape:?}, with an epsilon of {EPSILON},");
    expect_tensor(what, &got, &result(Scaling::Right));
    expect_eq("the type of the result", got.dtype(), dtype);
}

#[test]
fn normalizing_any_rank() {
    grade(
        "broadcasting lines shapes up at the right, but the channels are axis 1: give each of the \
         four an axis of size 1 for every later axis of the input",
        || {
            expect_normalized(&IMAGES, DType::F64);
            for shape in OTHER_SHAPES {
                expect_normalized(shape, DType::F64);
                expect_normalized(shape, DType::F32);
            }
        },
    );
}

#[test]
fn normalizing_numbers_of_any_size() {
    grade(
        "follow the formula in the type of the input, with `epsilon` as given, and clamp nothing",
        || {
            let cases = [
                [1.0, 1.0, 1.0, 0.1],
                [1.0, 1e-30, 1.0, 0.0],
                [1e-100, 0.0, 1e-100, 1e-12],
                [1e100, 1e100, 1e100, 1e-5],
            ];
            let names = "[size of input, size of variance, size of weight, epsilon]";
            for_each(names, cases, |&[size, variance, weight, epsilon]| {
                // The signs are such that nothing cancels.
                let x = unround(&[2, 3, 2]) * size;
                let sizes = [-size, variance, weight, size * weight];
                let [mean, variance, weight, bias] = sizes.map(|size| unround(&[3]) * size);
                let t = [&x, &mean, &variance, &weight, &bias].map(|x| tensor(x, DType::F64));
                let got = normalize_channels(&t[0], &t[1], &t[2], &t[3], &t[4], epsilon);
                let expected = rescaled(&x, [&mean, &(variance + epsilon).sqrt(), &weight, &bias]);
                expect_leading_digits("the result", &got, &expected);
            });
        },
    );
}

#[test]
fn normalizing_has_five_gradients() {
    grade(
        "an argument leaves the graph: use no `detach`, `no_grad` or `to_vec`, and skip no step \
         for a 0 or a 1",
        || {
            let all = |value: f64| noise(&[3]).full_like(value);
            for values in [
                [
                    batch(&IMAGES),
                    noise(&[3]),
                    positive(3),
                    noise(&[3]),
                    noise(&[3]),
                ],
                [
                    noise(&[5, 3]).relu(),
                    all(0.0),
                    all(1.0),
                    all(1.0),
                    all(0.0),
                ],
                [noise(&[5, 3]), noise(&[3]), all(0.0), all(1.0), all(0.0)],
                [noise(&[5, 3]), noise(&[3]), positive(3), all(0.0), all(0.0)],
            ] {
                let names = [
                    "the input",
                    "the mean",
                    "the variance",
                    "the weight",
                    "the bias",
                ];
                let named = [0, 1, 2, 3, 4]
                    .map(|i| (names[i].to_owned(), Parameter::new(values[i].clone())));
                expect_slopes(&named, &|| {
                    let [x, mean, variance, weight, bias] = named.each_ref().map(|x| x.1.value());
                    normalize_channels(&x, &mean, &variance, &weight, &bias, 0.25)
                });
            }
        },
    );
}

/// Gives every number of `layer` a value at which leaving it out would show.
fn unsettle(layer: &mut BatchNorm) {
    let channels = layer.weight.value().size();
    layer.weight.set(positive(channels));
    layer.bias.set(noise(&[channels]) * 0.25);
    layer.running_mean.set(noise(&[channels]) * 0.25);
    layer.running_var.set(positive(channels));
    (layer.momentum, layer.epsilon) = (0.25, 0.125);
}

fn layer(channels: usize, mode: Mode) -> BatchNorm {
    let mut layer = BatchNorm::new(channels);
    unsettle(&mut layer);
    layer.set_mode(mode);
    layer
}

#[derive(Clone, Copy, PartialEq)]
enum Statistics {
    Running,
    Batch,
    Sample,
}

fn statistics_for(mode: Mode) -> Statistics {
    match mode {
        Mode::Train => Statistics::Batch,
        Mode::Eval => Statistics::Running,
    }
}

/// `x` through the batch norm whose paths begin with `prefix`.
fn through_norm(
    numbers: &Numbers,
    prefix: &str,
    x: &ArrayD<f64>,
    statistics: Statistics,
    epsilon: f64,
) -> ArrayD<f64> {
    let own = |name| &numbers[&format!("{prefix}{name}")];
    let [mean, variance] = match statistics {
        Statistics::Running => [own("running_mean").clone(), own("running_var").clone()],
        Statistics::Batch => moments(x, 0.0),
        Statistics::Sample => moments(x, 1.0),
    };
    rescaled(
        x,
        [
            &mean,
            &(variance + epsilon).sqrt(),
            own("weight"),
            own("bias"),
        ],
    )
}

fn expect_layer_output(mode: Mode, slips: &[Slip<Statistics>]) {
    for shape in [&IMAGES[..]].into_iter().chain(OTHER_SHAPES) {
        let (layer, input) = (layer(shape[1], mode), batch(shape));
        let (before, x) = (numbers(&layer), array(&input));
        let result = |statistics| through_norm(&before, "", &x, statistics, 0.125);
        let (got, expected) = (layer.forward(&input), result(statistics_for(mode)));
        diagnose(&got, &expected, slips, result);
        suspect(
            resembles(
                &got,
                &through_norm(&before, "", &x, statistics_for(mode), 1e-5),
            ),
            "epsilon is written into the code: use `self.epsilon`",
        );
        expect_tensor(
            format_args!("the output for a random {shape:?}"),
            &got,
            &expected,
        );
    }
}

#[test]
fn the_layer_trains_on_the_statistics_of_the_batch() {
    grade(
        "in training, the output comes from the batch's own moments, and the layer's weight and bias",
        || {
            let cause = "the unbiased variance is for the running statistic alone, not the output";
            expect_layer_output(Mode::Train, &[(Statistics::Sample, cause)]);
        },
    );
}

#[test]
fn the_layer_evaluates_by_its_running_statistics() {
    grade(
        "in evaluation, the output comes from the running statistics as they stand, which do not move",
        || {
            let cause = "the batch's statistics are used in evaluation, where an example must not \
                         depend on the others";
            expect_layer_output(Mode::Eval, &[(Statistics::Batch, cause)]);
            let layer = layer(3, Mode::Eval);
            let before = numbers(&layer);
            layer.forward(&batch(&IMAGES));
            layer.forward(&batch(&[1, 3]));
            for (name, value) in layer.state_dict() {
                expect_tensor(
                    format_args!("{name} after evaluating"),
                    &value,
                    &before[&name],
                );
            }
        },
    );
}

/// As `expect_tensor`, but it blames f32 for an error in about the eighth digit.
fn expect_running(what: String, got: &Tensor, expected: &ArrayD<f64>) {
    let off_by = |error: f64| {
        let far = |(x, y): (&f64, &f64)| (x - y).abs() > error * (1.0 + y.abs());
        array(got).iter().zip(expected).any(far)
    };
    suspect(
        off_by(2e-9) && !off_by(1e-6),
        "only about seven digits are right, so a number is rounded to f32: keep counts and factors in f64",
    );
    expect_tensor(what, got, expected);
}

#[test]
fn the_running_statistics_follow_the_batches() {
    grade(
        "each running statistic must be `set` to itself plus `self.momentum` times its gap to the batch's",
        || {
            let layer = layer(3, Mode::Train);
            for shape in [&IMAGES[..], &[2, 3], &[1, 3, 4], &[5, 3, 2], &[37, 3, 31]] {
                let (before, input) = (numbers(&layer), batch(shape));
                // Training mode decides this, whether or not a graph is being recorded.
                no_grad(|| layer.forward(&input));
                let ([mean, sample], x) = (moments(&array(&input), 1.0), array(&input));
                let moved = |name: &str, goal: &ArrayD<f64>, fraction: f64| {
                    &before[name] + (goal - &before[name]) * fraction
                };
                let what =
                    |name| format!("{name}, with momentum 0.25, after a batch of {shape:?},");

                let (got, expected) = (
                    layer.running_mean.value(),
                    moved("running_mean", &mean, 0.25),
                );
                let fractions = [
                    (0.0, "the running statistics never change"),
                    (
                        0.75,
                        "`momentum` is the fraction that the batch gets, and not the fraction that is kept",
                    ),
                    (
                        0.1,
                        "the momentum is written into the code: use `self.momentum`",
                    ),
                ];
                diagnose(&got, &expected, &fractions, |fraction| {
                    moved("running_mean", &mean, fraction)
                });
                expect_running(what("running_mean"), &got, &expected);

                let (got, expected) = (
                    layer.running_var.value(),
                    moved("running_var", &sample, 0.25),
                );
                let (biased, examples) = (&moments(&x, 0.0)[1], shape[0] as f64);
                let factors = [
                    (
                        1.0,
                        "the running variance is biased: it takes the unbiased variance",
                    ),
                    (
                        examples / (examples - 1.0),
                        "the count is of all a channel's values, and not only of the examples",
                    ),
                ];
                diagnose(&got, &expected, &factors, |by| {
                    moved("running_var", &(biased * by), 0.25)
                });
                expect_running(what("running_var"), &got, &expected);
            }
        },
    );
}

#[test]
fn the_layer_takes_any_settings_and_state() {
    grade(
        "only the mode decides what the layer does, whether it is new or frozen. Use `self.momentum` \
         and `self.epsilon` as they are, even 0 or 1, and clamp nothing",
        || {
            let cases = [
                (0.1, 1e-5, 1.0, false),
                (0.0, 0.0, 1e100, false),
                (1.0, 1e-30, 1e-15, false),
                (1e-6, 0.3, 1e100, false),
                (0.999, 1e-5, 1.0, true),
                (0.25, 1e-5, 0.0, false),
                (1.0, 1e-5, 0.0, true),
            ];
            let names = "(momentum, epsilon, size of the input, frozen)";
            for_each(names, cases, |&(momentum, epsilon, size, frozen)| {
                suspect(
                    size == 0.0,
                    "a constant channel has a variance of 0, which counts like any other",
                );
                let mut layer = BatchNorm::new(3);
                layer.set_dtype(DType::F64);
                (layer.momentum, layer.epsilon) = (momentum, epsilon);
                if frozen {
                    layer.freeze();
                }
                for mode in [Mode::Eval, Mode::Train, Mode::Eval] {
                    layer.set_mode(mode);
                    let (before, x) = (numbers(&layer), unround(&[5, 3]) * size);
                    let got = layer.forward(&tensor(&x, DType::F64));
                    let expected = through_norm(&before, "", &x, statistics_for(mode), epsilon);
                    expect_tensor(format_args!("the output in {mode:?} mode"), &got, &expected);
                    let fraction = if mode == Mode::Train { momentum } else { 0.0 };
                    for (name, goal) in ["running_mean", "running_var"]
                        .into_iter()
                        .zip(moments(&x, 1.0))
                    {
                        let expected = &before[name] * (1.0 - fraction) + goal * fraction;
                        let got = &layer.state_dict()[name];
                        // Adding a fraction of the gap may round a tiny goal away.
                        if size < 1.0 {
                            expect_tensor(name, got, &expected);
                        } else {
                            expect_leading_digits(name, got, &expected);
                        }
                    }
                }
            });
        },
    );
}

#[test]
fn the_layer_has_gradients_in_both_modes() {
    grade(
        "something leaves the graph. In training, gradients flow through the batch's mean and \
         variance too",
        || {
            for mode in [Mode::Train, Mode::Eval] {
                expect_layer_slopes(&layer(3, mode), batch(&IMAGES));
            }
        },
    );
}

/// Inputs, outputs and stride. The first block keeps its input's shape, and the others do not.
const BLOCKS: [[usize; 3]; 4] = [[3, 3, 1], [2, 4, 2], [3, 3, 2], [2, 3, 1]];

fn block([inputs, outputs, stride]: [usize; 3], mode: Mode) -> (ResidualBlock, Tensor) {
    let mut block = ResidualBlock::new(inputs, outputs, stride);
    block.set_dtype(DType::F64);
    unsettle(&mut block.bn1);
    unsettle(&mut block.bn2);
    block.set_mode(mode);
    (block, noise(&[2, inputs, 5, 4]))
}

#[derive(Clone, Copy, PartialEq)]
enum Wiring {
    Right,
    NoShortcut,
    NoInnerRelu,
    NoLastRelu,
    ReluBeforeSum,
    ReluOnBothSidesOfSum,
    FirstNormTwice,
    NormAfterSum,
}

const WIRINGS: [Slip<Wiring>; 7] = [
    (Wiring::NoShortcut, "the shortcut is not added"),
    (
        Wiring::NoInnerRelu,
        "there is no relu between `bn1` and `conv2`",
    ),
    (Wiring::NoLastRelu, "there is no relu after the sum"),
    (
        Wiring::ReluBeforeSum,
        "relu comes after the sum, and not before it",
    ),
    (
        Wiring::ReluOnBothSidesOfSum,
        "relu comes after the sum, and not before it",
    ),
    (
        Wiring::FirstNormTwice,
        "`bn1` is used twice, and `bn2` is skipped",
    ),
    (
        Wiring::NormAfterSum,
        "`bn2` belongs to the residual branch, before the sum",
    ),
];

fn block_output(
    numbers: &Numbers,
    x: &ArrayD<f64>,
    stride: usize,
    mode: Mode,
    wiring: Wiring,
) -> ArrayD<f64> {
    let statistics = statistics_for(mode);
    let norm = |prefix, x| through_norm(numbers, prefix, &x, statistics, 0.125);
    let mut long = norm(
        "bn1.",
        convolved(x, &numbers["conv1.weight"], None, stride, [1, 1]),
    );
    if wiring != Wiring::NoInnerRelu {
        long = rectified(long);
    }
    long = convolved(&long, &numbers["conv2.weight"], None, 1, [1, 1]);
    let short = numbers
        .get("downsample.0.weight")
        .map_or(x.clone(), |weight| {
            let resized = convolved(x, weight, None, stride, [0, 0]);
            through_norm(numbers, "downsample.1.", &resized, statistics, 1e-5)
        });
    match wiring {
        Wiring::NoShortcut => rectified(norm("bn2.", long)),
        Wiring::NoLastRelu => norm("bn2.", long) + short,
        Wiring::ReluBeforeSum => rectified(norm("bn2.", long)) + short,
        Wiring::ReluOnBothSidesOfSum => rectified(rectified(norm("bn2.", long)) + short),
        Wiring::FirstNormTwice => rectified(norm("bn1.", long) + short),
        Wiring::NormAfterSum => rectified(norm("bn2.", long + short)),
        Wiring::Right | Wiring::NoInnerRelu => rectified(norm("bn2.", long) + short),
    }
}

fn expect_block(sizes: [usize; 3]) {
    // One pixel keeps its shape at any stride, and a huge one shows a cap on the activations.
    let pixels = noise(&[5, sizes[0], 1, 1]);
    for (mode, other) in [
        (Mode::Train, None),
        (Mode::Eval, None),
        (Mode::Train, Some(pixels.clone())),
        (Mode::Eval, Some(pixels * 1e40)),
        (Mode::Eval, Some(noise(&[1, sizes[0], 2, 3]) * 0.0)),
    ] {
        let (block, input) = block(sizes, mode);
        let input = other.unwrap_or(input);
        let (before, x) = (numbers(&block), array(&input));
        let result = |wiring| block_output(&before, &x, sizes[2], mode, wiring);
        let got = block.forward(&input);
        diagnose(&got, &result(Wiring::Right), &WIRINGS, result);
        let shape = input.shape();
        let what = format_args!(
            "the output for {shape:?} in {mode:?} mode, with [inputs, outputs, stride] = {sizes:?},"
        );
        expect_tensor(what, &got, &result(Wiring::Right));
    }
}

#[test]
fn a_block_adds_its_input() {
    grade(
        "the steps differ from those in the doc comment, or come in another order",
        || expect_block(BLOCKS[0]),
    );
}

#[test]
fn a_block_that_changes_the_shape_resizes_its_shortcut() {
    grade(
        "whenever there is a `downsample`, the shortcut is the block's own input through it",
        || BLOCKS[1..].iter().copied().for_each(expect_block),
    );
}

#[test]
fn a_block_runs_each_layer_once() {
    grade(
        "a layer that runs twice wastes work, and a batch norm then moves its running statistics \
         twice: keep each result in a variable",
        || {
            for sizes in BLOCKS {
                let (block, input) = block(sizes, Mode::Train);
                block.forward(&input);
                for (path, count) in block.state_dict() {
                    if let Some(layer) = path.strip_suffix(".num_batches_tracked") {
                        expect_eq(format_args!("how often {layer} ran"), count.item(), 1.0);
                    }
                }
                block.eval();
                let products = |work: &dyn Fn() -> Tensor| {
                    let mut rows = profile(work).1.kernels().into_iter();
                    let row = rows.find(|row| row.name == "matmul");
                    row.expect("a convolution is a matrix product").calls
                };
                let each_once = || {
                    block
                        .downsample
                        .iter()
                        .for_each(|layers| drop(layers.forward(&input)));
                    block.conv2.forward(&block.conv1.forward(&input))
                };
                let [got, expected] = [products(&|| block.forward(&input)), products(&each_once)];
                expect_eq("the number of matrix products in evaluation", got, expected);
            }
        },
    );
}

#[test]
fn gradients_flow_along_both_paths() {
    grade_slow(
        "one of the two paths leaves the graph: `clone` keeps a history, and `detach` does not",
        || {
            for sizes in &BLOCKS[..2] {
                let (block, input) = block(*sizes, Mode::Train);
                expect_layer_slopes(&block, input);
            }
            // Some networks start the last weight at 0, so that a block begins as its shortcut.
            let (block, input) = block(BLOCKS[0], Mode::Eval);
            expect_layer_slopes(&block, input.clone());
            block.bn2.weight.set(block.bn2.weight.value().zeros_like());
            expect_layer_slopes(&block, input.relu());
        },
    );
}

#[test]
fn everything_keeps_its_type_and_device() {
    grade(
        "a new tensor is f32, on the default device: plain numbers will do",
        || {
            let (block, input) = with_device(Device::Naive, || {
                let input = Tensor::randn([2, 1, 2, 3]);
                (ResidualBlock::new(1, 2, 1), input)
            });
            let output = block.forward(&input);
            for (name, x) in [
                ("the output", output),
                ("running_mean", block.bn1.running_mean.value()),
                ("running_var", block.bn1.running_var.value()),
            ] {
                expect_eq(format_args!("the type of {name}"), x.dtype(), DType::F32);
                expect_eq(
                    format_args!("the device of {name}"),
                    x.device(),
                    Device::Naive,
                );
            }
        },
    );
}
