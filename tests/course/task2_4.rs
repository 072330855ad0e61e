//! Task 2.4: `unbroadcast` and the backward rules.
//!
//! The rules are private, so each is reached through its operation and `backward_from`. The right
//! gradient is found without any rule, by nudging each input and running the operation again.

use std::ops::RangeInclusive;

use matchstick::prelude::*;
use matchstick::tensor::{grad_check, unbroadcast};
use matchstick::tensor_data::TensorData;
use ndarray::ArrayD;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::layouts::{Layout, elements, layouts, read, shapes, twists};
use crate::support::tensors::{
    array, expect_tensor, laid_out, quarters, resembles, slopes, tensor, without_storing,
};
use crate::support::{expect, expect_eq, for_all, grade, seed, suspect};

/// Random numbers of either sign, and never 0, which would hide a mistake.
fn signed(layout: &Layout) -> TensorData<f64> {
    layout.filled(|_| (quarters(3, 23) / 2.0).copysign(quarters(-1, 0)))
}

/// Makes an array into a tensor, of the element type and on the device that are being tried.
type Place<'a> = &'a dyn Fn(&TensorData<f64>) -> Tensor;

/// Runs `check` in f32, then in f64 while another device is the default, and then on that device.
fn in_each_setting(check: &dyn Fn(Place)) {
    with_device(Device::Naive, || check(&|data| laid_out(data, DType::F32)));
    suspect(
        true,
        "it is right in f32 but not in f64, or not off the default device: `Tensor::zeros` and \
         its like are f32 on that device, so work from the tensors given, name no device, and \
         add no epsilon",
    );
    with_device(Device::Cpu, || {
        check(&|data| laid_out(data, DType::F64).to_device(Device::Naive));
        check(&|data| laid_out(data, DType::F32));
    });
}

/// The gradient for `x`, when `upstream` is that for `operation(x)`, by finite differences.
fn by_nudging(
    x: &TensorData<f64>,
    upstream: &TensorData<f64>,
    operation: &dyn Fn(&Tensor) -> Tensor,
) -> ArrayD<f64> {
    let run = |x: &ArrayD<f64>| operation(&tensor(x, DType::F64)).to_vec::<f64>();
    let (x, weights) = (read(x), elements(&read(upstream)));
    // Taking away what did not move keeps its rounding out of the differences.
    let unmoved = run(&x);
    slopes(&x, &|moved| {
        let changes = run(moved).into_iter().zip(&unmoved).map(|(a, b)| a - b);
        changes.zip(&weights).map(|(change, w)| change * w).sum()
    })
}

const NEW_HISTORY: &str = "a rule must not call `requires_grad`, which begins a new history: \
    tensor operations carry on the old one by themselves";

/// Checks the gradient for `x` in `operation(x)`, which a report calls `written`.
fn check_rule(
    written: &str,
    x: &TensorData<f64>,
    upstream: &TensorData<f64>,
    operation: &dyn Fn(&Tensor) -> Tensor,
) {
    let expected = by_nudging(x, upstream, operation);
    let (values, weights) = (elements(&read(x)), elements(&read(upstream)));
    in_each_setting(&|place| {
        let (x, upstream) = (place(x).requires_grad(), place(upstream));
        let gradient = |upstream: &Tensor| operation(&x).backward_from(upstream)[&x].clone();
        let got = gradient(&upstream);
        suspect(
            !resembles(&got, &expected)
                && array(&got).iter().any(|&value| value != 0.0)
                && resembles(&gradient(&(&upstream * 3.0)), &array(&got)),
            "the upstream gradient is ignored: the result is the same whatever `grad` holds",
        );
        suspect(got.is_tracked(), NEW_HISTORY);
        expect(
            !got.is_tracked(),
            format_args!("a plain backward pass through {written} gave a tracked gradient"),
        );
        let what = format_args!(
            "with x = {values:?} and grad = {weights:?},\nthe gradient for x in {written}"
        );
        expect_tensor(what, &got, &expected);
    });
}

/// `data` as a tensor that can meet `other`.
fn beside(data: &TensorData<f64>, other: &Tensor) -> Tensor {
    laid_out(data, other.dtype()).to_device(other.device())
}

