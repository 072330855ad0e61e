//! Task 1.2: `Op::forward`, `Scalar::apply`, `Scalar::subtract` and `Scalar::divide`.

use matchstick::module::Id;
use matchstick::scalar::{Op, Scalar};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::scalars::{OPS, calls, input_count};
use crate::support::{
    expect, expect_close, expect_digits, expect_eq, for_all, for_each, grade, number, suspect,
};

fn check_values(recorded: &[(Op, &[f64], f64)]) {
    for &(op, inputs, expected) in recorded {
        let call = format_args!("Op::{op:?}.forward({inputs:?})");
        expect_close(call, op.forward(inputs), expected, 1e-9);
    }
}

#[test]
fn each_operation_gives_its_value() {
    grade(
        "this operation's arm calls the wrong function, or reads the wrong input",
        || {
            check_values(&[
                (Op::Add, &[2.0, 5.0], 7.0),
                (Op::Add, &[1.5, -4.0], -2.5),
                (Op::Mul, &[2.0, 5.0], 10.0),
                (Op::Mul, &[-1.5, 4.0], -6.0),
                (Op::Neg, &[3.0], -3.0),
                (Op::Neg, &[-0.5], 0.5),
                (Op::Inv, &[4.0], 0.25),
                (Op::Inv, &[-0.125], -8.0),
                (Op::Exp, &[2.0], 7.38905609893065),
                (Op::Exp, &[-1.5], 0.22313016014842982),
                (Op::Log, &[100.0], 4.605170185988092),
                (Op::Log, &[0.25], -1.3862943611198906),
                (Op::Relu, &[2.5], 2.5),
                (Op::Relu, &[-2.5], 0.0),
                (Op::Sigmoid, &[2.0], 0.8807970779778823),
                (Op::Sigmoid, &[-0.5], 0.3775406687981454),
            ]);
        },
    );
}

#[test]
fn operations_hold_at_the_extremes() {
    grade(
        "a number is rounded or clamped, or a formula is written afresh where the function in `operators` takes more care",
        || {
            check_values(&[
                (Op::Sigmoid, &[1000.0], 1.0),
                (Op::Sigmoid, &[-1000.0], 0.0),
                (Op::Log, &[1e-30], -69.07755278982137),
                (Op::Inv, &[1e-30], 1e30),
            ]);
            let cases: &[(Op, &[f64], f64)] = &[
                (Op::Add, &[0.1, 0.7], 0.8),
                (Op::Add, &[1e-300, -3e-300], -2e-300),
                (Op::Add, &[1e307, 2e307], 3e307),
                (Op::Mul, &[0.1, 1e-300], 1e-301),
                (Op::Mul, &[1e300, -1e300], f64::NEG_INFINITY),
                (Op::Neg, &[1e-310], -1e-310),
                (Op::Neg, &[-1e308], 1e308),
                (Op::Relu, &[1e-310], 1e-310),
                (Op::Relu, &[f64::MAX], f64::MAX),
                (Op::Sigmoid, &[-40.0], libm::exp(-40.0)),
                (Op::Sigmoid, &[-500.0], libm::exp(-500.0)),
                (Op::Exp, &[-712.0], libm::exp(-712.0)),
                (Op::Exp, &[709.7], libm::exp(709.7)),
                (Op::Exp, &[1000.0], f64::INFINITY),
                (Op::Log, &[1e-310], libm::log(1e-310)),
                (Op::Log, &[1e308], libm::log(1e308)),
                (Op::Inv, &[1e308], 1e-308),
                (Op::Inv, &[-1e-308], -1e308),
            ];
            for &(op, inputs, expected) in cases {
                let call = format_args!("Op::{op:?}.forward({inputs:?})");
                expect_digits(call, op.forward(inputs), expected);
            }
        },
    );
}

#[test]
fn apply_computes_the_value() {
    grade(
        "the value must be what the operation gives for the values of all the inputs",
        || {
            for_all("(op, values)", calls(OPS), |(op, values)| {
                let result = Scalar::apply(op, values.iter().copied().map(Scalar::new).collect());
                let expected = op.forward(&values);
                expect_close("the result's value", result.value(), expected, 1e-9);
            });
        },
    );
}

fn ids(nodes: &[Scalar]) -> Vec<Id> {
    nodes.iter().map(Scalar::id).collect()
}

