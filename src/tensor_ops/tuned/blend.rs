//! Resampling along one axis: each result is a weighted sum of a few neighbours, its *taps*.
//!
//! Composed, each tap is a gather, a product and a sum over the whole image. Here it is one FMA.

use super::order::around;
use super::strided::dense;
use super::{GRAIN, buffers, thread_pool, vectorized};
use crate::tensor_data::TensorData;
use crate::tensor_ops::Array;
use crate::tensor_ops::host::replaced;

type Data = TensorData<f32>;

pub fn blend(x: &Data, axis: usize, positions: &TensorData<i64>, weights: &Data) -> Array {
    let ([_, length, inner], [count, most]) =
        (around(x.shape(), axis), [0, 1].map(|a| weights.shape()[a]));
    let (all, positions, weights) = (dense(x), dense(positions), dense(weights));
    // A tap that is not used must not make NaN of an infinity.
    let taps = Vec::from_iter(positions.chunks(most).zip(weights.chunks(most)).map(
        |(positions, weights)| {
            let pairs = positions
                .iter()
                .zip(weights)
                .filter(|(_, weight)| **weight != 0.0);
            Vec::from_iter(pairs.map(|(&position, &weight)| (position as usize * inner, weight)))
        },
    ));
    let (from, to) = (length * inner, count * inner);
    buffers::array(&replaced(x.shape(), axis, count), |out| {
        thread_pool::pieces(out, GRAIN.div_ceil(from.max(to)) * to, |first, out| {
            let slabs = out
                .chunks_mut(to)
                .zip(all[first / to * from..].chunks(from));
            vectorized!(for (out, slab) in slabs {
                if inner == 1 {
                    for (out, taps) in out.iter_mut().zip(&taps) {
                        let mut sum = 0.0;
                        for &(position, weight) in taps {
                            sum += slab[position] * weight;
                        }
                        *out = sum;
                    }
                    continue;
                }
                out.fill(0.0);
                for (out, taps) in out.chunks_mut(inner).zip(&taps) {
                    for &(position, weight) in taps {
                        for (out, x) in out.iter_mut().zip(&slab[position..]) {
                            *out = x.mul_add(weight, *out);
                        }
                    }
                }
            })
        });
    })
}
