//! The figures of module 0.

use matchstick::data::PointSet;
use matchstick::models::LinearClassifier;
use matchstick::random::manual_seed;
use matchstick::viz::{self, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![("line-through-points", line_through_points())]
}

fn line_through_points() -> Svg {
    manual_seed(0);
    let points = PointSet::Diagonal.sample(100);
    let guess = LinearClassifier::new([-4.0, 0.0], 0.0);
    Svg::row([
        ("The diagonal set", viz::decision_boundary(&points, None)),
        (
            "A first guess",
            viz::decision_boundary(&points, Some(&guess)),
        ),
    ])
}
