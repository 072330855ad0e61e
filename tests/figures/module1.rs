//! The figures of module 1.

use matchstick::scalar::Scalar;
use matchstick::viz::{self, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![("shared-input", shared_input())]
}

fn shared_input() -> Svg {
    let (x, y) = (Scalar::new(3.0), Scalar::new(4.0));
    let z = (&x * &y).log() + &x * &x;
    viz::graph(&z, &[("x", &x), ("y", &y), ("z", &z)], Some(&z.backward()))
}
