//! Activation functions as layers, for use in a [`Sequential`](super::Sequential).

use super::Layer;
use super::copy::stateless;
use crate::tensor::Tensor;

macro_rules! activation {
    ($layer:ident, $method:ident) => {
        #[doc = concat!("The layer that applies [`Tensor::", stringify!($method), "`].")]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $layer;

        stateless!($layer);

        impl Layer for $layer {
            fn forward(&self, input: &Tensor) -> Tensor {
                input.$method()
            }
        }
    };
}

activation!(Relu, relu);
activation!(Sigmoid, sigmoid);
activation!(Tanh, tanh);
activation!(Gelu, gelu);
activation!(GeluTanh, gelu_tanh);
activation!(Silu, silu);

/// The layer that returns its input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Identity;

stateless!(Identity);

impl Layer for Identity {
    fn forward(&self, input: &Tensor) -> Tensor {
        input.clone()
    }
}
