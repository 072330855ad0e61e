//! Task 2.4: the autodiff engine, `unbroadcast` and the backward rules.
//!
//! The engine is tested first, on operations whose rules are given. Your rules are private, so each
//! is then reached through its operation and `backward_from`. The right gradient is found without
//! any rule, by finite differences.

use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use matchstick::prelude::*;
use matchstick::tensor::{GradientKey, Gradients, Operation, grad_check, unbroadcast};
use matchstick::tensor_data::TensorData;
use ndarray::ArrayD;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::calls::dense;
use crate::support::layouts::{Layout, elements, layouts, read, shapes, twists};
use crate::support::tensors::{
    array, expect_tensor, laid_out, quarters, resembles, slopes, tensor, without_storing,
};
use crate::support::{
    bytes_in_use, expect, expect_eq, for_all, for_each, grade, grade_slow, seed, suspect,
};

/// A leaf with these elements.
fn leaf<const N: usize>(values: [f32; N]) -> Tensor {
    Tensor::new(values).requires_grad()
}

/// `x` again, by an operation whose rule shows `watch` the gradient and then passes it on.
fn watched(x: &Tensor, watch: impl Fn(&Tensor) + Send + Sync + 'static) -> Tensor {
    let rule = move |grad: &Tensor| {
        watch(grad);
        grad.clone()
    };
    Operation::new("watched", x.detach()).rule(x, rule).finish()
}

/// `x * y` with rules of its own, so that the engine can be tested before `mul_backward` exists.
fn times(x: &Tensor, y: &Tensor) -> Tensor {
    let (left, right) = (x.clone(), y.clone());
    Operation::new("times", x.detach() * y.detach())
        .rule(x, move |grad| times(grad, &right))
        .rule(y, move |grad| times(grad, &left))
        .finish()
}

/// Fails unless `grads` has the gradient `expected` for `x`.
fn expect_gradient(what: &str, grads: &Gradients, x: &impl GradientKey, expected: &[f64]) {
    let got = grads.get(x).map(Tensor::to_vec::<f64>);
    expect_eq(what, got.as_deref(), Some(expected));
}

#[test]
fn a_result_is_tracked_if_any_input_is() {
    grade(
        "an operation needs an edge to each input that is tracked, and to no other, whatever its \
         values, shape, float type or device. `record` then gives the output a node",
        || {
            let inputs = [
                Tensor::new([1., -2.]),
                Tensor::new(0.0),
                Tensor::new([f32::NAN]),
                Tensor::ones([0, 2]),
                Tensor::ones([2]).to_dtype(DType::F64),
                Tensor::ones([2]).to_device(Device::Naive),
            ];
            for_each("constant", inputs, |constant| {
                let x = constant.clone().requires_grad();
                let results = [
                    ("-x", -&x),
                    ("x + constant", &x + constant),
                    ("constant + x", constant + &x),
                    ("x + x", &x + &x),
                    ("x.unsqueeze(0)", x.unsqueeze(0)),
                    ("x.to_dtype(F64)", x.to_dtype(DType::F64)),
                    ("x.to_device(Naive)", x.to_device(Device::Naive)),
                ];
                for (written, result) in results {
                    let problem = format_args!("{written} is not tracked, though x is a leaf");
                    expect(result.is_tracked(), problem);
                }
                let [got, expected] = [&x, constant].map(|x| format!("{}", x + 1.0));
                expect_eq("the value of x + 1", got, expected);
            });
        },
    );
}

#[test]
fn nothing_is_recorded_under_no_grad() {
    grade(
        "inside `no_grad`, `is_recording()` is false and no edge is needed. An output with no edges \
         must get no node either, which would make it a leaf",
        || {
            let x = leaf([1., 2.]);
            for (name, input) in [("a leaf", &x), ("computed from a leaf", &-&x)] {
                let problem = format_args!("no_grad(|| x + 1) is tracked, where x is {name}");
                expect(!no_grad(|| input + 1.0).is_tracked(), problem);
            }
        },
    );
}