#[test]
fn apply_records_the_operation_and_the_very_inputs() {
    grade(
        "the result must keep the nodes that it was given: `Scalar::new` makes a different one",
        || {
            for_all("(op, values)", calls(OPS), |(op, values)| {
                let computed = |&x: &f64| Scalar::from_history(x, Op::Neg, vec![Scalar::new(-x)]);
                let leaves: Vec<_> = values.iter().copied().map(Scalar::new).collect();
                let repeated = vec![leaves[0].clone(); values.len()];
                for inputs in [leaves, values.iter().map(computed).collect(), repeated] {
                    let result = Scalar::apply(op, inputs.clone());
                    suspect(
                        result.is_leaf(),
                        "the result is a leaf: make it with `Scalar::from_history`",
                    );
                    expect_eq("the result's op()", result.op(), Some(op));
                    let (got, expected) = (ids(result.inputs()), ids(&inputs));
                    suspect(
                        got.len() != expected.len(),
                        "every input must be kept, even one that is given twice",
                    );
                    suspect(
                        got != expected && got.iter().rev().eq(&expected),
                        "the inputs are kept in reverse order",
                    );
                    expect_eq("the list of ids of the result's inputs()", got, expected);
                }
            });
        },
    );
}

/// Numbers that tempt a shortcut, or that a narrower type would change.
const AWKWARD: [f64; 6] = [0.0, 1.0, -1.0, 0.1, 1e-300, 1e300];

#[test]
fn apply_records_what_it_could_simplify() {
    grade(
        "every call makes a node, even for x × 1 or log(exp(x)), with its inputs and its value as they come",
        || {
            let pairs = AWKWARD.iter().flat_map(|&x| AWKWARD.map(|y| [x, y]));
            let cases = pairs.flat_map(|pair| {
                OPS.iter()
                    .map(move |&op| (op, pair[..input_count(op)].to_vec()))
            });
            let defined =
                |(op, values): &(Op, Vec<f64>)| !matches!(op, Op::Inv | Op::Log) || values[0] > 0.0;
            for_each("(op, values)", cases.filter(defined), |(op, values)| {
                for &before in OPS {
                    let made = |&x: &f64| {
                        Scalar::from_history(x, before, vec![Scalar::new(2.0); input_count(before)])
                    };
                    // The first input is the newer, so that sorting by id would show.
                    let mut inputs: Vec<Scalar> = values.iter().rev().map(made).collect();
                    inputs.reverse();
                    let result = Scalar::apply(*op, inputs.clone());
                    let what = format!("for inputs made by {before:?}, the result's");
                    expect_eq(format_args!("{what} op()"), result.op(), Some(*op));
                    expect_eq(
                        format_args!("{what} list of input ids"),
                        ids(result.inputs()),
                        ids(&inputs),
                    );
                    expect_digits(
                        format_args!("{what} value"),
                        result.value(),
                        op.forward(values),
                    );
                }
            });
        },
    );
}

/// Two numbers, of which the second is not 0.
fn operands() -> impl Strategy<Value = (f64, f64)> {
    (number(-4.0, 4.0), number(-4.0, 4.0)).prop_map(|(x, y)| (x, y + 2.0_f64.copysign(y)))
}

/// What `node`'s history would have given, had the nodes in `changes` held other values.
fn replay(node: &Scalar, changes: &[(&Scalar, f64)]) -> f64 {
    let change = changes.iter().find(|(other, _)| other.id() == node.id());
    match (change, node.op()) {
        (Some(&(_, value)), _) => value,
        (None, None) => node.value(),
        (None, Some(op)) => {
            let inputs = node.inputs().iter().map(|input| replay(input, changes));
            op.forward(&inputs.collect::<Vec<_>>())
        }
    }
}

fn is_in_history(wanted: &Scalar, node: &Scalar) -> bool {
    node.id() == wanted.id() || node.inputs().iter().any(|n| is_in_history(wanted, n))
}

fn check_each_node(node: &Scalar) {
    let what = format!("the value in a node that records {:?}", node.op());
    expect_close(what, node.value(), replay(node, &[]), 1e-9);
    node.inputs().iter().for_each(check_each_node);
}

