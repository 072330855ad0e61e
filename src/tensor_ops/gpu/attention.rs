//! Attention as one kernel, and its gradients as three.

use super::array::{GpuArray, run};
use super::bounds::Interval;
use crate::tensor_ops::DType;
use crate::tensor_ops::host::replaced;
use crate::tensor_ops::wgsl::{Launch, Program, Strided};

/// Each query reads every key for itself. With more queries, tiled products do better.
const MOST_QUERIES: usize = 256;
/// These keep a thread's loops within any adapter's limit on iterations.
const MOST_KEYS: usize = 8192;
const MOST_SIZE: usize = 128;
/// The most weights that are kept for the gradient, as when attention is composed.
const MOST_WEIGHTS: usize = 1 << 25;

const SHARED: &str = concat!(
    include_str!("kernels/attending.wgsl"),
    include_str!("kernels/team.wgsl")
);

/// The result and the weights, unless there is a mask tensor or the sizes do not suit the kernel.
pub(super) fn forward(inputs: &[&GpuArray], offset: Option<usize>) -> Option<Vec<GpuArray>> {
    let &[queries, _, values] = inputs else {
        return None;
    };
    let ([count, size], [seen, outputs]) = (matrix(queries), matrix(values));
    let suits = count <= MOST_QUERIES && seen <= MOST_KEYS && size.max(outputs) <= MOST_SIZE;
    (suits && queries.size() / size <= MOST_WEIGHTS / seen).then(|| {
        let program = Program::new(
            "attention",
            [include_str!("kernels/attention.wgsl"), SHARED],
        );
        let [weights, result] = by_queries(program, inputs, size, offset);
        vec![result, weights]
    })
}

/// The gradients for the queries, keys and values in `inputs`, after which come the weights.
pub(super) fn backward(
    grad: &GpuArray,
    inputs: &[&GpuArray],
    offset: Option<usize>,
) -> [GpuArray; 3] {
    let [queries, keys, values, weights] = inputs.try_into().expect("the kernel kept one array");
    let text = include_str!("kernels/attention_gradient.wgsl");
    let program = Program::new("attention_gradient", [text, SHARED]);
    let inputs = [grad, values, keys, weights];
    let [for_scores, for_queries] = by_queries(program, &inputs, matrix(keys)[1], offset);
    // The heads that share keys become more queries of one head, so that the product sums over them.
    let (heads, rows) = (&keys.shape()[..keys.shape().len() - 2], count_rows(queries));
    let shared = |x: &GpuArray| {
        let rows = rows / heads.iter().product::<usize>();
        x.reshaped(&[heads, &[rows, matrix(x)[1]]].concat())
    };
    let [for_keys, for_values] = [(&for_scores, queries), (weights, grad)]
        .map(|(a, b)| shared(a).transposed().matmul(&shared(b)));
    [for_queries, for_keys, for_values]
}

/// Runs a kernel of attending.wgsl, for a head dimension of `size`, and gives its `out` and its `sums`.
fn by_queries(
    program: Program,
    inputs: &[&GpuArray],
    size: usize,
    offset: Option<usize>,
) -> [GpuArray; 2] {
    let [x, matched, summed] = [0, 1, 2].map(|number| inputs[number]);
    let (axes, [queries, _], [keys, length]) = (x.shape().len(), matrix(x), matrix(summed));
    let [heads, shared] = [x, matched].map(|x| axes.checked_sub(3).map_or(1, |a| x.shape()[a]));
    // The rows are walked as [.., heads of keys, heads that share those, queries].
    let (outer, group) = (axes.saturating_sub(3), heads / shared);
    let walked = [&x.shape()[..outer], &[shared, group, queries]].concat();
    let strides = [x, matched, summed].map(|x| {
        let strides = x.layout.strides();
        let head = axes.checked_sub(3).map_or(0, |axis| strides[axis]);
        (
            &strides[..outer],
            [head, strides[axes - 2], strides[axes - 1]],
        )
    });
    let [(own, [head, down, across]), (_, [_, a, b]), (_, [_, c, d])] = strides;
    let own = [own, &[group * head, head, down]].concat();
    let [first, second] = [1, 2].map(|i| [strides[i].0, &[strides[i].1[0], 0, 0]].concat());
    let layouts = [(&own, x), (&first, matched), (&second, summed)];

    let (rows, lead) = (count_rows(x), offset.map_or(keys, |it| it.min(keys)));
    let mut launch = Launch::new(program, rows, rows * keys, [heads, queries, keys, lead])
        .counting([a, b, matrix(x)[1], across, c, d, length])
        .and([(size as f32).sqrt().recip().to_bits()])
        .walking(
            &walked,
            layouts.map(|(it, x)| Strided(it, x.layout.offset())),
        );
    launch.work += 16 * keys * (matrix(x)[1] + length);

    let blank = |shape: &[usize]| GpuArray::blank(shape, DType::F32, Interval::UNUSED);
    let out = blank(&replaced(x.shape(), axes - 1, keys));
    let sums = blank(&[rows / (queries * heads), queries, heads, length]);
    run(launch, &[&out, &sums], inputs);
    let sums = sums.permute(&[0, 2, 1, 3]).expect("it has four axes");
    [out, sums.reshaped(&replaced(x.shape(), axes - 1, length))]
}

fn matrix(x: &GpuArray) -> [usize; 2] {
    *x.shape().last_chunk().expect("it has two axes")
}

fn count_rows(x: &GpuArray) -> usize {
    x.size() / matrix(x)[1]
}
