//! Tensors of random numbers, and comparing tensors.

use std::fmt::Display;

use matchstick::prelude::*;
use matchstick::profile::profile;
use matchstick::tensor_data::TensorData;
use ndarray::ArrayD;

use super::layouts::{elements, read};
use super::{expect, expect_all_close, expect_eq};

/// A random number of quarters, from `low` to `high`. Sums and products of a few are exact.
pub fn quarters(low: i64, high: i64) -> f64 {
    Tensor::randint(low..high + 1, ())
        .to_data::<i64>()
        .storage()[0] as f64
        / 4.0
}

/// An array of random [`quarters`] from −1 to 1.
pub fn random_array(shape: &[usize]) -> ArrayD<f64> {
    ArrayD::from_shape_simple_fn(shape, || quarters(-4, 4))
}

/// `data` as a tensor of a float type, in the same layout.
pub fn laid_out(data: &TensorData<f64>, dtype: DType) -> Tensor {
    if dtype == DType::F64 {
        return data.clone().into();
    }
    let storage = data.storage().iter().map(|&value| value as f32).collect();
    let data = TensorData::with_strides(storage, data.shape(), data.strides(), data.offset());
    data.expect("the layout is the same").into()
}

/// `array` as a contiguous tensor of a float type.
pub fn tensor(array: &ArrayD<f64>, dtype: DType) -> Tensor {
    let data = TensorData::new(elements(array), array.shape());
    laid_out(&data.expect("the elements fill the shape"), dtype)
}

/// The elements of `tensor`, as f64.
pub fn array(tensor: &Tensor) -> ArrayD<f64> {
    read(&tensor.to_data())
}

/// Fails unless `got` has the shape of `expected`, and its elements as nearly as its type allows.
pub fn expect_tensor(what: impl Display, got: &Tensor, expected: &ArrayD<f64>) {
    let shape = format_args!("the shape of {what}");
    expect_eq(shape, got.shape(), expected.shape());
    let tolerance = if got.dtype() == DType::F64 {
        2e-9
    } else {
        2e-5
    };
    expect_all_close(what, &elements(&array(got)), &elements(expected), tolerance);
}

/// Whether `got` has about the elements of `other`: the sign of a mistake that would give those.
pub fn resembles(got: &Tensor, other: &ArrayD<f64>) -> bool {
    let near = |(x, y): (&f64, &f64)| (x - y).abs() <= 2e-5 * (1.0 + y.abs());
    got.size() == other.len() && array(got).iter().zip(other).all(near)
}

/// The slope of `f` along each element of `at`, by central differences of about 10⁻⁶.
pub fn slopes(at: &ArrayD<f64>, f: &dyn Fn(&ArrayD<f64>) -> f64) -> ArrayD<f64> {
    const STEP: f64 = 1.0 / (1 << 20) as f64;
    ArrayD::from_shape_fn(at.shape(), |index| {
        let moved_by = |step: f64| {
            let mut moved = at.clone();
            moved[&index] += step;
            f(&moved)
        };
        (moved_by(STEP) - moved_by(-STEP)) / (2.0 * STEP)
    })
}

/// Runs `work`, and fails if its kernels handle arrays that are anything like `count` f32 in size.
pub fn without_storing<R>(count: usize, work: impl FnOnce() -> R) -> R {
    let (result, report) = profile(work);
    for row in report.kernels() {
        let (name, each) = (row.name, row.bytes / row.calls);
        expect(
            each < count as u64 / 2,
            format_args!(
                "each kernel of {name} goes through {each} bytes, far more than the inputs hold"
            ),
        );
    }
    result
}

/// Runs `work`, and fails if it runs anything like one kernel for each of `count` places.
pub fn without_looping<R>(count: usize, work: impl FnOnce() -> R) -> R {
    let (result, report) = profile(work);
    let calls: u64 = report.rows().iter().map(|row| row.calls).sum();
    expect(
        calls < count as u64 / 2,
        format_args!("{calls} kernels ran for {count} places"),
    );
    result
}
