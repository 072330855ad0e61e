//! HDF5 files.
//!
//! A child process inherits the locks on open files. So a test that edits a file, and needs it
//! unlocked, runs in a process of its own.

mod changes;
mod damaged;
mod exchange;
mod layouts;

use matchstick::store::hdf5::{Number, WriteOptions};
use matchstick::tensor_data::TensorData;

fn plain() -> WriteOptions {
    WriteOptions::new()
}

/// An array that holds 0, 1, 2 and so on.
fn counting<T: Number + From<u8>>(shape: &[usize]) -> TensorData<T> {
    let elements = (0..shape.iter().product()).map(|i: usize| T::from(i as u8));
    TensorData::new(elements.collect(), shape).unwrap()
}
