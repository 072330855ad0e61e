//! The figures of module 1.

use matchstick::data::PointSet;
use matchstick::models::{Learner, ScalarNetwork, Schedule};
use matchstick::operators::relu;
use matchstick::random::manual_seed;
use matchstick::scalar::{Dual, Scalar, central_difference};
use matchstick::viz::{self, Chart, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![
        ("1-before-and-after", before_and_after()),
        ("1-1-secants", secants()),
        ("1-1-error", error()),
        ("1-2-graph", graph()),
        ("1-3-chain", chain()),
        ("1-4-paths", paths()),
        ("1-4-diamonds", diamonds()),
        ("1-5-hinges", hinges()),
        ("1-6-tangent", tangent()),
    ]
}

fn before_and_after() -> Svg {
    manual_seed(0);
    let (points, network) = (PointSet::Circle.sample(120), ScalarNetwork::new(8));
    let before = viz::decision_boundary(&points, Some(&network));
    // Short and gentle, so that another machine's rounding cannot grow into a different picture.
    let mut schedule = Schedule::default();
    (schedule.epochs, schedule.batch_size, schedule.learning_rate) = (50, 10, 0.3);
    network.fit(&points, schedule, &mut |_| {});
    let after = viz::decision_boundary(&points, Some(&network));
    Svg::row([("Before training", before), ("After", after)])
}

fn cube(x: f64) -> f64 {
    x * x * x
}

fn secants() -> Svg {
    let on_curve = |x| (x, cube(x));
    let through = |left, right| {
        let slope = (cube(right) - cube(left)) / (right - left);
        [1.4, 2.6].map(|x| (x, cube(left) + slope * (x - left)))
    };
    Chart::new("Two estimates of the slope at x = 2", "x", "f(x)")
        .curve("x³", 1.4..=2.6, cube)
        .dashed("one-sided: slope 15.25", through(2.0, 2.5))
        .dashed("central: slope 12.25", through(1.5, 2.5))
        .mark("", on_curve(1.5))
        .mark("", on_curve(2.0))
        .mark("", on_curve(2.5))
        .draw()
}

fn error() -> Svg {
    let errors = |estimate: fn(f64) -> f64| {
        let steps = (1..=15).map(|power| 1.0 / 10_u64.pow(power) as f64);
        steps.map(move |epsilon| (epsilon, (estimate(epsilon) - 12.0).abs()))
    };
    let one_sided = |epsilon| (cube(2.0 + epsilon) - cube(2.0)) / epsilon;
    let central = |epsilon| central_difference(|x| cube(x[0]), &[2.0], 0, epsilon);
    Chart::new("The error in the slope of x³ at 2", "ε", "error")
        .log_x()
        .log_y()
        .steps("one-sided", errors(one_sided))
        .steps("central", errors(central))
        .draw()
}

fn graph() -> Svg {
    let (x, y) = (Scalar::new(3.0), Scalar::new(4.0));
    let p = &x * &y;
    let s = &p + &x;
    let z = s.log();
    let names = [("x", &x), ("y", &y), ("p", &p), ("s", &s), ("z", &z)];
    viz::graph(&z, &names, None)
}

fn chain() -> Svg {
    let (x, y) = (Scalar::new(2.0), Scalar::new(5.0));
    let p = &x * &y;
    let z = p.log();
    let names = [("x", &x), ("y", &y), ("p", &p), ("z", &z)];
    viz::graph(&z, &names, Some(&z.backward()))
}

fn paths() -> Svg {
    let (x, one) = (Scalar::new(3.0), Scalar::new(1.0));
    let h = &x * &x;
    let a = &h + &one;
    let z = &h * &a;
    let names = [
        ("x", &x),
        ("constant", &one),
        ("h", &h),
        ("a", &a),
        ("z", &z),
    ];
    viz::graph(&z, &names, Some(&z.backward()))
}

fn diamonds() -> Svg {
    let top = (0..2).fold(Scalar::new(1.0), |node, _| node.relu() + node.relu());
    viz::graph(&top, &[], None)
}

fn hinges() -> Svg {
    let chart = |title| Chart::new(title, "x", "output").size(260, 200);
    let apart = chart("Three hinges")
        .curve("a", -2.0..=2.0, |x| relu(x + 1.0))
        .curve("b", -2.0..=2.0, relu)
        .curve("c", -2.0..=2.0, |x| relu(x - 1.0));
    let bump = |x| relu(x + 1.0) - 2.0 * relu(x) + relu(x - 1.0);
    let together = chart("A weighted sum of them").curve("a − 2b + c", -2.0..=2.0, |x| {
        // Rounding leaves specks on either side of 0, which would stretch the axis.
        relu(bump(x))
    });
    Svg::row([("", apart.draw()), ("", together.draw())])
}

fn tangent() -> Svg {
    let f = |x: Dual| (x * Dual::constant(4.0) + x).log();
    let z = f(Dual::new(3.0, 1.0));
    let line = [1.0, 6.0].map(|x| (x, z.value + z.tangent * (x - 3.0)));
    let name = format!("value {:.3}, tangent {:.3}", z.value, z.tangent);
    Chart::new("A dual number describes a line", "x", "z")
        .curve("log(4x + x)", 0.5..=6.0, |x| f(Dual::constant(x)).value)
        .dashed(&name, line)
        .mark("", (3.0, z.value))
        .draw()
}