fn check_value(name: &str, combine: fn(&Scalar, &Scalar) -> Scalar, truth: fn(f64, f64) -> f64) {
    for_all("(x, y)", operands(), |(x, y)| {
        let got = combine(&Scalar::new(x), &Scalar::new(y)).value();
        suspect(
            got == truth(y, x) || (got - truth(y, x)).abs() < 1e-9,
            "the operands are reversed: `self` is the left operand",
        );
        suspect(got.is_nan(), "an operand may be negative or 0");
        expect_close(name, got, truth(x, y), 1e-9);
    });
    let extremes = [
        (0.1, 0.7),
        (3.0, 1e-30),
        (3e-300, -1e-300),
        (-3e300, 1e300),
        (1.0 + 1e-12, 1.0),
        (1.5, -1e-308),
    ];
    for_each("(x, y)", extremes, |&(x, y)| {
        suspect(
            true,
            "an operand may be huge or tiny: add nothing to it for safety, and limit nothing",
        );
        let got = combine(&Scalar::new(x), &Scalar::new(y)).value();
        expect_digits(name, got, truth(x, y));
    });
}

/// Checks the history on `special` operands, for which a shortcut gives the right value, and on others.
fn check_history(
    combine: fn(&Scalar, &Scalar) -> Scalar,
    truth: fn(f64, f64) -> f64,
    special: &'static [(f64, f64)],
) {
    let check = |left: &Scalar, right: &Scalar| {
        let result = combine(left, right);
        for (name, operand) in [("x", left), ("y", right)] {
            let kept = is_in_history(operand, &result);
            suspect(
                !kept,
                "arithmetic on `value()`, or a shortcut, leaves no record: apply operations to the scalars",
            );
            expect(kept, format_args!("{name} is not in the result's history"));
        }
        check_each_node(&result);
        let y = if left.id() == right.id() { 7.0 } else { -5.0 };
        let got = replay(&result, &[(left, 7.0), (right, y)]);
        let what = format_args!("what the recorded operations give for x = 7 and y = {y}");
        expect_close(what, got, truth(7.0, y), 1e-9);
    };
    let inputs = prop_oneof![operands(), select(special)];
    for_all("(x, y)", inputs, |(x, y)| {
        check(&Scalar::new(x), &Scalar::new(y))
    });
    let x = Scalar::new(3.0);
    for_each("y", ["x itself"], |_| check(&x, &x));
    for_each("the operation that made both operands", OPS, |&&op| {
        let made = |value| Scalar::apply(op, vec![Scalar::new(value); input_count(op)]);
        check(&made(2.0), &made(0.5));
    });
}

#[test]
fn subtract_gives_the_difference() {
    grade(
        "it must be built from other operations: `-` between scalars calls `subtract` again",
        || check_value("x.subtract(&y)", Scalar::subtract, |x, y| x - y),
    );
}

#[test]
fn subtract_leaves_a_true_history() {
    grade(
        "the history does not describe a subtraction: make each node with `Scalar::apply`",
        || {
            check_history(
                Scalar::subtract,
                |x, y| x - y,
                &[
                    (3.0, 0.0),
                    (0.0, 3.0),
                    (3.0, 3.0),
                    (0.0, 0.0),
                    (3.0, 1e-300),
                    (1e-300, 3.0),
                ],
            )
        },
    );
}

#[test]
fn divide_gives_the_quotient() {
    grade(
        "it must be built from other operations: `/` between scalars calls `divide` again",
        || check_value("x.divide(&y)", Scalar::divide, |x, y| x / y),
    );
}

#[test]
fn divide_leaves_a_true_history() {
    grade(
        "the history does not describe a division: make each node with `Scalar::apply`",
        || {
            check_history(
                Scalar::divide,
                |x, y| x / y,
                &[
                    (3.0, 1.0),
                    (1.0, 3.0),
                    (0.0, 3.0),
                    (3.0, 3.0),
                    (3.0, -1.0),
                    (1e-300, 3.0),
                ],
            )
        },
    );
}

#[test]
fn a_long_history_costs_nothing_more() {
    grade(
        "an operation needs only its inputs' values: it must not walk or copy their history",
        || {
            let one = Scalar::new(1.0);
            let end = (0..100_000).fold(Scalar::new(0.0), |x, _| x.subtract(&one).divide(&one));
            expect_eq(
                "0 after 100,000 rounds of (x - 1) / 1",
                end.value(),
                -100_000.0,
            );
        },
    );
}
