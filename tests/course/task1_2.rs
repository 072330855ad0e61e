//! Task 1.2: `Op::forward`, `Scalar::apply`, `Scalar::subtract` and `Scalar::divide`.

use matchstick::scalar::{Op, Scalar};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::scalars::{OPS, calls};
use crate::support::{
    expect, expect_close, expect_digits, expect_eq, for_all, grade, number, suspect,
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
        "a formula is written afresh, where the function in `operators` takes more care",
        || {
            check_values(&[
                (Op::Sigmoid, &[1000.0], 1.0),
                (Op::Sigmoid, &[-1000.0], 0.0),
                (Op::Log, &[1e-30], -69.07755278982137),
                (Op::Inv, &[1e-30], 1e30),
            ]);
            for (op, x, expected) in [
                (Op::Sigmoid, -40.0, libm::exp(-40.0)),
                (Op::Sigmoid, -500.0, libm::exp(-500.0)),
                (Op::Exp, -500.0, libm::exp(-500.0)),
                (Op::Exp, 500.0, libm::exp(500.0)),
                (Op::Log, 1e-300, libm::log(1e-300)),
                (Op::Inv, 1e300, 1e-300),
            ] {
                let call = format_args!("Op::{op:?}.forward([{x:?}])");
                expect_digits(call, op.forward(&[x]), expected);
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
                    let ids = |nodes: &[Scalar]| nodes.iter().map(Scalar::id).collect::<Vec<_>>();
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
            "the operands are reversed: `self` is on the left of the sign",
        );
        suspect(got.is_nan(), "an operand may be negative or 0");
        expect_close(name, got, truth(x, y), 1e-9);
    });
}

/// Checks the history on `special` operands, for which a short cut gives the right value, and on others.
fn check_history(
    combine: fn(&Scalar, &Scalar) -> Scalar,
    truth: fn(f64, f64) -> f64,
    special: &'static [(f64, f64)],
) {
    let inputs = prop_oneof![operands(), select(special)];
    for_all("(x, y)", inputs, |(x, y)| {
        let (left, right) = (Scalar::new(x), Scalar::new(y));
        let result = combine(&left, &right);
        for (name, operand) in [("x", &left), ("y", &right)] {
            let kept = is_in_history(operand, &result);
            suspect(
                !kept,
                "arithmetic on `value()`, or a short cut, leaves no record: apply operations to the scalars",
            );
            expect(kept, format_args!("{name} is not in the result's history"));
        }
        check_each_node(&result);
        let got = replay(&result, &[(&left, 7.0), (&right, -5.0)]);
        let what = "what the recorded operations give for x = 7 and y = -5";
        expect_close(what, got, truth(7.0, -5.0), 1e-9);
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
                &[(3.0, 0.0), (0.0, 3.0), (3.0, 3.0)],
            )
        },
    );
}

#[test]
fn divide_gives_the_quotient() {
    grade(
        "it must be built from other operations: `/` between scalars calls `divide` again",
        || {
            check_value("x.divide(&y)", Scalar::divide, |x, y| x / y);
            suspect(
                true,
                "the divisor is never 0, so add nothing to it for safety",
            );
            let got = Scalar::new(3.0).divide(&Scalar::new(1e-30)).value();
            expect_digits("3 divided by 1e-30", got, 3e30);
        },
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
                &[(3.0, 1.0), (1.0, 3.0), (0.0, 3.0), (3.0, 3.0)],
            )
        },
    );
}