/// Shapes with a number of axes in `dims`, each with two smaller shapes that broadcast to it.
fn stretches(
    dims: RangeInclusive<usize>,
    sizes: RangeInclusive<usize>,
) -> impl Strategy<Value = [Vec<usize>; 3]> {
    let cuts = (shapes(dims, sizes), vec(0..3_u8, 4), 0..=4_usize, 0..2_u8);
    cuts.prop_map(|(full, owners, dropped, shorter)| {
        let dropped = dropped.min(full.len());
        // On each axis, one of the two may have size 1. The shorter also lacks the first few.
        let part = |side: u8| -> Vec<usize> {
            let first = if side == shorter { dropped } else { 0 };
            let stretched = |axis: usize| axis >= dropped && owners[axis] == side + 1;
            let size = |axis: usize| if stretched(axis) { 1 } else { full[axis] };
            (first..full.len()).map(size).collect()
        };
        [part(0), part(1), full]
    })
}

/// Gives each of three shapes an awkward layout.
fn twisted(shapes: impl Strategy<Value = [Vec<usize>; 3]>) -> impl Strategy<Value = [Layout; 3]> {
    (shapes, vec(twists(), 3))
        .prop_map(|(shapes, twists)| [0, 1, 2].map(|i| twists[i].apply(&shapes[i])))
}

/// Two awkward layouts of one shape.
fn same_shape() -> impl Strategy<Value = (Layout, Layout)> {
    (layouts(0..=3, 1..=3), twists()).prop_map(|(x, twist)| {
        let grad = twist.apply(&x.shape);
        (x, grad)
    })
}

#[test]
fn mul_backward_weighs_by_the_other_factor() {
    grade(
        "mul_backward: the slope of a product along one factor is the other factor",
        || {
            for_all("(x, grad)", same_shape(), |(x, grad)| {
                manual_seed(seed());
                check_product([x.clone(), x, grad]);
            });
        },
    );
}

fn check_product(layouts: [Layout; 3]) {
    let [x, y, grad] = layouts.each_ref().map(signed);
    let values = elements(&read(&y));
    check_rule(&format!("x * {values:?}"), &x, &grad, &|x| {
        x * beside(&y, x)
    });
}

#[test]
fn exp_backward_uses_the_output() {
    grade(
        "exp_backward is handed the output, to which exp has already been applied",
        || {
            for_all("(x, grad)", same_shape(), |(x, grad)| {
                manual_seed(seed());
                check_rule("x.exp()", &signed(&x), &signed(&grad), &Tensor::exp);
            });
        },
    );
}

#[test]
fn log_backward_uses_the_input() {
    grade("log_backward: the slope of log at x is 1 / x", || {
        for_all("(x, grad)", same_shape(), |(x, grad)| {
            manual_seed(seed());
            let x = x.filled(|_| quarters(2, 20));
            check_rule("x.log()", &x, &signed(&grad), &Tensor::log);
        });
    });
}

#[test]
fn relu_backward_lets_through_where_the_output_is_positive() {
    grade(
        "relu_backward: `grad`, of either sign, passes unchanged where the output is above 0, \
         and nowhere else. The output is never below 0, so `ge` lets everything through",
        || {
            for_all("(x, grad)", same_shape(), |(x, grad)| {
                manual_seed(seed());
                check_rule("x.relu()", &signed(&x), &signed(&grad), &Tensor::relu);
            });
        },
    );
}

#[test]
fn rules_hold_at_zero_and_close_to_it() {
    grade(
        "a small number is not 0: a rule needs no epsilon, threshold or clamp",
        || {
            with_device(Device::Naive, || {
                let gradient = |operation: fn(&Tensor) -> Tensor, x: [f32; 3]| {
                    let x = Tensor::new(x).requires_grad();
                    operation(&x).backward_from(&Tensor::new([2., -3., 5.]))[&x].clone()
                };
                expect_tensor(
                    "with grad = [2, -3, 5], the gradient of relu at [-1e-30, 0, 1e-30]",
                    &gradient(Tensor::relu, [-1e-30, 0., 1e-30]),
                    &ndarray::array![0., 0., 5.].into_dyn(),
                );
                expect_tensor(
                    "with grad = [2, -3, 5], the gradient of log at [1e-30, 1e-8, 1]",
                    &gradient(Tensor::log, [1e-30, 1e-8, 1.]),
                    &ndarray::array![2e30, -3e8, 5.].into_dyn(),
                );
            });
        },
    );
}

