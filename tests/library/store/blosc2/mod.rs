//! Blosc2's chunked, compressed arrays.

mod arrays;
mod damaged;
mod expressions;
mod handles;
mod python;
mod settings;

use std::fmt::{Debug, Display};

use matchstick::prelude::*;
use matchstick::store::blosc2::{Array, Backing, Config, Storage, with_config};

/// A tensor whose element `i` is `7 * i % 23`, as in the samples.
fn pattern(shape: &[usize], dtype: DType) -> Tensor {
    let values = (0..shape.iter().product::<usize>()).map(|i| (7 * i % 23) as i64);
    Tensor::from_vec(values.collect(), shape).to_dtype(dtype)
}

/// The default settings, after `change`.
fn config(change: impl FnOnce(&mut Config)) -> Config {
    let mut config = Config::default();
    change(&mut config);
    config
}

/// `tensor` as a frame in memory.
fn frame(config: Config, tensor: &Tensor, chunk: &[usize], block: &[usize]) -> Array {
    let storage = Storage::memory(Backing::Frame).shapes(chunk, block);
    with_config(config, || Array::from_tensor(tensor, &storage).unwrap()).unwrap()
}

#[track_caller]
fn assert_says<T: Debug>(result: Result<T, impl Display>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "{message:?} lacks {cause:?}");
}
