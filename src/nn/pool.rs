//! Pooling and padding layers, which have no parameters.

use super::Layer;
use super::copy::stateless;
use crate::tensor::{Int, PerAxis, Tensor};

macro_rules! pool {
    ($layer:ident, $method:ident) => {
        #[doc = concat!("The layer that applies [`Tensor::", stringify!($method), "`].")]
        ///
        /// ```
        /// # use matchstick::prelude::*;
        #[doc = concat!("let layer = ", stringify!($layer), "::new(3).stride(2).padding(1);")]
        /// assert_eq!(layer.forward(&Tensor::ones([4, 3, 8, 8])).shape(), [4, 3, 4, 4]);
        /// ```
        #[derive(Clone, Copy, Debug)]
        #[must_use]
        pub struct $layer {
            size: [usize; 2],
            stride: [usize; 2],
            padding: [usize; 2],
        }

        impl $layer {
            /// Windows of `size` that lie side by side, with no padding.
            pub fn new(size: impl PerAxis<2>) -> Self {
                let size = size.per_axis();
                Self {
                    size,
                    stride: size,
                    padding: [0, 0],
                }
            }

            /// Sets how far the window moves at each step.
            pub fn stride(mut self, stride: impl PerAxis<2>) -> Self {
                self.stride = stride.per_axis();
                self
            }

            /// Sets how far the window may hang over each edge.
            pub fn padding(mut self, padding: impl PerAxis<2>) -> Self {
                self.padding = padding.per_axis();
                self
            }
        }

        stateless!($layer);

        impl Layer for $layer {
            #[track_caller]
            fn forward(&self, input: &Tensor) -> Tensor {
                input.$method(self.size, self.stride, self.padding)
            }
        }
    };
}

pool!(MaxPool2d, max_pool2d);
pool!(AvgPool2d, avg_pool2d);

/// The layer that surrounds images with zeros.
#[derive(Clone, Copy, Debug)]
pub struct ZeroPad2d([usize; 2]);

impl ZeroPad2d {
    /// Adds `padding` rows above and below, and columns on either side.
    pub fn new(padding: impl PerAxis<2>) -> Self {
        Self(padding.per_axis())
    }
}

stateless!(ZeroPad2d);

impl Layer for ZeroPad2d {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        let [rows, columns] = self.0.map(Int::to_isize);
        input.pad(&[(columns, columns), (rows, rows)])
    }
}