#[test]
fn only_floats_are_tracked() {
    grade(
        "integers and truth values have no gradient: look at the element type of the output",
        || {
            for dtype in [DType::I64, DType::U8, DType::Bool] {
                let problem = format_args!("a leaf that is converted to {dtype} is still tracked");
                expect(!leaf([1., 2.]).to_dtype(dtype).is_tracked(), problem);
            }
        },
    );
}

#[test]
fn backward_from_a_leaf_gives_the_seed() {
    grade(
        "the root's gradient is `seed`, and the root may be a leaf, whose gradient is returned",
        || {
            let x = leaf([1., 2.]);
            let grads = x.backward_from(&Tensor::new([5., -7.]));
            let what = "with seed = [5, -7], the gradient for the root";
            expect_gradient(what, &grads, &x, &[5., -7.]);
        },
    );
}

#[test]
fn a_gradient_goes_back_along_every_edge() {
    grade(
        "each node must give its own gradient to `chain_rule`, and each contribution must go to the \
         input that comes with it. Every node needs a fresh id, and only leaves are returned",
        || {
            let (x, y, unused) = (leaf([2., 3.]), leaf([5., 7.]), leaf([0., 0.]));
            let product = times(&x, &y);
            let z = times(&Tensor::new([10., 100.]), &product) - 1.0;
            // A pass leaves the graph as it was, and nothing behind for the next.
            for _ in 0..2 {
                let grads = z.backward_from(&Tensor::new([1., -1.]));
                let what = |name| {
                    format!(
                        "in [10, 100] * (x * y) - 1, with x = [2, 3], y = [5, 7] and seed = [1, -1],\n\
                         the gradient for {name}"
                    )
                };
                expect_gradient(&what("x"), &grads, &x, &[50., -700.]);
                expect_gradient(&what("y"), &grads, &y, &[20., -300.]);
                expect(
                    [&product, &z, &unused].map(|x| grads.get(x).is_none()) == [true; 3],
                    "there is a gradient for something that is not a leaf of this graph",
                );
            }
        },
    );
}

#[test]
fn a_node_has_the_name_of_its_operation() {
    grade(
        "`record` must give the node its `name`, which error messages and the profiler show",
        || {
            let x = leaf([1., 2.]);
            let y = Operation::new("misfit", x.detach()).rule(&x, |_| Tensor::ones([5]));
            let y = y.finish();
            let pass = catch_unwind(AssertUnwindSafe(|| y.backward_from(&x)));
            let message = pass.err().and_then(|panic| panic.downcast::<String>().ok());
            expect(
                message.is_some_and(|message| message.contains("the rule for misfit")),
                "a rule gave the wrong shape, and no panic named its operation",
            );
        },
    );
}

#[test]
fn contributions_to_one_node_add_up() {
    grade(
        "a contribution is lost: an input that is used twice has two edges, and its gradient is the \
         sum of what comes along both. Tell nodes apart by `id()`",
        || {
            let (x, seed) = (leaf([2., 3.]), Tensor::new([1., 10.]));
            let negated = -&x;
            for (written, y, expected) in [
                ("x + x", &x + &x, [2., 20.]),
                ("x * x", times(&x, &x), [4., 60.]),
                ("h * h, where h = -x,", times(&negated, &negated), [4., 60.]),
            ] {
                let what = format!("with x = [2, 3] and seed = [1, 10], the gradient of {written}");
                expect_gradient(&what, &y.backward_from(&seed), &x, &expected);
            }
            // A parameter keeps its id when it is set, though its node is new.
            let parameter = Parameter::new(Tensor::new([2., 3.]));
            let before = parameter.value();
            parameter.set(Tensor::new([4., 5.]));
            let grads = (before + parameter.value()).backward_from(&seed);
            let what = "with seed = [1, 10], the gradient of a parameter's old value plus its new";
            expect_gradient(what, &grads, &parameter, &[2., 20.]);
        },
    );
}

