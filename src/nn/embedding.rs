//! The layer that turns ids into vectors.

use super::Layer;
use crate::define_module;
use crate::module::Parameter;
use crate::tensor::Tensor;

define_module! {
    /// A table with a learned row for each id. It turns i64 `[..]` into `[.., width]`.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let ids = Tensor::from_vec(vec![7_i64, 0, 7], [3]);
    /// assert_eq!(Embedding::new(10, 4).forward(&ids).shape(), [3, 4]);
    /// ```
    #[derive(Debug)]
    #[non_exhaustive]
    pub struct Embedding {
        /// `[ids, width]`.
        pub weight: Parameter<Tensor>,
    }
}

impl Embedding {
    /// A table for the ids `0..ids`, drawn from the standard normal distribution, as PyTorch's is.
    #[track_caller]
    pub fn new(ids: usize, width: usize) -> Self {
        let weight = Parameter::new(Tensor::randn([ids, width]));
        Self { weight }
    }
}

impl Layer for Embedding {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        self.weight.value().embedding(input)
    }
}
