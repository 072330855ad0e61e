//! Multi-head self-attention.

use std::any::Any;

use super::init::uniform;
use super::{Field, Layer, Linear, boxed};
use crate::module::{Buffer, Module, Parameter};
use crate::tensor::{Mask, Tensor};

/// Multi-head self-attention, in which each position of `[batch, positions, width]` attends to the others.
///
/// `positions` is the sequence length, `width` is d_model, and a head's `size` is head_dim.
/// Its parameters have the names and layout of PyTorch's layer of this name. For padding, or for
/// cross-attention, call [`attend`](Self::attend).
///
/// ```
/// # use matchstick::prelude::*;
/// let layer = MultiheadAttention::new(16, 4, Mask::Causal);
/// assert_eq!(layer.forward(&Tensor::randn([2, 5, 16])).shape(), [2, 5, 16]);
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct MultiheadAttention {
    /// The input projection, from `width` to 3 × `width`: a position's query, then its key, then its value.
    pub in_proj: Linear,
    /// The output projection, from the heads' concatenated results to the output.
    pub out_proj: Linear,
    pub(super) heads: usize,
    pub(super) mask: Mask,
}

impl MultiheadAttention {
    /// A layer whose `heads` heads each work on `width / heads` numbers, initialised as PyTorch's is.
    ///
    /// # Panics
    ///
    /// Unless `heads` divides `width`.
    #[track_caller]
    pub fn new(width: usize, heads: usize, mask: Mask) -> Self {
        assert!(
            heads > 0 && width > 0 && width.is_multiple_of(heads),
            "cannot split a width of {width} among {heads} heads"
        );
        let zeros = |size: usize| Parameter::new(Tensor::zeros(size));
        let mut out_proj = Linear::new(width, width);
        out_proj.bias = zeros(width);
        // The bound of Xavier (Glorot) initialisation: √(6 / (inputs + outputs)).
        let weight = uniform(&[3 * width, width], (1.5 / width as f64).sqrt());
        let bias = zeros(3 * width);
        Self {
            in_proj: Linear::of(weight, bias),
            out_proj,
            heads,
            mask,
        }
    }

    /// The queries, the keys and the values for `input`, each `[batch, heads, positions, size]`.
    ///
    /// `input` is `[batch, positions, width]`, and `size` is `width / heads`. `in_proj` gives each
    /// position its query, its key and its value in that order, each `width` numbers long. Of each,
    /// head `h` takes the `size` numbers that begin at `h × size`.
    /// Gradients flow to `input` and to `in_proj`.
    pub fn split_heads(&self, input: &Tensor) -> [Tensor; 3] {
        let (batch, positions) = (input.shape()[0], input.shape()[1]);
        let size = input.shape()[2] / self.heads;
        let shape = [batch, positions, 3, self.heads, size];
        let all = self.in_proj.forward(input).reshape(shape).unbind(2);
        [0, 1, 2].map(|part| all[part].transpose(1, 2))
    }

    /// Turns the heads' results, `[batch, heads, positions, size]`, into `[batch, positions, width]`:
    /// each position's results are concatenated in the order of the heads, and go through `out_proj`.
    /// Gradients flow to `results` and to `out_proj`.
    pub fn join_heads(&self, results: &Tensor) -> Tensor {
        let shape = results.shape();
        let joined = [shape[0], shape[2], shape[1] * shape[3]];
        self.out_proj
            .forward(&results.transpose(1, 2).reshape(joined))
    }
}

impl Module<Tensor> for MultiheadAttention {
    fn own_parameters(&self) -> Vec<(String, Parameter<Tensor>)> {
        let own = self.in_proj.own_parameters().into_iter();
        own.map(|(name, it)| (format!("in_proj_{name}"), it))
            .collect()
    }

    fn own_buffers(&self) -> Vec<(String, Buffer<Tensor>)> {
        let own = self.in_proj.own_buffers().into_iter();
        own.map(|(name, it)| (format!("in_proj_{name}"), it))
            .collect()
    }

    fn children(&self) -> Vec<(String, &dyn Module<Tensor>)> {
        vec![("out_proj".into(), &self.out_proj)]
    }

    fn boxed_copy(&self) -> Option<Box<dyn Any>> {
        boxed(Self {
            in_proj: self.in_proj.duplicate()?,
            out_proj: self.out_proj.duplicate()?,
            ..*self
        })
    }
}

impl Layer for MultiheadAttention {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        let (shape, width) = (input.shape(), self.in_proj.weight.value().shape()[1]);
        assert!(
            matches!(*shape, [_, _, given] if given == width),
            "cannot attend within {shape:?}: it must be [batch, positions, {width}]"
        );
        let [queries, keys, values] = self.split_heads(input);
        self.join_heads(&queries.attention(&keys, &values, self.mask))
    }
}
