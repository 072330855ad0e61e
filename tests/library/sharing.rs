//! Products and attention in which a batch shares an input, and attention that is done in parts.

use matchstick::prelude::*;

type Way<'a, const N: usize> = &'a dyn Fn(&[Tensor; N]) -> Tensor;

/// Checks that two ways to compute from random inputs agree, and that their gradients do.
#[track_caller]
fn agree<const N: usize>(dtype: DType, shapes: [&[usize]; N], ways: [Way<N>; 2]) {
    manual_seed(0);
    let inputs = shapes.map(|shape| Tensor::randn(shape).to_dtype(dtype).requires_grad());
    let [got, expected] = ways.map(|way| way(&inputs));
    assert_eq!(got.strides(), expected.strides(), "{shapes:?}");
    let grad = Tensor::randn(got.shape()).to_dtype(dtype);
    let [grads, expected_grads] = [&got, &expected].map(|result| result.backward_from(&grad));
    let pairs = inputs.iter().map(|x| (&grads[x], &expected_grads[x]));
    let bound = if dtype == DType::F32 { 1e-10 } else { 1e-26 };
    for (got, expected) in pairs.chain([(&got, &expected)]) {
        assert_eq!(got.shape(), expected.shape());
        let error = ((got - expected).pow(2.0).sum_all() / expected.pow(2.0).sum_all()).item();
        assert!(error < bound, "{shapes:?} is out by {error}");
    }
}

/// `x` with these batch axes, so that nothing in it is seen to be shared.
fn stretched(x: &Tensor, batch: &[usize]) -> Tensor {
    x.expand([batch, &x.shape()[x.dims() - 2..]].concat())
}

#[test]
fn a_product_is_the_same_with_its_batch_joined_to_a_factor() {
    let cases: [[&[usize]; 3]; 6] = [
        [&[30, 2, 70], &[70, 60], &[30]],
        [&[60, 70], &[30, 70, 2], &[30]],
        [&[9, 2, 3, 2, 50], &[2, 1, 50, 60], &[9, 2, 3]],
        [&[1, 2, 1, 60, 50], &[9, 2, 3, 50, 2], &[9, 2, 3]],
        [&[40, 1, 3, 900], &[30, 900, 2], &[40, 30]],
        [&[1, 30, 1, 70], &[1, 1, 70, 60], &[1, 30]],
    ];
    for [left, right, batch] in cases {
        let plain = |[x, y]: &[Tensor; 2]| stretched(x, batch).matmul(&stretched(y, batch));
        agree(DType::F64, [left, right], [&|[x, y]| x.matmul(y), &plain]);
    }
}

#[test]
fn attention_is_the_same_shared_or_in_parts() {
    let cases: [([&[usize]; 3], Mask); 5] = [
        ([&[2, 3, 9, 4], &[2, 1, 7, 4], &[7, 5]], Mask::Causal),
        ([&[9, 4], &[3, 7, 4], &[2, 1, 7, 5]], Mask::None),
        ([&[3, 1301, 2], &[1, 1100, 2], &[3, 1100, 3]], Mask::Causal),
        ([&[1701, 2], &[2500, 2], &[2500, 1]], Mask::CausalAfter(500)),
        ([&[30, 50, 1, 2], &[50, 2801, 2], &[2801, 3]], Mask::None),
    ];
    for dtype in [DType::F32, DType::F64] {
        for (shapes, mask) in cases {
            let whole = |[q, k, v]: &[Tensor; 3]| q.attention_weights(k, mask).matmul(v);
            agree(
                dtype,
                shapes,
                [&|[q, k, v]| q.attention(k, v, mask), &whole],
            );
        }
    }
}

#[test]
fn attention_in_parts_has_second_derivatives() {
    let slope = |x: &Tensor, y: Tensor| y.pow(2.0).sum_all().backward_with_graph()[x].contiguous();
    let mask = Mask::Causal;
    let in_parts = |[x]: &[Tensor; 1]| slope(x, x.attention(x, x, mask));
    let whole = |[x]: &[Tensor; 1]| slope(x, x.attention_weights(x, mask).matmul(x));
    agree(DType::F64, [&[2050, 2]], [&in_parts, &whole]);
}

#[test]
fn attention_under_a_tensor_is_the_same_in_parts() {
    let cases: [[&[usize]; 3]; 4] = [
        [&[2, 4, 700, 2], &[2, 2, 800, 2], &[2, 1, 1, 800]],
        [&[2, 1500, 2], &[1500, 2], &[1500, 1500]],
        [&[1701, 2], &[2500, 2], &[2500]],
        [&[2100, 2], &[2100, 2], &[2100, 1]],
    ];
    for (shapes, rule) in cases
        .into_iter()
        .zip([Mask::None, Mask::CausalAfter(3)].into_iter().cycle())
    {
        let whole = |[q, k, bias]: &[Tensor; 3]| {
            // Some keys are hidden, and in the last case all of those of some queries.
            let mask = bias.masked_fill(&bias.gt(1), f64::NEG_INFINITY);
            let values = if k.dims() == 4 {
                k.repeat_interleave(2, 1)
            } else {
                k.clone()
            };
            q.attention_weights(k, (rule, &mask)).matmul(&values) * bias.sin().mean(..)
        };
        let in_parts = |[q, k, bias]: &[Tensor; 3]| {
            let mask = bias.masked_fill(&bias.gt(1), f64::NEG_INFINITY);
            q.attention(k, k, (rule, &mask)) * bias.sin().mean(..)
        };
        agree(DType::F64, shapes, [&in_parts, &whole]);
    }
}
