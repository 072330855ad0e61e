//! Task 1.6: the operations of `Dual`, and `forward_derivative`.

use std::cell::Cell;

use matchstick::operators;
use matchstick::scalar::{Dual, central_difference, forward_derivative};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{expect_all_close, expect_close, expect_eq, for_all, grade, number, suspect};

fn duals() -> impl Strategy<Value = Dual> {
    (number(-4.0, 4.0), number(-4.0, 4.0)).prop_map(|(value, tangent)| Dual::new(value, tangent))
}

/// Checks `got` against `truth`, as each of `inputs` moves at the speed of its own tangent.
fn check(name: &str, got: Dual, inputs: &[Dual], truth: &dyn Fn(&[f64]) -> f64) {
    let at_time = |time: &[f64]| {
        let moved = inputs.iter().map(|x| x.value + time[0] * x.tangent);
        truth(&moved.collect::<Vec<_>>())
    };
    let (value, tangent) = (
        at_time(&[0.0]),
        central_difference(at_time, &[0.0], 0, 1e-6),
    );
    let wrong_value = (got.value - value).abs() > 1e-6;
    suspect(
        wrong_value,
        "the value must be what plain numbers would give",
    );
    expect_close(format_args!("the value of {name}"), got.value, value, 1e-9);
    expect_close(
        format_args!("the tangent of {name}"),
        got.tangent,
        tangent,
        1e-6,
    );
}

#[test]
fn a_sum_carries_its_tangent() {
    grade("a sum changes when either term does", || {
        for_all("(x, y)", (duals(), duals()), |(x, y)| {
            check("x + y", x + y, &[x, y], &|p| p[0] + p[1])
        });
    });
}

#[test]
fn a_product_carries_its_tangent() {
    grade(
        "the product rule has two terms, and each takes one factor's tangent and the other's value",
        || {
            for_all("(x, y)", (duals(), duals()), |(x, y)| {
                check("x * y", x * y, &[x, y], &|p| p[0] * p[1])
            });
        },
    );
}

/// Checks a method of one number, at values that `fit` moves to where it has a slope.
fn check_method(name: &str, method: fn(Dual) -> Dual, truth: fn(f64) -> f64, fit: fn(f64) -> f64) {
    let inputs = duals().prop_map(move |x| Dual::new(fit(x.value), x.tangent));
    for_all("x", inputs, |x| {
        let slope = central_difference(|p| truth(p[0]), &[x.value], 0, 1e-6);
        let got = method(x);
        suspect(
            x.tangent != 1.0 && slope != 0.0 && (got.tangent - slope).abs() < 1e-6,
            "this is the slope alone: it must be multiplied by the incoming tangent",
        );
        check(name, got, &[x], &|p| truth(p[0]));
    });
}

fn away_from_zero(x: f64) -> f64 {
    x + 0.5_f64.copysign(x)
}

#[test]
fn inv_carries_its_tangent() {
    grade("the slope of 1/x is negative on both sides of 0", || {
        check_method("x.inv()", Dual::inv, f64::recip, away_from_zero)
    });
}

#[test]
fn exp_carries_its_tangent() {
    grade("exp's slope is taken at the input's value", || {
        check_method("x.exp()", Dual::exp, f64::exp, |x| x)
    });
}

#[test]
fn log_carries_its_tangent() {
    grade("log's slope is taken at the input's value", || {
        check_method("x.log()", Dual::log, f64::ln, |x| x.abs() + 0.5)
    });
}

#[test]
fn relu_carries_its_tangent() {
    grade(
        "the sign of the value, not of the tangent, decides whether the tangent gets through",
        || check_method("x.relu()", Dual::relu, |x| x.max(0.0), away_from_zero),
    );
}

#[test]
fn sigmoid_carries_its_tangent() {
    grade("sigmoid's slope is taken at the input's value", || {
        check_method("x.sigmoid()", Dual::sigmoid, operators::sigmoid, |x| x)
    });
}

#[test]
fn tangents_hold_at_corners_and_extremes() {
    grade(
        "a formula is written afresh, where the functions in `operators` take more care",
        || {
            let at = |value| Dual::new(value, 3.0);
            for (name, got, expected) in [
                ("relu at 0", at(0.0).relu(), [0.0, 0.0]),
                ("sigmoid at 1000", at(1000.0).sigmoid(), [1.0, 0.0]),
                ("sigmoid at -1000", at(-1000.0).sigmoid(), [0.0, 0.0]),
                ("inv at 1e-12", at(1e-12).inv(), [1e12, -3e24]),
                ("log at 1e-12", at(1e-12).log(), [libm::log(1e-12), 3e12]),
                ("relu at 1e-12", at(1e-12).relu(), [1e-12, 3.0]),
            ] {
                let what = format_args!("[value, tangent] of {name}, with tangent 3,");
                expect_all_close(what, &[got.value, got.tangent], &expected, 1e-9);
            }
        },
    );
}

#[test]
fn forward_derivative_follows_one_argument() {
    grade(
        "the chosen argument needs tangent 1 and all the others tangent 0, and the answer is the \
         result's tangent",
        || {
            let inputs = (vec(number(1.0, 4.0), 1..=6), 0..6_usize);
            for_all("(point, _)", inputs, |(point, choice)| {
                let argument = choice % point.len();
                let product = |p: &[Dual]| p.iter().fold(Dual::constant(-3.0), |all, &x| all * x);
                let got = forward_derivative(product, &point, argument);
                let expected = -3.0 * point.iter().product::<f64>() / point[argument];
                let what =
                    format_args!("the slope of -3 × their product along argument {argument}");
                expect_close(what, got, expected, 1e-7);
            });
        },
    );
}

#[test]
fn forward_derivative_calls_the_function_once() {
    grade(
        "a single call gives the slope, since the tangent travels with the value",
        || {
            let calls = Cell::new(0);
            let f = |p: &[Dual]| {
                calls.set(calls.get() + 1);
                (p[0] / p[1] - p[2]).exp()
            };
            let got = forward_derivative(f, &[6.0, 2.0, 3.0], 1);
            expect_eq("the number of calls of f", calls.get(), 1);
            let what = "the slope of exp(x / y - z) along y, at (6, 2, 3),";
            expect_close(what, got, -1.5, 1e-9);
        },
    );
}