fn check_unbroadcast((grad, shape): (Layout, Vec<usize>)) {
    manual_seed(seed());
    let (full, grad) = (grad.shape.clone(), signed(&grad));
    let any_x = TensorData::new(vec![0.0; shape.iter().product()], &shape[..]);
    let any_x = any_x.expect("the elements fill the shape");
    let expected = by_nudging(&any_x, &grad, &|x| x.expand(&full));
    let values = elements(&read(&grad));
    in_each_setting(&|place| {
        let grad = place(&grad);
        let got = unbroadcast(&grad, &shape);
        let copies = grad.size() as f64 / expected.len() as f64;
        suspect(
            !resembles(&got, &expected) && resembles(&got, &(&expected / copies)),
            "this is the mean over the copies, but each copy adds its whole gradient",
        );
        suspect(
            got.shape() != shape && got.size() > 0 && resembles(&got, &expected),
            "the numbers are right, but the result must have exactly `shape`, with no more \
             axes of size 1 and no fewer",
        );
        let what = format_args!("unbroadcast({values:?} of shape {full:?}, {shape:?})");
        expect_tensor(what, &got, &expected);
        suspect(got.is_tracked(), NEW_HISTORY);
        expect(
            !got.is_tracked(),
            "unbroadcast of an untracked gradient is tracked",
        );
        let [got, given] = [&got, &grad].map(|x| (x.dtype(), x.device()));
        expect_eq("the result's element type and device", got, given);
    });
}

fn grads_and_shapes(sizes: RangeInclusive<usize>) -> impl Strategy<Value = (Layout, Vec<usize>)> {
    twisted(stretches(0..=4, sizes)).prop_map(|[small, _, grad]| (grad, small.shape))
}

#[test]
fn unbroadcast_sums_over_added_axes() {
    grade(
        "unbroadcast: shapes line up at the right, so the axes that `shape` lacks are the first \
         ones of `grad`, and there may be several or none. Summing one away renumbers the rest",
        || {
            let cases = (layouts(0..=4, 2..=3), 0..=4_usize).prop_map(|(grad, added)| {
                let shape = grad.shape[added.min(grad.shape.len())..].to_vec();
                (grad, shape)
            });
            for_all("(grad, shape)", cases, check_unbroadcast);
        },
    );
}

#[test]
fn unbroadcast_sums_over_stretched_axes() {
    grade(
        "unbroadcast: each axis of size 1 in `shape` may have been stretched, wherever it is, \
         and must be summed too",
        || for_all("(grad, shape)", grads_and_shapes(1..=3), check_unbroadcast),
    );
}

#[test]
fn unbroadcast_of_no_copies_is_zero() {
    grade(
        "unbroadcast: an axis of size 1 can also be stretched to size 0, and an empty sum is 0",
        || for_all("(grad, shape)", grads_and_shapes(0..=2), check_unbroadcast),
    );
}

#[test]
fn mul_backward_with_broadcasting() {
    grade(
        "mul_backward must keep the shape of `grad`, and leave the summing to the backward pass",
        || {
            let cases = twisted(stretches(0..=3, 1..=3));
            for_all("[x, other factor, grad]", cases, |layouts| {
                manual_seed(seed());
                check_product(layouts);
            });
        },
    );
}

/// The axes of a shape of `dims` axes, ordered by `keys`.
fn shuffled(dims: usize, keys: &[usize]) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..dims).collect();
    axes.sort_by_key(|&axis| keys[axis]);
    axes
}

fn check_sums(sizes: RangeInclusive<usize>, keep: bool, in_order: bool) {
    let choices = (layouts(0..=4, sizes), vec(0..4_usize, 4), 0..=4_usize);
    let cases = (choices, twists()).prop_map(move |((x, keys, count), twist)| {
        let mut axes = shuffled(x.shape.len(), &keys);
        axes.truncate(count);
        if in_order {
            axes.sort();
        }
        let sizes = x.shape.iter().enumerate();
        let sizes = sizes.filter_map(|(axis, &size)| match axes.contains(&axis) {
            true => keep.then_some(1),
            false => Some(size),
        });
        let grad = twist.apply(&sizes.collect::<Vec<_>>());
        (x, axes, grad)
    });
    for_all("(x, axes, grad)", cases, |(x, axes, grad)| {
        manual_seed(seed());
        let (x, grad) = (signed(&x), signed(&grad));
        if keep {
            let written = format!("x.sum(keepdim({axes:?}))");
            check_rule(&written, &x, &grad, &|x| x.sum(keepdim(&axes)));
        } else {
            check_rule(&format!("x.sum({axes:?})"), &x, &grad, &|x| x.sum(&axes));
        }
    });
}

#[test]
fn sum_backward_when_the_axes_stayed() {
    grade(
        "sum_backward: each element gets the whole gradient of the sum that it went into, and \
         after `keepdim` the summed axes are still there in `grad`",
        || check_sums(1..=3, true, true),
    );
}