#[test]
fn each_node_passes_on_its_whole_gradient_once() {
    grade(
        "the order is not topological: a node must wait until every node that uses it has been \
         visited, and then be visited once",
        || {
            // v0 and v1 are leaves. Each pair (i, j) makes the next node, as vi + vj / 2.
            let graphs = vec((0..60_usize, 0..60_usize), 1..=8).prop_map(|pairs| {
                let earlier = pairs.into_iter().zip(2..).map(|((i, j), n)| (i % n, j % n));
                earlier.collect::<Vec<_>>()
            });
            let names = "with leaves v0 and v1, the (i, j) of each later node vi + vj / 2";
            for_all(names, graphs, |pairs| {
                let mut nodes = vec![leaf([1.]), leaf([1.])];
                let mut slopes = vec![[1.0, 0.0], [0.0, 1.0]];
                for (i, j) in pairs {
                    let (number, visited) = (nodes.len(), AtomicBool::new(false));
                    nodes.push(watched(&(&nodes[i] + &nodes[j] / 2.0), move |_| {
                        let problem = format_args!("the rule of v{number} ran twice in one pass");
                        expect(!visited.swap(true, Ordering::Relaxed), problem);
                    }));
                    slopes.push([0, 1].map(|leaf| slopes[i][leaf] + slopes[j][leaf] / 2.0));
                }
                let grads = nodes[nodes.len() - 1].backward();
                for (leaf, slope) in slopes[slopes.len() - 1].into_iter().enumerate() {
                    let got = grads.get(&nodes[leaf]).map(Tensor::item);
                    let what = format_args!("the last node's gradient for v{leaf}");
                    expect_eq(what, got, (slope > 0.0).then_some(slope));
                }
            });
        },
    );
}

#[test]
fn any_gradient_is_passed_on_as_it_is() {
    grade(
        "the pass must not look at the values: a gradient that is 0, tiny, huge, NaN or empty is \
         passed on like any other",
        || {
            let seeds: [&[f64]; 6] = [
                &[0.1, -1.0 / 3.0],
                &[0.0, 0.0],
                &[1e-40, 1e-310],
                &[1e37, -1e300],
                &[f64::NAN, f64::INFINITY],
                &[],
            ];
            let check = |seed: &[f64], place: Place| {
                let seed = place(&dense(seed, &[seed.len()]));
                let x = seed.ones_like().requires_grad();
                let h = watched(&x, |_| ());
                let grads = (&h + &h + &x).backward_from(&seed);
                let show = |x: &Tensor| {
                    format!("{:?} in {} on {}", x.to_vec::<f64>(), x.dtype(), x.device())
                };
                let expected = Some(show(&(&seed + &seed + &seed)));
                expect_eq(
                    "the gradient of x + x + x",
                    grads.get(&x).map(show),
                    expected,
                );
            };
            for_each("seed", seeds, |seed| {
                in_each_setting(&|place| check(seed, place));
            });
        },
    );
}

#[test]
fn the_backward_pass_can_itself_be_recorded() {
    grade(
        "backpropagate leaves the graph: with `detach`, `no_grad` or `to_vec`, a gradient loses its \
         history, and second derivatives are lost. It must not call `requires_grad` either",
        || {
            for at in [3.0, 1.0, 0.0] {
                let x = leaf([at as f32]);
                let square = times(&x, &x);
                let y = times(&square, &square) + times(&square, &x);
                let what = |order| format!("the {order} derivative of x⁴ + x³ at {at}");
                let grads = y.backward_with_graph();
                let first = 4.0 * at * at * at + 3.0 * at * at;
                expect_gradient(&what("first"), &grads, &x, &[first]);
                let problem = "the gradient from `backward_with_graph` is not tracked";
                expect(grads[&x].is_tracked(), problem);
                let second = 12.0 * at * at + 6.0 * at;
                expect_gradient(&what("second"), &grads[&x].backward(), &x, &[second]);
                let problem = "the gradient from a plain `backward` is tracked";
                expect(!y.backward()[&x].is_tracked(), problem);
            }
        },
    );
}

