//! Which kernel does each [`Fusion`]. A few are only a formula given to a zip, a scan or a reduction.

use super::attention::Attention;
use super::channel_norm::Norm;
use super::conv::{Convolution, bias_gradient};
use super::max_pool::MaxPool;
use super::real::Real;
use super::{
    adam, average_pool, blend, cross_entropy, elementwise, formulas, indexing, join, layer_norm,
    linear, lstm, packed, reduce, rotate, scan, softmax, triangle,
};
use crate::tensor_data::TensorData;
use crate::tensor_ops::formulas::Arithmetic;
use crate::tensor_ops::fusion::only;
use crate::tensor_ops::{Array, DType, Element, Fusion, Results};

fn all<'a, T: Element>(arrays: &[&'a Array]) -> smallvec::SmallVec<[&'a TensorData<T>; 6]> {
    arrays.iter().map(|x| x.typed()).collect()
}

fn one(result: impl Into<Array>) -> Option<Results> {
    Some(smallvec::smallvec![result.into()])
}

/// The fusions that are for f64 as well.
pub fn of_any_float<T: Real + Arithmetic<Total = f64>>(
    fusion: Fusion,
    x: &TensorData<T>,
    inputs: &[&Array],
) -> Option<Results> {
    match fusion {
        Fusion::Elementwise(formula) => one(formulas::value(formula, &all::<T>(inputs))?),
        Fusion::Cumprod { axis } => one(scan::scan(x, axis, 1.0, |product, x| product * x)),
        Fusion::Flip { axis } => one(join::flip(x, axis)?),
        Fusion::SumOfPowers { axis, power, over } => {
            // The square of an f32 cannot underflow in f64, so there a total of 0 is exact.
            let is_sound = |total: f64| {
                T::DTYPE == DType::F32 && total == 0.0
                    || total > 1e-290 && T::of(total / over).is_normal()
            };
            let checked = |total| {
                if is_sound(total) {
                    T::of(total / over)
                } else {
                    T::nan()
                }
            };
            let (add, square) = (
                |a: f64, b: f64| a + b,
                |total, x: T| x.cast::<f64>().mul_add(x.cast(), total),
            );
            one(match power {
                1 => reduce::reduce(
                    x,
                    axis,
                    0.0,
                    |total, x| total + x.abs().cast::<f64>(),
                    add,
                    checked,
                ),
                _ => reduce::reduce(x, axis, 0.0, square, add, checked),
            })
        }
        Fusion::Product { axis } => {
            // A part that underflows becomes 0, so that it cannot grow again with its digits lost.
            let times = |a: f64, b: f64| {
                if (a * b).abs() < f64::MIN_POSITIVE {
                    0.0
                } else {
                    a * b
                }
            };
            let checked = |product: f64| {
                if product.is_normal() {
                    T::of(product)
                } else {
                    T::nan()
                }
            };
            one(reduce::reduce(
                x,
                axis,
                1.0,
                |product, x| times(product, x.cast()),
                times,
                checked,
            ))
        }
        _ => None,
    }
}

pub fn of_integers(fusion: Fusion, x: &TensorData<i64>) -> Option<Results> {
    match fusion {
        Fusion::Elementwise(_) => one(elementwise::map(x, i64::signum)),
        Fusion::Cumprod { axis } => one(scan::scan(x, axis, 1, i64::times)),
        Fusion::Product { axis } => one(reduce::reduce(x, axis, 1, i64::times, i64::times, |x| x)),
        _ => None,
    }
}

/// The sizes of the convolution that `fusion` is, or is the transpose of.
fn convolution(fusion: Fusion, inputs: &[&Array]) -> Option<Convolution> {
    let weight = inputs[1].shape();
    let (sliding, groups, input) = fusion.convolution(inputs[0].shape(), weight)?;
    Convolution::new(sliding, groups, input, weight[0])
}

fn attention<'a>(inputs: &[&'a Array], causal_offset: Option<usize>) -> Attention<'a> {
    Attention {
        inputs: [0, 1, 2].map(|i| inputs[i].typed()),
        mask: inputs.get(3).copied(),
        causal_offset,
    }
}

