//! Scaled dot-product attention: each query takes a weighted mean of the values, by how well it
//! matches their keys.

use crate::profile;
use crate::tensor::arguments::to_shape;
use crate::tensor::autograd::fused::recomputed;
use crate::tensor::derived::masking::{
    for_one_kernel, masked_weights, matrix, shape_with_heads_of, with_all_heads, with_heads_of,
};
use crate::tensor::operand::{common_shape, promote_all};
use crate::tensor::{Masking, Tensor, fuse};
use crate::tensor_ops::Fusion;

/// The most scores that attention with no fused kernel holds at once: on a CPU, and on a GPU.
const MOST_SCORES: [usize; 2] = [1 << 22, 1 << 25];
/// Each part reads every key, so it is not worth cutting one down to fewer queries than this.
const FEWEST_QUERIES: usize = 32;

/// An attention mask that follows a rule. [`Masking`] describes the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mask {
    /// No mask: each query sees every key.
    None,
    /// The causal mask: query `i` sees keys `0..=i`. This is PyTorch's `is_causal`.
    Causal,
    /// A causal mask with a causal offset. The queries come after this many earlier positions, as in
    /// decoding with a key-value cache, so query `i` sees keys `0..=i + earlier`.
    CausalAfter(usize),
}

impl Mask {
    /// How far past its own number a query sees among `keys`, if there is a limit.
    pub(crate) fn causal_offset(self, keys: &Tensor) -> Option<usize> {
        match self {
            Self::None => None,
            Self::Causal => Some(0),
            Self::CausalAfter(earlier) => Some(earlier.min(keys.shape()[keys.dims() - 2])),
        }
    }
}

impl Tensor {
    /// Scaled dot-product attention, with this tensor as the queries, `[.., queries, size]`.
    ///
    /// `keys` is `[.., keys, size]` and `values` is `[.., keys, outputs]`. The result is
    /// `[.., queries, outputs]`, and the leading axes broadcast. `size` is the head dimension.
    ///
    /// The third axis from the end counts the heads. Keys and values may have fewer than the queries,
    /// by a whole factor, and then each serves that many neighbours: this is grouped-query attention.
    /// `mask` is a [`Mask`], a tensor, or [both](Masking). Memory is linear in the lengths.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let (alike, values) = (Tensor::ones([2, 4]), Tensor::new([[10.], [20.]]));
    /// assert_eq!(alike.attention(&alike, &values, Mask::Causal).to_vec::<f32>(), [10., 15.]);
    /// ```
    #[track_caller]
    pub fn attention(&self, keys: &Tensor, values: &Tensor, mask: impl Into<Masking>) -> Tensor {
        let _name = profile::operation("attention");
        self.attend(keys, values, mask.into())
    }

    #[track_caller]
    fn attend(&self, keys: &Tensor, values: &Tensor, mask: Masking) -> Tensor {
        let [queries, keys, values] = promote_all("attend with", [self, keys, values]);
        let [k, v] = [&keys, &values].map(|x| shape_with_heads_of(&queries, x));
        let batch = queries.check_keys(&k);
        assert!(
            v.len() >= 2 && k[k.len() - 2] == v[v.len() - 2],
            "cannot attend to keys of {k:?} and values of {v:?}: each key needs a row of values"
        );
        let batch = common_shape("attend over batches of", &batch, &v[..v.len() - 2]);
        let shape = to_shape(
            "attend into",
            [
                &batch[..],
                &[queries.length(queries.dims() - 2), v[v.len() - 1]],
            ]
            .concat(),
        );
        self.check_room("attend with", &shape, queries.dtype());
        let (offset, given) = (
            mask.rule.causal_offset(&keys),
            mask.checked(&batch, &queries, &keys),
        );
        let composed = move |inputs: &[Tensor]| compose(&with_all_heads(inputs), offset);
        let inputs = Vec::from_iter([queries, keys, values].into_iter().chain(given));
        if let Some(alike) = for_one_kernel(&inputs, &batch)
            && let Some(result) = fuse(
                Fusion::Attention { offset },
                &Vec::from_iter(&alike),
                composed,
            )
        {
            return result;
        }
        let inputs = with_all_heads(&inputs);
        let most = MOST_SCORES[usize::from(self.device.is_gpu())];
        match scores(&inputs, &batch) > most {
            true => in_parts(inputs, batch, offset, most / 8),
            false => compose(&inputs, offset),
        }
    }

    /// The weight that [`attention`](Self::attention) gives each key, as `[.., queries, keys]`.
    #[track_caller]
    pub fn attention_weights(&self, keys: &Tensor, mask: impl Into<Masking>) -> Tensor {
        let _name = profile::operation("attention_weights");
        let [queries, keys] = promote_all("attend with", [self, keys]);
        let (keys, mask) = (with_heads_of(&queries, keys), mask.into());
        let given = mask.checked(&queries.check_keys(keys.shape()), &queries, &keys);
        weights(
            &queries,
            &keys,
            given.as_ref(),
            mask.rule.causal_offset(&keys),
        )
    }

