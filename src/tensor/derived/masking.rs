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

/// How many of the queries' heads each head of keys or values serves, where that takes repeating it.
fn group(queries: &Tensor, x: &Tensor) -> Option<usize> {
    match (queries.shape(), x.shape()) {
        (&[.., all, _, _], &[.., own @ 2..=usize::MAX, _, _]) => {
            (own < all && all.is_multiple_of(own)).then_some(all / own)
        }
        _ => None,
    }
}

/// Keys or values with a head for each of the queries', if they have a whole fraction of those.
pub(in crate::tensor) fn with_heads_of(queries: &Tensor, x: Tensor) -> Tensor {
    match group(queries, &x) {
        Some(group) => x.repeat_interleave(group, -3),
        None => x,
    }
}

/// The shape that [`with_heads_of`] would give.
pub(in crate::tensor) fn shape_with_heads_of(queries: &Tensor, x: &Tensor) -> Vec<usize> {
    let mut shape = x.shape().to_vec();
    if let Some(group) = group(queries, x) {
        shape[x.dims() - 3] *= group;
    }
    shape
}

/// The queries, keys, values and any mask in `inputs`, with [`with_heads_of`] applied.
pub(in crate::tensor) fn with_all_heads(inputs: &[Tensor]) -> Vec<Tensor> {
    let mut all = inputs.to_vec();
    (1..3).for_each(|i| all[i] = with_heads_of(&inputs[0], inputs[i].clone()));
    all
}

/// The sizes of the last two axes.
pub(in crate::tensor) fn matrix(x: &Tensor) -> [usize; 2] {
    *x.shape().last_chunk().expect("it has two axes")
}

/// The same `inputs`, whose batch axes come to `batch`, as the fused kernel takes them, if it can.
pub(in crate::tensor) fn for_one_kernel(inputs: &[Tensor], batch: &[usize]) -> Option<Vec<Tensor>> {
    let heads = |x: &Tensor| x.dims().checked_sub(3).map_or(1, |axis| x.length(axis));
    let ([count, size], [seen, _]) = (matrix(&inputs[0]), matrix(&inputs[1]));
    let (mut shared, own) = (batch.to_vec(), [heads(&inputs[1]), heads(&inputs[2])]);
    if let Some(heads) = shared.last_mut() {
        *heads = own[0].max(own[1]);
    }
    let is_whole = |x: &Tensor| x.shape()[..x.dims() - 2] == shared;
    // The kernel stores a gradient for each copy of broadcast keys and values. That must not take more
    // memory than the scores would. It finds none for a mask.
    if own[0] != own[1] && !own.contains(&1)
        || count < size && !inputs[1..3].iter().all(is_whole)
        || inputs.get(3).is_some_and(Tensor::is_tracked)
        || batch.contains(&0)
    {
        return None;
    }
    let stretched = |(i, x): (usize, &Tensor)| {
        let (batch, matrix) = match i {
            0 => (batch, matrix(x)),
            1 | 2 => (&shared[..], matrix(x)),
            _ => (batch, [count, seen]),
        };
        let shape = [batch, &matrix].concat();
        if x.shape() == shape {
            x.clone()
        } else {
            x.expand(shape)
        }
    };
    Some(inputs.iter().enumerate().map(stretched).collect())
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
