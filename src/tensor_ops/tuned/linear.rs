//! A fully connected layer, and its gradients, as plain matrix products.
//!
//! All the leading axes become the rows of one matrix. The weight is then packed once and not for
//! each item of a batch, and its gradient is one product with no sum after it. The bias is where the
//! accumulators start, so it takes no pass of its own.

use super::product::multiply;
use super::strided::dense;
use super::tile::Start;
use super::{buffers, reduce};
use crate::tensor_data::{Dims, TensorData};
use crate::tensor_ops::cpu::Matrix;
use crate::tensor_ops::{Array, Results};

type Data = TensorData<f32>;

pub fn forward(x: &Data, weight: &Data, bias: Option<&Data>) -> Array {
    let (weight, mut shape) = (Matrix::of_stack(weight, 0), Dims::from_slice(x.shape()));
    shape[x.dims() - 1] = weight.shape[0];
    let (x, bias) = (dense(x), bias.map(dense));
    let x = Matrix::dense(&x, weight.shape[1]);
    let start = bias.as_deref().map_or(Start::Zero, Start::OfColumn);
    buffers::array(&shape, |out| multiply(x, weight.transposed(), start, out))
}

pub fn backward(grad: &Data, x: &Data, weight: &Data, wanted: &[bool]) -> Results {
    let (weight, grads) = (Matrix::of_stack(weight, 0), dense(grad));
    let [outputs, inputs] = weight.shape;
    let grad = Matrix::dense(&grads, outputs);
    let mut results = Results::new();
    if wanted[0] {
        results.push(buffers::array(x.shape(), |out| {
            multiply(grad, weight, Start::Zero, out)
        }));
    }
    if wanted[1] {
        results.push(buffers::array(&weight.shape, |out| {
            multiply(
                grad.transposed(),
                Matrix::dense(&dense(x), inputs),
                Start::Zero,
                out,
            );
        }));
    }
    if wanted.get(2) == Some(&true) {
        results.push(buffers::array(&[outputs], |out| {
            reduce::sum(&grads, grad.shape[0], outputs, out)
        }));
    }
    results
}
