//! Task 1.3: `Op::backward` and `Scalar::chain_rule`.

use matchstick::scalar::{Op, Scalar, central_difference};

use crate::support::scalars::{OPS, calls};
use crate::support::{expect_all_close, expect_digits, expect_eq, for_all, grade, number, suspect};

/// The slope of `op` along each input, times `d_out`, found from values alone.
fn estimates(op: Op, inputs: &[f64], d_out: f64) -> Vec<f64> {
    let estimate = |input| central_difference(|x| d_out * op.forward(x), inputs, input, 1e-5);
    // The last digits of an estimate are noise, which a report should not show.
    let rounded = |input| (estimate(input) * 1e7).round() / 1e7 + 0.0;
    (0..inputs.len()).map(rounded).collect()
}

fn near(xs: &[f64], ys: &[f64]) -> bool {
    xs.len() == ys.len() && xs.iter().zip(ys).all(|(x, y)| (x - y).abs() < 1e-6)
}

fn check_backward(op: Op, inputs: &[f64], d_out: f64) {
    let (got, expected) = (op.backward(inputs, d_out), estimates(op, inputs, d_out));
    suspect(
        got.len() != inputs.len(),
        "there must be one derivative for each input",
    );
    suspect(
        op == Op::Mul && inputs[0] != inputs[1] && got == inputs,
        "the two are swapped: a product's slope along one factor is the other factor",
    );
    let call = format_args!("Op::{op:?}.backward({inputs:?}, {d_out:?})");
    expect_all_close(call, &got, &expected, 1e-6);
}

#[test]
fn sums_and_products_have_a_slope_along_each_input() {
    grade(
        "ask how fast the result changes as one input moves and the other stays still",
        || {
            check_backward(Op::Add, &[3.0, 4.0], 1.0);
            check_backward(Op::Mul, &[3.0, 4.0], 1.0);
            check_backward(Op::Mul, &[0.0, 4.0], 1.0);
            check_backward(Op::Mul, &[3.0, 0.0], 1.0);
            for_all("(op, inputs)", calls(&OPS[..2]), |(op, inputs)| {
                check_backward(op, &inputs, 1.0)
            });
        },
    );
}

#[test]
fn the_other_operations_have_one_slope() {
    grade(
        "this operation's arm has the wrong rule, or takes the slope somewhere other than the input",
        || {
            for_all("(op, inputs)", calls(&OPS[2..]), |(op, inputs)| {
                check_backward(op, &inputs, 1.0)
            });
        },
    );
}

#[test]
fn each_slope_is_multiplied_by_the_upstream_derivative() {
    grade(
        "each slope must be multiplied by `d_out` exactly once, and the `_back` functions do that",
        || {
            let inputs = (calls(OPS), number(-4.0, 4.0));
            for_all("((op, inputs), d_out)", inputs, |((op, inputs), d_out)| {
                suspect(
                    near(&op.backward(&inputs, d_out), &estimates(op, &inputs, 1.0)),
                    "the upstream derivative is dropped: this is the slope alone",
                );
                check_backward(op, &inputs, d_out);
            });
        },
    );
}

#[test]
fn slopes_hold_at_corners_and_extremes() {
    grade(
        "a formula is written afresh, where the `_back` function in `operators` takes more care",
        || {
            for (op, input, expected) in [
                (Op::Relu, 0.0, 0.0),
                (Op::Relu, 1e-12, 3.0),
                (Op::Sigmoid, 1000.0, 0.0),
                (Op::Sigmoid, -1000.0, 0.0),
                (Op::Log, 1e-12, 3e12),
                (Op::Inv, 1e-12, -3e24),
            ] {
                let call = format_args!("Op::{op:?}.backward([{input:?}], 3.0)");
                expect_all_close(call, &op.backward(&[input], 3.0), &[expected], 1e-9);
            }
            for (op, input, slope) in [
                (Op::Sigmoid, -40.0, libm::exp(-40.0)),
                (Op::Sigmoid, -500.0, libm::exp(-500.0)),
                (Op::Exp, -500.0, libm::exp(-500.0)),
                (Op::Exp, 500.0, libm::exp(500.0)),
                (Op::Log, 1e-300, 1e300),
            ] {
                let call = format_args!("Op::{op:?}.backward([{input:?}], 3.0)[0]");
                expect_digits(call, op.backward(&[input], 3.0)[0], 3.0 * slope);
            }
        },
    );
}

/// Checks that `node` hands `expected` to its own inputs, in order.
fn check_step(node: &Scalar, d_out: f64, expected: &[f64]) {
    let pairs = node.chain_rule(d_out);
    expect_eq("the number of pairs", pairs.len(), node.inputs().len());
    let ids: Vec<_> = pairs.iter().map(|(input, _)| input.id()).collect();
    let input_ids: Vec<_> = node.inputs().iter().map(Scalar::id).collect();
    suspect(
        ids != input_ids,
        "each pair must hold a clone of the input itself, in the order of `inputs()`",
    );
    expect_eq("the list of ids in the pairs", ids, input_ids);
    let got: Vec<f64> = pairs.iter().map(|&(_, derivative)| derivative).collect();
    expect_all_close("the list of derivatives in the pairs", &got, expected, 1e-6);
}

#[test]
fn chain_rule_pairs_each_input_with_its_derivative() {
    grade(
        "`Op::backward` needs the values of the inputs, and the `d_out` that was given",
        || {
            let inputs = (calls(OPS), number(-4.0, 4.0));
            for_all("((op, values), d_out)", inputs, |((op, values), d_out)| {
                let node = Scalar::apply(op, values.iter().copied().map(Scalar::new).collect());
                suspect(
                    node.chain_rule(d_out).len() < values.len(),
                    "every input needs a pair, even a leaf or one whose derivative is 0",
                );
                check_step(&node, d_out, &estimates(op, &values, d_out));
            });
        },
    );
}

#[test]
fn a_derivative_of_zero_is_passed_on_too() {
    grade(
        "every input needs a pair, even one whose derivative is 0",
        || {
            check_step(&(Scalar::new(3.0) * 4.0), 0.0, &[0.0, 0.0]);
            check_step(&Scalar::new(-3.0).relu(), 5.0, &[0.0]);
        },
    );
}

#[test]
fn a_leaf_has_nothing_to_pass_on() {
    grade("a leaf has no operation, and gives an empty list", || {
        check_step(&Scalar::new(2.0), 5.0, &[]);
    });
}

#[test]
fn a_node_used_twice_is_listed_twice() {
    grade(
        "`x * x` has two inputs that are the same node, and each gets a pair of its own",
        || {
            let x = Scalar::new(3.0);
            check_step(&(&x * &x), 5.0, &[15.0, 15.0]);
        },
    );
}

#[test]
fn chain_rule_goes_one_step_only() {
    grade(
        "it must stop at this scalar's own inputs, whether or not they are leaves",
        || {
            let (x, y) = (Scalar::new(3.0), Scalar::new(4.0));
            check_step(&((&x + &y) * -&x), 2.0, &[-6.0, 14.0]);
        },
    );
}
