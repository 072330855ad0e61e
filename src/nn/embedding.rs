//! The embedding layer, which turns token ids into vectors.

use super::Layer;
use crate::define_module;
use crate::module::Parameter;
use crate::tensor::embedding::lookup;
use crate::tensor::{Tensor, is_recording};
use crate::tensor_ops::{DType, Device};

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
        /// `[ids, width]`: the vocabulary's size by the embedding dimension.
        pub weight: Parameter<Tensor>,
        uses_lookup: bool,
    }
}

impl Embedding {
    /// A table for the ids `0..ids`, drawn from the standard normal distribution, as PyTorch's is.
    #[track_caller]
    pub fn new(ids: usize, width: usize) -> Self {
        let weight = Parameter::new(Tensor::randn([ids, width]));
        Self {
            weight,
            uses_lookup: false,
        }
    }

    /// Makes the table train through task 5.1's [`lookup`], wherever no faster kernel serves.
    ///
    /// It is not the default, because task 4.5 uses an embedding before 5.1 is written.
    pub(crate) fn using_lookup(mut self) -> Self {
        self.uses_lookup = true;
        self
    }
}

impl Layer for Embedding {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        let table = self.weight.value();
        let rows = self.uses_lookup.then(|| by_lookup(&table, input));
        match rows.flatten() {
            Some(rows) => rows,
            None => table.embedding(input),
        }
    }
}

/// The rows by way of [`lookup`], or `None` where [`Tensor::embedding`] is the better one to call.
fn by_lookup(table: &Tensor, ids: &Tensor) -> Option<Tensor> {
    let is_untuned = match table.device() {
        Device::Cpu => !cfg!(feature = "tuned"),
        device => device == Device::Naive,
    };
    // `lookup` converts the whole table. That is cheap only beside a gradient of the same size.
    if !(is_untuned && is_recording() && table.is_tracked()) {
        return None;
    }
    // What does not fit is left for `Tensor::embedding` to explain.
    let &[rows, width] = table.shape() else {
        return None;
    };
    if (ids.dtype(), ids.device()) != (DType::I64, table.device()) {
        return None;
    }
    let row = |id: i64| usize::try_from(id).ok().filter(|&row| row < rows);
    let picked: Vec<usize> = ids.to_vec().into_iter().map(row).collect::<Option<_>>()?;
    Some(lookup(table, &picked).reshape([ids.shape(), &[width]].concat()))
}