pub fn forward(fusion: Fusion, inputs: &[&Array]) -> Option<Results> {
    let input = |number: usize| inputs[number].typed::<f32>();
    let (x, third) = (input(0), || inputs.get(2).map(|bias| bias.typed()));
    match fusion {
        Fusion::Linear => one(linear::forward(x, input(1), third())),
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        Fusion::PackedLinear(packing) => one(packed::forward(x, inputs[1].typed(), packing)),
        Fusion::Rotate => one(rotate::rotate([0, 1, 2].map(input), 1.0)?),
        Fusion::Conv { .. } => one(convolution(fusion, inputs)?.output(x, input(1), third())),
        Fusion::ConvTranspose { .. } => {
            one(convolution(fusion, inputs)?.input_gradient(x, input(1))?)
        }
        Fusion::MaxPool(sliding) => one(MaxPool::new(x.shape(), sliding)?.forward(x)),
        Fusion::AveragePool(sliding) => one(average_pool::forward(x, sliding)),
        Fusion::LayerNorm { epsilon } | Fusion::RmsNorm { epsilon } => {
            one(layer_norm::forward(x, input(1), third(), epsilon))
        }
        Fusion::ChannelNorm { groups, epsilon } => {
            Norm::new(x.shape(), groups, epsilon)?.forward(&all(inputs))
        }
        Fusion::Softmax { axis, is_log } => one(softmax::forward(x, axis, is_log)),
        Fusion::Attention { offset } => one(attention(inputs, offset).forward()),
        Fusion::CrossEntropy => cross_entropy::forward(x, inputs[1].typed()),
        Fusion::Lstm => Some(lstm::forward([0, 1, 2, 3].map(input))),
        Fusion::Triangle { diagonal, is_lower } => one(triangle::triangle(x, diagonal, is_lower)),
        Fusion::Scatter { axis, adds } => {
            let combine = move |old, new| if adds { old + new } else { new };
            one(indexing::scatter(
                Some(x),
                input(1),
                axis,
                inputs[2].typed(),
                x.shape(),
                combine,
            )?)
        }
        Fusion::AddScaled { scale } => one(elementwise::zip(x, input(1), move |x, y| {
            y.mul_add(scale as f32, x)
        })),
        Fusion::Adam(step) => Some(adam::step([0, 1, 2, 3].map(input), step)),
        Fusion::Pad(margins) => one(join::pad(x, margins)),
        Fusion::Blend { axis } => one(blend::blend(x, axis, inputs[1].typed(), input(2))),
        _ => of_any_float(fusion, x, inputs),
    }
}

/// The gradients of the fusions that are for f64 as well.
pub fn of_any_float_backward<T: Real>(
    fusion: Fusion,
    grad: &TensorData<T>,
    inputs: &[&Array],
    wanted: &[bool],
) -> Option<Results> {
    match fusion {
        Fusion::Elementwise(formula) if !wanted[1..].contains(&true) => {
            one(formulas::gradient(formula, grad, &all(inputs))?)
        }
        _ => None,
    }
}

pub fn backward(
    fusion: Fusion,
    grad: &TensorData<f32>,
    inputs: &[&Array],
    wanted: &[bool],
) -> Option<Results> {
    let input = |number: usize| inputs[number].typed::<f32>();
    let (x, each_wanted) = (input(0), (0..wanted.len()).filter(|&number| wanted[number]));
    match fusion {
        Fusion::Linear => Some(linear::backward(grad, x, input(1), wanted)),
        Fusion::Rotate if !wanted[1..].contains(&true) => {
            one(rotate::rotate([grad, input(1), input(2)], -1.0)?)
        }
        Fusion::Conv { .. } | Fusion::ConvTranspose { .. } => {
            let (conv, weight) = (convolution(fusion, inputs)?, input(1));
            let gradient = |number| match (number, fusion) {
                (0, Fusion::Conv { .. }) => conv.input_gradient(grad, weight),
                (1, Fusion::Conv { .. }) => conv.weight_gradient(grad, x, weight.shape()),
                (0, _) => Some(conv.output(grad, weight, None)),
                (1, _) => conv.weight_gradient(x, grad, weight.shape()),
                _ => Some(bias_gradient(grad)),
            };
            each_wanted.map(gradient).collect()
        }
        Fusion::MaxPool(sliding) => one(MaxPool::new(x.shape(), sliding)?.backward(grad, x)),
        Fusion::AveragePool(sliding) => one(average_pool::backward(grad, x.shape(), sliding)),
        Fusion::LayerNorm { epsilon } | Fusion::RmsNorm { epsilon } => Some(only(
            layer_norm::backward([grad, x, input(1)], inputs.len() > 2, epsilon),
            wanted,
        )),
        Fusion::ChannelNorm { groups, epsilon } if !wanted[3..].contains(&true) => Some(only(
            Norm::new(x.shape(), groups, epsilon)?.backward(grad, &all(inputs)),
            wanted,
        )),
        Fusion::Softmax { axis, is_log } => one(softmax::backward(grad, x, axis, is_log)),
        Fusion::Attention { offset } => {
            Some(only(attention(inputs, offset).backward(grad), wanted))
        }
        Fusion::CrossEntropy => one(cross_entropy::backward(
            grad,
            x,
            inputs[1].typed(),
            input(2),
        )),
        Fusion::Lstm => Some(only(
            lstm::backward(grad, input(1), [4, 5, 6].map(input)),
            wanted,
        )),
        Fusion::Triangle { diagonal, is_lower } => {
            one(triangle::triangle(grad, diagonal, is_lower))
        }
        Fusion::Scatter { axis, adds: false } => Some(only(
            indexing::scatter_backward(grad, axis, inputs[2].typed()),
            wanted,
        )),
        _ => of_any_float_backward(fusion, grad, inputs, wanted),
    }
}
