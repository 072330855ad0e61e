//! What attention needs in real models: masks that are tensors, and keys with fewer heads.

use crate::tensor::operand::check_devices;
use crate::tensor::{Mask, Tensor, keepdim};
use crate::tensor_data::shape_broadcast;
use crate::tensor_ops::DType;

/// Which keys each query of [`Tensor::attention`] sees: a [`Mask`], a `&Tensor`, or a pair of them.
///
/// A tensor broadcasts to `[.., queries, keys]`. It holds bool, which is true where a key is seen, or
/// floats to add to the scores. A query that sees nothing gives zeros. With a pair, a key must pass
/// both, so a causal model can hide padding and never make a mask for every query.
///
/// ```
/// # use matchstick::prelude::*;
/// let (alike, values) = (Tensor::ones([3, 4]), Tensor::new([[10.], [20.], [40.]]));
/// let is_real = Tensor::from_vec(vec![false, true, true], [3]);
/// let mixed = alike.attention(&alike, &values, (Mask::Causal, &is_real));
/// assert_eq!(mixed.to_vec::<f32>(), [0., 20., 30.]);
/// ```
#[derive(Clone, Debug)]
pub struct Masking {
    pub(in crate::tensor) rule: Mask,
    tensor: Option<Tensor>,
}

impl From<Mask> for Masking {
    fn from(rule: Mask) -> Self {
        Self { rule, tensor: None }
    }
}

impl From<&Tensor> for Masking {
    fn from(tensor: &Tensor) -> Self {
        (Mask::None, tensor).into()
    }
}

impl From<(Mask, &Tensor)> for Masking {
    fn from((rule, tensor): (Mask, &Tensor)) -> Self {
        let tensor = Some(tensor.clone());
        Self { rule, tensor }
    }
}

impl Masking {
    /// The tensor, if there is one, with two axes at least, once it is known that it fits.
    #[track_caller]
    pub(in crate::tensor) fn checked(
        &self,
        batch: &[usize],
        queries: &Tensor,
        keys: &Tensor,
    ) -> Option<Tensor> {
        let mask = self.tensor.as_ref()?;
        let (shape, dtype, float) = (mask.shape(), mask.dtype(), queries.dtype());
        check_devices("mask", queries, mask);
        // Integers would be added, where 0 and 1 were meant as truth values.
        assert!(
            dtype == DType::Bool || dtype == float,
            "cannot attend with a mask of {dtype}: it must hold bool, as `ne(0)` gives, or {float} to add"
        );
        let scores = [batch, &[queries, keys].map(|x| x.length(x.dims() - 2))].concat();
        assert!(
            shape_broadcast(shape, &scores).is_ok_and(|both| both == scores),
            "cannot attend with a mask of {shape:?}: it must broadcast to the scores, {scores:?}"
        );
        Some(mask.reshape([&[1, 1][shape.len().min(2)..], shape].concat()))
    }
}

/// Keys or values with a head for each of the queries', if they have a whole fraction of those.
pub(in crate::tensor) fn with_heads_of(queries: &Tensor, x: Tensor) -> Tensor {
    match (queries.shape(), x.shape()) {
        (&[.., all, _, _], &[.., own @ 2..=usize::MAX, _, _])
            if own < all && all.is_multiple_of(own) =>
        {
            x.repeat_interleave(all / own, -3)
        }
        _ => x,
    }
}

/// The attention weights under a [checked](Masking::checked) `mask`, and perhaps a causal `offset`.
pub(in crate::tensor) fn masked_weights(
    queries: &Tensor,
    keys: &Tensor,
    mask: &Tensor,
    offset: Option<usize>,
) -> Tensor {
    const HIDDEN: f64 = f64::NEG_INFINITY;
    let scale = (queries.length(queries.dims() - 1) as f64).sqrt();
    let mut scores = (queries / scale).matmul(&keys.transpose(-2, -1));
    scores = match mask.dtype() {
        DType::Bool => mask.if_else(scores, HIDDEN),
        _ => scores + mask,
    };
    if let Some(offset) = offset {
        let [query, key] = [queries, keys].map(|x| x.positions(x.length(x.dims() - 2), |i| i));
        scores = scores.masked_fill(&key.gt(query.unsqueeze(1) + offset), HIDDEN);
    }
    if scores.size() == 0 {
        return scores;
    }
    // The softmax of such a row would be NaN, and so would its gradient even if it were replaced later.
    let sees_nothing = scores.detach().amax(keepdim(-1)).eq(HIDDEN);
    let weights = scores.masked_fill(&sees_nothing, 0).softmax(-1);
    weights.masked_fill(&sees_nothing, 0)
}