    /// The batch axes of these queries and keys of shape `k` together, once it is known that they fit.
    #[track_caller]
    fn check_keys(&self, k: &[usize]) -> Vec<usize> {
        let q = self.shape();
        assert!(
            q.len() >= 2 && k.len() >= 2 && q.last() == k.last(),
            "cannot match queries of {q:?} with keys of {k:?}: each needs two axes, the last equal"
        );
        common_shape(
            "attend over batches of",
            &q[..q.len() - 2],
            &k[..k.len() - 2],
        )
    }
}

/// How many scores the queries, keys and values in `inputs` make, whose batch axes come to `batch`.
fn scores(inputs: &[Tensor], batch: &[usize]) -> usize {
    let queries = batch.iter().product::<usize>() * matrix(&inputs[0])[0];
    queries.saturating_mul(matrix(&inputs[1])[0])
}

/// `inputs` are the queries, the keys, the values and perhaps a mask.
fn compose(inputs: &[Tensor], offset: Option<usize>) -> Tensor {
    weights(&inputs[0], &inputs[1], inputs.get(3), offset).matmul(&inputs[2])
}

fn weights(
    queries: &Tensor,
    keys: &Tensor,
    mask: Option<&Tensor>,
    offset: Option<usize>,
) -> Tensor {
    match mask {
        Some(mask) => masked_weights(queries, keys, mask, offset),
        None => weigh_keys(queries, keys, offset),
    }
}

/// Attention in parts of about `most` scores, of which only one is in memory at a time.
fn in_parts(
    mut inputs: Vec<Tensor>,
    batch: Vec<usize>,
    offset: Option<usize>,
    most: usize,
) -> Tensor {
    let [queries, keys] = [0, 1].map(|input| matrix(&inputs[input])[0]);
    if let Some(seen) = offset
        .map(|offset| queries + offset)
        .filter(|&seen| seen < keys)
    {
        for (x, axis) in inputs[1..].iter_mut().zip([-2, -2, -1]) {
            *x = x.slice(axis, 0, seen, 1);
        }
    }
    let long = batch.iter().position(|&size| size > 1);
    if scores(&inputs, &batch) <= most || long.is_none() && queries < 2 * FEWEST_QUERIES {
        return recomputed("attention", &inputs, move |inputs| compose(inputs, offset));
    }
    let (axis, length) = long.map_or((batch.len(), queries), |axis| (axis, batch[axis]));
    let halves = [(0, length / 2), (length / 2, length - length / 2)].map(|(first, count)| {
        let (mut inputs, mut batch) = (inputs.clone(), batch.clone());
        if long.is_none() {
            // The queries, and a mask if it has a row for each.
            for x in inputs.iter_mut().step_by(3).filter(|x| matrix(x)[0] > 1) {
                *x = x.narrow(-2, first, count);
            }
            return in_parts(inputs, batch, offset.map(|offset| offset + first), most);
        }
        for x in &mut inputs {
            let own = (axis + x.dims()).checked_sub(batch.len() + 2);
            if let Some(own) = own.filter(|&own| x.length(own) > 1) {
                *x = x.narrow(own, first, count);
            }
        }
        batch[axis] = count;
        in_parts(inputs, batch, offset, most)
    });
    Tensor::cat(&halves, axis)
}

/// The attention weights, `[.., queries, keys]`. Each row is a probability distribution over the keys.
///
/// `queries` is `[.., queries, size]` and `keys` is `[.., keys, size]`, where `size` is the head
/// dimension. The two counts may differ, and the leading axes broadcast. A score is the dot product
/// of a query and a key, divided by √`size`, and the weights are the softmax of a query's scores.
/// With a causal offset of `Some(lead)`, query `i` sees only keys `0..=i + lead`, and the others get
/// exactly 0 however high or low the finite scores are.
///
/// It is made by tensor operations, in the type and device of `queries` and to that type's full
/// precision, so it needs no backward rule.
fn weigh_keys(queries: &Tensor, keys: &Tensor, lead: Option<usize>) -> Tensor {
    let size = queries.shape()[queries.dims() - 1] as f64;
    let mut scores = (queries / size.sqrt()).matmul(&keys.transpose(-2, -1));
    if let Some(lead) = lead {
        let grid = Tensor::ones(&scores.shape()[scores.dims() - 2..]).to_device(scores.device());
        scores = scores.masked_fill(&grid.tril(lead as isize).eq(0.0), f64::NEG_INFINITY);
    }
    scores.softmax(-1)
}