#[test]
fn a_gradient_is_dropped_once_it_is_passed_on() {
    grade(
        "old gradients are kept: `remove` a node's gradient from the table when you pass it on, and \
         add each contribution to the total as it arrives",
        || {
            static IN_USE: AtomicUsize = AtomicUsize::new(0);
            let seed = Tensor::ones([4096]).to_dtype(DType::F64);
            let x = seed.clone().requires_grad();
            let first = watched(&x, |_| IN_USE.store(bytes_in_use(), Ordering::Relaxed));
            let last = (0..20).fold(first, |y, _| &x - y);
            let before = bytes_in_use();
            last.backward_from(&seed);
            let held = IN_USE.load(Ordering::Relaxed).saturating_sub(before) / (4096 * 8);
            let problem =
                format_args!("at the end of a chain of 20, {held} gradients are in memory");
            expect(held < 10, problem);
        },
    );
}

#[test]
fn backward_through_sixty_stacked_diamonds() {
    grade(
        "the pass follows every path, and here there are 2⁶⁰: enter each node once",
        || {
            let x = leaf([1.]);
            let top = (0..60).fold(x.clone(), |y, _| -&y - watched(&y, |_| ()));
            let what = "the gradient at the bottom";
            expect_gradient(what, &top.backward(), &x, &[2_f64.powi(60)]);
        },
    );
}

const MANY_NODES: usize = 100_000;

#[test]
fn backward_through_a_deep_graph() {
    grade_slow(
        "for a chain of 100,000 nodes, the pass cannot recurse, and cannot search a list at each node",
        || {
            let x = leaf([1.]);
            let end = (0..MANY_NODES).fold(x.clone(), |y, _| watched(&y, |_| ()));
            expect_gradient("the gradient at the start", &end.backward(), &x, &[1.]);
        },
    );
}

#[test]
fn backward_through_a_wide_graph() {
    grade_slow(
        "100,000 nodes are waiting at once, so the pass cannot search them all for the next to visit",
        || {
            let one = Tensor::new([1.]);
            let leaves = Vec::from_iter((0..MANY_NODES).map(|_| one.clone().requires_grad()));
            let mut total = Operation::new("total", &one * MANY_NODES as f64);
            for x in &leaves {
                total = total.rule(&watched(x, |_| ()), Tensor::clone);
            }
            let grads = total.finish().backward();
            let reached = leaves.iter().filter(|x| grads.get(x).is_some()).count();
            expect_eq("the number of leaves with a gradient", reached, MANY_NODES);
        },
    );
}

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
    let layouts = prop_oneof![3 => layouts(0..=3, 1..=3), 1 => layouts(1..=2, 0..=2)];
    (layouts, twists()).prop_map(|(x, twist)| {
        let grad = twist.apply(&x.shape);
        (x, grad)
    })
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
fn the_backward_pass_undoes_broadcasting() {
    grade(
        "backpropagate must `unbroadcast` each contribution whose shape is not its input's, before \
         adding it to any other",
        || {
            let shapes: [[&[usize]; 3]; 5] = [
                [&[3], &[2, 3], &[2, 3]],
                [&[2, 1], &[2, 3], &[2, 1]],
                [&[], &[4], &[2, 1]],
                [&[3], &[1, 3], &[1, 1, 3]],
                [&[1], &[0], &[1]],
            ];
            for_each("the shapes of [x, a, b]", shapes, |&[shape, a, b]| {
                let x = Tensor::ones(shape).requires_grad();
                let h = watched(&x, move |grad| {
                    let what = "the shape of the gradient that reaches h";
                    expect_eq(what, grad.shape(), shape);
                });
                let y = (&h + Tensor::ones(a)) + (&h + Tensor::ones(b));
                let copies = (2 * y.size() / x.size()) as f64;
                expect_tensor(
                    "with a seed of ones, the gradient of (h + a) + (h + b), where h = x,",
                    &y.backward_from(&y.ones_like())[&x],
                    &ArrayD::from_elem(shape, copies),
                );
            });
        },
    );
}

