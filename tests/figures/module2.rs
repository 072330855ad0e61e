//! The figures of module 2.

use matchstick::tensor_data::TensorData;
use matchstick::viz::{self, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![("transpose", transpose())]
}

fn transpose() -> Svg {
    let matrix = TensorData::new(('a'..='f').collect(), [2, 3]).unwrap();
    let transposed = matrix.permute(&[1, 0]).unwrap();
    Svg::row([
        ("A matrix", viz::strides(&matrix, Some(&[0, 2]))),
        ("Its transpose", viz::strides(&transposed, Some(&[2, 0]))),
    ])
}
