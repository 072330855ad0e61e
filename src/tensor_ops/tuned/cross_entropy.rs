//! The mean cross-entropy of logits against labels, which reads the logits once each way.
//!
//! The forward pass stores no probabilities, only two numbers for each row from which they follow.

use super::math::decay;
use super::softmax::top_and_total;
use super::strided::dense;
use super::{GRAIN, buffers, thread_pool, vectorized};
use crate::tensor_data::TensorData;
use crate::tensor_ops::{Array, IGNORED_LABEL, Results};

type Data = TensorData<f32>;

fn counted(labels: &[i64]) -> impl Iterator<Item = (usize, usize)> {
    let numbered = labels.iter().enumerate();
    numbered.filter_map(|(row, &label)| (label != IGNORED_LABEL).then_some((row, label as usize)))
}

/// The loss, and each row's [`top_and_total`]. `None` if a label is no class.
pub fn forward(logits: &Data, labels: &TensorData<i64>) -> Option<Results> {
    let (classes, logits, labels) = (logits.shape()[1], dense(logits), dense(labels));
    if counted(&labels).any(|(_, label)| label >= classes) {
        return None;
    }
    let mut kept = buffers::take(2 * labels.len());
    let rows = kept.as_chunks_mut().0;
    thread_pool::pieces(
        rows,
        (GRAIN / 2).div_ceil(classes.max(32)),
        |first, kept| {
            vectorized!(for (kept, row) in kept
                .iter_mut()
                .zip(logits[first * classes..].chunks(classes))
            {
                *kept = top_and_total(row);
            })
        },
    );
    let loss = |(row, label): (usize, usize)| {
        let [top, total] = rows[row];
        f64::from(total.ln() - (logits[row * classes + label] - top))
    };
    let mean = counted(&labels).map(loss).sum::<f64>() / counted(&labels).count() as f64;
    let mean = buffers::array(&[], |out| out[0] = mean as f32);
    Some(
        [mean, buffers::finish(kept, &[labels.len(), 2])]
            .into_iter()
            .collect(),
    )
}

/// The gradient for the logits: their softmax, less 1 at the label, over the count.
pub fn backward(grad: &Data, logits: &Data, labels: &TensorData<i64>, kept: &Data) -> Array {
    let (classes, all, labels, kept) =
        (logits.shape()[1], dense(logits), dense(labels), dense(kept));
    let scale = dense(grad)[0] / counted(&labels).count().max(1) as f32;
    buffers::array(logits.shape(), |out| {
        thread_pool::pieces(out, (GRAIN / 2).next_multiple_of(classes), |first, out| {
            vectorized!(
                for (row, out) in (first / classes..).zip(out.chunks_mut(classes)) {
                    let counts = labels[row] != IGNORED_LABEL;
                    let (top, gain) = (
                        kept[2 * row],
                        if counts { scale } else { 0.0 } / kept[2 * row + 1],
                    );
                    for (out, x) in out.iter_mut().zip(&all[row * classes..]) {
                        *out = decay(x - top) * gain;
                    }
                    if counts {
                        out[labels[row] as usize] -= scale;
                    }
                }
            )
        });
    })
}
