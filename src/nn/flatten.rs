//! The layer that turns images into vectors.

use super::Layer;
use super::copy::stateless;
use crate::tensor::Tensor;

/// Turns `[batch, more..]` into `[batch, features]`, by joining every axis after the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flatten;

stateless!(Flatten);

impl Layer for Flatten {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        let Some((&batch, rest)) = input.shape().split_first() else {
            panic!("cannot flatten []: it needs a batch axis");
        };
        input.reshape([batch, rest.iter().product()])
    }
}