#[test]
fn sum_backward_when_the_axes_vanished() {
    grade(
        "sum_backward: axes that vanished must be put back in their own places, since \
         broadcasting would add them at the front",
        || check_sums(1..=3, false, true),
    );
}

#[test]
fn sum_backward_with_unsorted_axes() {
    grade("sum_backward: `axes` may come in any order", || {
        check_sums(2..=3, false, false);
        check_sums(2..=2, true, false);
    });
}

#[test]
fn sum_backward_with_no_elements() {
    grade("sum_backward: an axis may have size 0", || {
        check_sums(0..=2, false, false);
        check_sums(0..=2, true, false);
    });
}

#[test]
fn permute_backward_undoes_the_order() {
    grade(
        "permute_backward must move each axis back by the inverse of `order`: neither `order` \
         itself, nor `order` reversed, nor a reshape does that",
        || {
            let cases = (layouts(0..=4, 1..=3), vec(0..4_usize, 4), twists());
            let cases = cases.prop_map(|(x, keys, twist)| {
                let order = shuffled(x.shape.len(), &keys);
                let shape: Vec<usize> = order.iter().map(|&axis| x.shape[axis]).collect();
                (x, order, twist.apply(&shape))
            });
            for_all("(x, order, grad)", cases, |(x, order, grad)| {
                manual_seed(seed());
                let written = format!("x.permute({order:?})");
                check_rule(&written, &signed(&x), &signed(&grad), &|x| {
                    x.permute(&order)
                });
            });
        },
    );
}

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

fn check_matmuls(side: Side, batch_dims: RangeInclusive<usize>) {
    let cases =
        (stretches(batch_dims, 1..=2), shapes(3..=3, 1..=3)).prop_map(|(batches, sizes)| {
            let (m, k, n) = (sizes[0], sizes[1], sizes[2]);
            let matrices = [[m, k], [k, n], [m, n]];
            [0, 1, 2].map(|i| [&batches[i][..], &matrices[i]].concat())
        });
    for_all("[left, right, grad]", twisted(cases), |layouts| {
        manual_seed(seed());
        let [left, right, grad] = layouts.each_ref().map(signed);
        match side {
            Side::Left => {
                let written = format!("x.matmul({:?})", elements(&read(&right)));
                check_rule(&written, &left, &grad, &|x| x.matmul(&beside(&right, x)));
            }
            Side::Right => {
                let written = format!("{:?}.matmul(x)", elements(&read(&left)));
                check_rule(&written, &right, &grad, &|x| beside(&left, x).matmul(x));
            }
        }
    });
}

#[test]
fn matmul_backward_left_of_matrices() {
    grade(
        "matmul_backward_left: [m, n] and [k, n] must make [m, k], by a sum over n. A reshape \
         is not a transpose",
        || check_matmuls(Side::Left, 0..=0),
    );
}

#[test]
fn matmul_backward_right_of_matrices() {
    grade(
        "matmul_backward_right: [m, n] and [m, k] must make [k, n], by a sum over m. The order \
         of the factors matters",
        || check_matmuls(Side::Right, 0..=0),
    );
}

#[test]
fn matmul_backward_left_of_batches() {
    grade(
        "matmul_backward_left: in a batch the matrices are the last two axes, and `right` may \
         have fewer axes than `grad`",
        || check_matmuls(Side::Left, 1..=2),
    );
}

#[test]
fn matmul_backward_right_of_batches() {
    grade(
        "matmul_backward_right: in a batch the matrices are the last two axes, and `left` may \
         have fewer axes than `grad`",
        || check_matmuls(Side::Right, 1..=2),
    );
}

#[test]
fn matmul_rules_on_large_matrices() {
    grade(
        "a rule of matmul stores all m × k × n products before it sums them: `matmul` sums as it goes",
        || {
            let (m, k, n) = (120, 140, 144);
            with_device(Device::Naive, || {
                let [left, right] =
                    [[m, k], [k, n]].map(|shape| Tensor::ones(shape).requires_grad());
                let product = left.matmul(&right);
                let grads =
                    without_storing(m * k * n, || product.backward_from(&Tensor::ones([m, n])));
                for (name, x, count) in [("left", &left, n), ("right", &right, m)] {
                    let what =
                        format_args!("the gradient for the {name} matrix, when all hold ones,");
                    expect_tensor(what, &grads[x], &ArrayD::from_elem(x.shape(), count as f64));
                }
            });
        },
    );
}