#[test]
fn mul_backward_weighs_by_the_other_factor() {
    grade(
        "mul_backward: the derivative of a product with respect to one factor is the other factor",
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
    grade("log_backward: the derivative of log at x is 1 / x", || {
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
    grade_slow("sum_backward: `axes` may come in any order", || {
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
            let layouts = prop_oneof![3 => layouts(0..=4, 1..=3), 1 => layouts(0..=4, 0..=2)];
            let cases = (layouts, vec(0..4_usize, 4), twists());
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
    let sizes = prop_oneof![7 => shapes(3..=3, 1..=3), 1 => shapes(3..=3, 0..=2)];
    let cases = (stretches(batch_dims, 1..=2), sizes).prop_map(|(batches, sizes)| {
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
    grade_slow(
        "a rule of matmul stores all m × k × n products before it sums them: `matmul` sums as it goes",
        || {
            let batches: [[&[usize]; 2]; 4] = [[&[], &[]], [&[2], &[2]], [&[1], &[]], [&[], &[1]]];
            for_each("batch axes of [left, right]", batches, |batch| {
                let (m, k, n) = (120, 140, 144);
                let [left, right] = [(batch[0], [m, k]), (batch[1], [k, n])]
                    .map(|(batch, matrix)| Tensor::ones([batch, &matrix].concat()).requires_grad());
                let product = left.matmul(&right);
                let grad = product.ones_like();
                let grads = without_storing(product.size() * k, || product.backward_from(&grad));
                for (name, x, count) in [("left", &left, n), ("right", &right, m)] {
                    let what =
                        format_args!("the gradient for the {name} matrix, when all hold ones,");
                    expect_tensor(what, &grads[x], &ArrayD::from_elem(x.shape(), count as f64));
                }
            });
        },
    );
}

#[test]
fn rules_hold_for_many_axes_and_long_ones() {
    grade(
        "a rule must work for any number of axes, and for axes of any length",
        || {
            let many = [2, 1, 1, 3, 1, 1, 1, 1, 2, 2];
            for_each("shape", [&many[..], &[2, 263, 1]], |&shape| {
                let last = shape.len() - 1;
                let order = Vec::from_iter((1..=last).chain([0]));
                let random = |shape: &[usize]| laid_out(&signed(&Layout::dense(shape)), DType::F64);
                // For a linear operation y = J x, the gradient is Jᵀ grad, and x · Jᵀ grad = y · grad.
                let check = |written: &str, operation: &dyn Fn(&Tensor) -> Tensor| {
                    let x = random(shape).requires_grad();
                    let y = operation(&x);
                    let grad = random(y.shape());
                    let dot = |a: &Tensor, b: &Tensor| (array(a) * array(b)).sum();
                    let what = format_args!("the sum of x times its gradient in {written}");
                    expect_eq(what, dot(&y.backward_from(&grad)[&x], &x), dot(&y, &grad));
                };
                check("x.sum([-1, 1])", &|x| x.sum([last, 1]));
                check("a permute by one place", &|x| x.permute(&order));
                check("an expand", &|x| x.expand([&[3], shape].concat()));
                check("an expand of a sum", &|x| {
                    x.sum(keepdim([1, last])).expand(shape)
                });
                let (right, left) = (random(&[shape[last], 2]), random(&[2, shape[last - 1]]));
                check("x.matmul(other)", &|x| x.matmul(&right));
                check("other.matmul(x)", &|x| left.matmul(x));
            });
        },
    );
}

/// An operation on a `[2, 2]` tensor whose elements are all `x`, and its derivative at `x`.
type Uniform = (&'static str, fn(&Tensor) -> Tensor, fn(f64) -> f64);

const UNIFORM: [Uniform; 9] = [
    ("x * x.detach()", |x| x * x.detach(), |x| x),
    ("x.exp()", Tensor::exp, f64::exp),
    ("x.log()", Tensor::log, f64::recip),
    ("x.relu()", Tensor::relu, |x| f64::from(x > 0.0)),
    ("x.expand([2, 2, 2])", |x| x.expand([2, 2, 2]), |_| 2.0),
    ("x.sum(1)", |x| x.sum(1), |_| 1.0),
    ("x.permute([1, 0])", |x| x.permute([1, 0]), |_| 1.0),
    (
        "x.matmul(x.detach())",
        |x| x.matmul(&x.detach()),
        |x| 2.0 * x,
    ),
    (
        "x.detach().matmul(x)",
        |x| x.detach().matmul(x),
        |x| 2.0 * x,
    ),
];

#[test]
fn rules_keep_the_range_and_the_digits_of_their_type() {
    grade(
        "a rule must not clamp, mask or round what it is given: f64 stays f64 throughout, and huge, \
         tiny, infinite and NaN values go through the formula like any others",
        || {
            // With each type: a large exponent, a huge number, a subnormal one, and a tolerance.
            for (dtype, power, huge, subnormal, tolerance) in [
                (DType::F32, 85.0, 1e37, 1e-40, 1e-4),
                (DType::F64, 705.0, 1e305, 1e-310, 1e-11),
            ] {
                let fill = |value: f64, shape: &[usize]| {
                    laid_out(&Layout::dense(shape).filled(|_| value), dtype)
                };
                let rounded = |value: f64| fill(value, &[]).item();
                let extremes = [huge, 1.0 / huge, subnormal, 0.0, 1.0, f64::INFINITY];
                let xs = [0.1, power, -power].into_iter().chain(extremes);
                let grads = [-huge, f64::NAN].into_iter().chain(extremes);
                let cases = xs.map(|x| (x, 0.7)).chain(grads.map(|grad| (0.9, grad)));
                for_each("(x, grad)", cases, |&(at, grad)| {
                    for (written, operation, derivative) in UNIFORM {
                        if at < 0.0 && written == "x.log()" {
                            continue;
                        }
                        let x = fill(at, &[2, 2]).requires_grad();
                        let y = operation(&x);
                        let expected = rounded(rounded(grad) * derivative(rounded(at)));
                        for got in y.backward_from(&fill(grad, y.shape()))[&x].to_vec::<f64>() {
                            let near = (got / expected - 1.0).abs() <= tolerance;
                            if !(near || got.is_nan() && expected.is_nan()) {
                                let what = format_args!("in {dtype}, the gradient of {written}");
                                expect_eq(what, got, expected);
                            }
                        }
                    }
                });
            }
        },
    );
}

const SPECIAL_CASE: &str = "the rule treats 0, 1 or an untracked tensor as a special case. The \
    gradient is the same, but its own derivatives are lost";

/// Checks that the gradients of `operation`, on inputs of `shapes`, have right gradients in turn.
fn check_twice(written: &str, shapes: &[&[usize]], operation: &dyn Fn(&[Tensor]) -> Tensor) {
    let random = |shape: &[usize]| (Tensor::rand(shape) + 0.5).to_dtype(DType::F64);
    let mut inputs: Vec<Tensor> = shapes.iter().map(|shape| random(shape)).collect();
    // The last input weighs the result, which makes it the upstream gradient.
    inputs.push(random(operation(&inputs).shape()));
    let names = [&["x", "y"][..shapes.len()], &["the upstream gradient"]].concat();
    let check = |inputs: &[Tensor], constant: Option<usize>, when: &str| {
        for which in (0..shapes.len()).filter(|&which| Some(which) != constant) {
            let gradient = |leaves: &[Tensor]| {
                let mut leaves = leaves.to_vec();
                if let Some(constant) = constant {
                    leaves[constant] = inputs[constant].clone();
                }
                let weighted = operation(&leaves) * &leaves[shapes.len()];
                let total = match weighted.dims() {
                    0 => weighted,
                    _ => weighted.sum_all(),
                };
                total.backward_with_graph()[&leaves[which]].clone()
            };
            if let Err(error) = grad_check(gradient, inputs) {
                let problem = format!(
                    "for {written} on shapes {shapes:?}{when}, the gradient for {} is right, but \
                     its own derivative with respect to {} is wrong\n  \
                     expected: {:.6}\n       got: {:.6}",
                    names[which], names[error.input], error.estimated, error.computed,
                );
                expect(false, problem);
            }
        }
    };
    check(&inputs, None, "");
    for_each(
        "the special input",
        names.iter().enumerate(),
        |&(special, name)| {
            suspect(true, SPECIAL_CASE);
            check(&inputs, Some(special), &format!(", with {name} untracked"));
            // Neither log nor relu has a derivative at 0.
            let is_smooth = !written.ends_with("log()") && !written.ends_with("relu()");
            for value in [1.0, 0.0] {
                if value != 0.0 || is_smooth || special == shapes.len() {
                    let mut inputs = inputs.clone();
                    inputs[special] = inputs[special].zeros_like() + value;
                    check(&inputs, None, &format!(", with {name} all {value}"));
                }
            }
        },
    );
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
        check_twice("x.sum_all()", &[&[]], &|x| x[0].sum_all());
        check_twice("x.sum(1)", &[&[2, 1]], &|x| x[0].sum(1));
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
fn mul_backward_stays_on_the_graph_with_broadcasting() {
    grade(off_the_graph!("mul_backward"), || {
        check_twice("x * y", &[&[2, 1], &[3]], &|x| &x[0] * &x[1]);
        check_twice("x * y", &[&[2], &[2]], &|x| &x[0] * &x[1]);
    });
}

#[test]
fn exp_backward_stays_on_the_graph() {
    grade(off_the_graph!("exp_backward"), || {
        for shape in [&[2, 3][..], &[]] {
            check_twice("x.exp()", &[shape], &|x| x[0].exp());
        }
    });
}

#[test]
fn log_backward_stays_on_the_graph() {
    grade(off_the_graph!("log_backward"), || {
        for shape in [&[2, 3][..], &[]] {
            check_twice("x.log()", &[shape], &|x| x[0].log());
        }
    });
}

#[test]
fn relu_backward_stays_on_the_graph() {
    grade(off_the_graph!("relu_backward"), || {
        check_twice("(x * [1, -1, 1]).relu()", &[&[2, 3]], &|x| {
            (&x[0] * Tensor::new([1., -1., 1.]).to_dtype(x[0].dtype())).relu()
        });
        check_twice("x.relu()", &[&[]], &|x| x[0].relu());
    });
}

#[test]
fn permute_backward_stays_on_the_graph() {
    grade(off_the_graph!("permute_backward"), || {
        let permute = |x: &[Tensor]| x[0].permute([1, 2, 0]);
        check_twice("x.permute([1, 2, 0])", &[&[2, 3, 4]], &permute);
        check_twice("x.permute([0, 1])", &[&[2, 3]], &|x| x[0].permute([0, 1]));
        check_twice("x.permute([1, 0])", &[&[2, 3]], &|x| x[0].permute([1, 0]));
    });
}

#[test]
fn matmul_rules_stay_on_the_graph() {
    grade(off_the_graph!("a rule of matmul"), || {
        let matmul = |x: &[Tensor]| x[0].matmul(&x[1]);
        check_twice("x.matmul(y)", &[&[2, 3], &[3, 4]], &matmul);
        check_twice("x.matmul(y)", &[&[2, 1, 2, 3], &[2, 3, 1]], &matmul);
        check_twice("x.matmul(y)", &[&[1, 1], &[1, 1]], &matmul);
    });
}
