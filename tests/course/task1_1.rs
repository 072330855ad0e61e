//! Task 1.1: `central_difference`.

use matchstick::scalar::central_difference;
use proptest::collection::vec;

use crate::support::{expect_close, for_all, grade, number, suspect};

fn near(x: f64, y: f64) -> bool {
    (x - y).abs() < 1e-9
}

#[test]
fn a_straight_line_gives_its_slope() {
    grade(
        "the estimate is the rise between the two points, over the distance between them",
        || {
            let inputs = (number(-4.0, 4.0), number(0.0625, 2.0));
            for_all("(x, epsilon)", inputs, |(x, epsilon)| {
                let got = central_difference(|p| 3.0 * p[0] + 5.0, &[x], 0, epsilon);
                suspect(
                    near(got, 6.0),
                    "twice the slope: the two points are two epsilons apart, not one",
                );
                suspect(
                    near(got, 1.5),
                    "half the slope: one point is not a whole epsilon from x. Was a move undone?",
                );
                suspect(near(got, -3.0), "the subtraction is the wrong way round");
                suspect(
                    near(got, 3.0 * epsilon * epsilon),
                    "`a / b * c` multiplies by c: the divisor needs brackets",
                );
                expect_close("the slope of 3x + 5", got, 3.0, 1e-9);
            });
        },
    );
}

#[test]
fn a_parabola_gives_its_slope_however_large_the_step() {
    grade(
        "the difference is one-sided: x must be midway between the two points",
        || {
            let inputs = (number(-4.0, 4.0), number(0.0625, 2.0));
            for_all("(x, epsilon)", inputs, |(x, epsilon)| {
                let got = central_difference(|p| p[0] * p[0], &[x], 0, epsilon);
                expect_close("the slope of x²", got, 2.0 * x, 1e-7);
            });
        },
    );
}

#[test]
fn the_step_is_the_one_asked_for() {
    grade(
        "each point must be exactly the caller's `epsilon` from x",
        || {
            let inputs = (number(-4.0, 4.0), number(0.0625, 2.0));
            for_all("(x, epsilon)", inputs, |(x, epsilon)| {
                let got = central_difference(|p| p[0].powi(3), &[x], 0, epsilon);
                // For a cube, the estimate is too high by exactly epsilon².
                let expected = 3.0 * x * x + epsilon * epsilon;
                expect_close("the estimate for x³", got, expected, 1e-9);
            });
        },
    );
}

#[test]
fn a_small_step_gives_many_correct_digits() {
    grade("digits are lost: every number must stay an f64", || {
        for_all("x", number(-4.0, 4.0), |x| {
            let got = central_difference(|p| p[0].sin(), &[x], 0, 1e-6);
            expect_close("the slope of sin x, with epsilon 1e-6", got, x.cos(), 1e-8);
        });
    });
}

#[test]
fn a_tiny_step_is_taken_as_it_is() {
    grade(
        "`epsilon` is positive, so it needs no lower limit, and the divisor needs nothing added",
        || {
            let got = central_difference(|p| (p[0] - 1e-12).max(0.0), &[0.0], 0, 2e-12);
            let what = "the estimate for relu(x - 1e-12) at 0, with epsilon 2e-12,";
            expect_close(what, got, 0.25, 1e-9);
        },
    );
}

#[test]
fn only_the_chosen_argument_moves() {
    grade(
        "only `point[argument]` may move, and `f` needs all the others as they are",
        || {
            let inputs = (vec(number(1.0, 4.0), 1..=6), 0..6_usize);
            for_all("(point, _)", inputs, |(point, choice)| {
                let argument = choice % point.len();
                let got = central_difference(|p| p.iter().product(), &point, argument, 0.25);
                let expected = point.iter().product::<f64>() / point[argument];
                let what = format_args!("the slope of their product along argument {argument}");
                expect_close(what, got, expected, 1e-9);
            });
        },
    );
}