/// Checks that the gradients of `operation`, on inputs of `shapes`, have right gradients in turn.
fn check_twice(written: &str, shapes: &[&[usize]], operation: &dyn Fn(&[Tensor]) -> Tensor) {
    with_device(Device::Naive, || {
        let random = |shape: &[usize]| Tensor::rand(shape) + 0.5;
        let mut inputs: Vec<Tensor> = shapes.iter().map(|shape| random(shape)).collect();
        // The last input weighs the result, which makes it the upstream gradient.
        inputs.push(random(operation(&inputs).shape()));
        for (which, name) in ["x", "y"].into_iter().enumerate().take(shapes.len()) {
            let gradient = |inputs: &[Tensor]| {
                let weighted = operation(inputs) * &inputs[shapes.len()];
                let total = match weighted.dims() {
                    0 => weighted,
                    _ => weighted.sum_all(),
                };
                total.backward_with_graph()[&inputs[which]].clone()
            };
            if let Err(error) = grad_check(gradient, &inputs) {
                let along = ["x", "y"][..shapes.len()].get(error.input);
                let problem = format!(
                    "for {written} on shapes {shapes:?}, the gradient for {name} is right, but \
                     its own slope along {} is wrong\n  expected: {:.6}\n       got: {:.6}",
                    along.unwrap_or(&"the upstream gradient"),
                    error.estimated,
                    error.computed,
                );
                expect(false, problem);
            }
        }
    });
}

/// The likely cause when a rule's result has lost its history.
macro_rules! off_the_graph {
    ($rule:literal) => {
        concat!(
            $rule,
            " leaves the graph: `to_vec`, `to_data`, `item`, `detach` and `no_grad` all lose a \
             tensor's history, so use tensor operations alone"
        )
    };
}

#[test]
fn mul_backward_stays_on_the_graph() {
    grade(off_the_graph!("mul_backward"), || {
        check_twice("x * y", &[&[], &[]], &|x| &x[0] * &x[1]);
    });
}

#[test]
fn sum_backward_stays_on_the_graph() {
    grade(off_the_graph!("sum_backward"), || {
        let shape: &[usize] = &[2, 3, 2];
        check_twice("x.sum_all()", &[shape], &|x| x[0].sum_all());
        check_twice("x.sum([2, 0])", &[shape], &|x| x[0].sum([2, 0]));
        check_twice("x.sum(keepdim(1))", &[shape], &|x| x[0].sum(keepdim(1)));
    });
}

#[test]
fn unbroadcast_stays_on_the_graph() {
    grade(off_the_graph!("unbroadcast"), || {
        for shape in [&[][..], &[3], &[2, 1], &[1, 2, 1]] {
            let expand = |x: &[Tensor]| x[0].expand([2, 2, 3]);
            check_twice("x.expand([2, 2, 3])", &[shape], &expand);
        }
        let grad = Tensor::ones([2, 3]).to_device(Device::Naive);
        expect(
            unbroadcast(&grad.requires_grad(), &[2, 3]).is_tracked(),
            "unbroadcast of a tracked gradient to its own shape is not tracked",
        );
    });
}

#[test]
fn exp_backward_stays_on_the_graph() {
    grade(off_the_graph!("exp_backward"), || {
        check_twice("x.exp()", &[&[2, 3]], &|x| x[0].exp());
    });
}

#[test]
fn log_backward_stays_on_the_graph() {
    grade(off_the_graph!("log_backward"), || {
        check_twice("x.log()", &[&[2, 3]], &|x| x[0].log());
    });
}

#[test]
fn relu_backward_stays_on_the_graph() {
    grade(off_the_graph!("relu_backward"), || {
        check_twice("(x * [1, -1, 1]).relu()", &[&[2, 3]], &|x| {
            (&x[0] * Tensor::new([1., -1., 1.]).to_dtype(x[0].dtype())).relu()
        });
    });
}

#[test]
fn permute_backward_stays_on_the_graph() {
    grade(off_the_graph!("permute_backward"), || {
        let permute = |x: &[Tensor]| x[0].permute([1, 2, 0]);
        check_twice("x.permute([1, 2, 0])", &[&[2, 3, 4]], &permute);
    });
}

#[test]
fn matmul_rules_stay_on_the_graph() {
    grade(off_the_graph!("a rule of matmul"), || {
        let matmul = |x: &[Tensor]| x[0].matmul(&x[1]);
        check_twice("x.matmul(y)", &[&[2, 3], &[3, 4]], &matmul);
        check_twice("x.matmul(y)", &[&[2, 1, 2, 3], &[2, 3, 1]], &matmul);
    });
}
