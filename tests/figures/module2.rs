//! The figures of module 2: its opening page, strides, broadcasting, the loops and views.

use matchstick::data::PointSet;
use matchstick::exercises::views::{sliding_windows, stepped_slice};
use matchstick::models::{Learner, TensorNetwork};
use matchstick::prelude::*;
use matchstick::tensor_data::TensorData;
use matchstick::tensor_ops::naive::{map, reduce};
use matchstick::viz::{self, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![
        ("2-0-training", with_device(Device::Naive, training)),
        ("2-1-matrix", viz::strides(&letters(), Some(&[1, 2]))),
        ("2-1-transpose", transpose()),
        ("2-2-bias", bias()),
        ("2-2-table", table()),
        ("2-2-stride-zero", stride_zero()),
        ("2-3-map", mapped()),
        ("2-3-reduce", reduced()),
        ("2-6-slice", slice()),
        ("2-6-windows", windows()),
    ]
}

fn array(elements: impl IntoIterator<Item = i32>, shape: &[usize]) -> TensorData<i32> {
    TensorData::new(elements.into_iter().collect(), shape).unwrap()
}

fn letters() -> TensorData<char> {
    TensorData::new(('a'..='f').collect(), [2, 3]).unwrap()
}

/// Whole batches on the naive device, so that the order of every sum is the same on any machine.
fn training() -> Svg {
    manual_seed(0);
    let points = PointSet::Circle.sample(100);
    let network = TensorNetwork::new(8);
    let before = viz::decision_boundary(&points, Some(&network));
    for _ in 0..300 {
        network.learn(&points, 0.5);
    }
    let after = viz::decision_boundary(&points, Some(&network));
    Svg::row([("Before training", before), ("After 300 steps", after)])
}

fn transpose() -> Svg {
    let matrix = letters();
    let transposed = matrix.permute(&[1, 0]).unwrap();
    Svg::row([
        ("A matrix", viz::strides(&matrix, Some(&[0, 2]))),
        ("Its transpose", viz::strides(&transposed, Some(&[2, 0]))),
    ])
}

fn bias() -> Svg {
    let (outputs, bias) = (array(1..=6, &[2, 3]), array([10, 20, 30], &[3]));
    viz::broadcasting(&outputs, &bias, "+", |a, b| a + b)
}

fn table() -> Svg {
    let (column, row) = (array(1..=3, &[3, 1]), array(1..=4, &[4]));
    viz::broadcasting(&column, &row, "×", |a, b| a * b)
}

fn stride_zero() -> Svg {
    viz::strides(&array([10, 20, 30], &[3]).expand(&[2, 3]).unwrap(), None)
}

fn mapped() -> Svg {
    let input = array(1..=6, &[2, 3]).permute(&[1, 0]).unwrap();
    let result = map(&input, |x| 10 * x);
    Svg::row([
        ("The input", viz::strides(&input, Some(&[1, 1]))),
        ("The result", viz::strides(&result, Some(&[1, 1]))),
    ])
}

fn reduced() -> Svg {
    let matrix = array(1..=6, &[2, 3]);
    let along = |axis: usize| {
        let sums = reduce(&matrix, axis, 0, |total, x| total + x);
        let [input, result] = [&matrix, &sums].map(|data| {
            let picture = viz::grid(data, |index| Some(index[1 - axis]));
            (format!("shape {:?}", data.shape()), picture)
        });
        (format!("Along axis {axis}"), Svg::row([input, result]))
    };
    Svg::column([along(0), along(1)])
}

fn slice() -> Svg {
    viz::strides(&stepped_slice(&array(0..12, &[3, 4]), 1, 1, 4, 2), None)
}

fn windows() -> Svg {
    viz::strides(&sliding_windows(&array(0..8, &[8]), 0, 3, 2), None)
}
