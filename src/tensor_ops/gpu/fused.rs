//! The fused operations. Those that are declined are composed from other kernels on the GPU.

use super::array::{GpuArray, run};
use super::bounds::Interval;
use crate::tensor_ops::host::replaced;
use crate::tensor_ops::wgsl::{self, Launch, MOST_TAPS, Program};
use crate::tensor_ops::{AdamStep, BinaryOp, DType, Formula, Fusion, Reduction, Sliding};

/// The longest row that one workgroup takes, and the most products in one result of a convolution.
const LONGEST: usize = 1 << 14;
/// The most channels of a convolution, whose kernel adds them up in one running total.
const MOST_CHANNELS: usize = 512;

pub(super) fn forward(fusion: Fusion, inputs: &[&GpuArray]) -> Option<Vec<GpuArray>> {
    let x = inputs[0];
    let width = x.shape().last().copied().unwrap_or(1);
    Some(match fusion {
        Fusion::Conv { sliding, groups: 1 } => vec![convolve(inputs, sliding)?],
        _ if !cfg!(feature = "tuned") => return None,
        Fusion::Linear => {
            let product = rows(x, width).matmul(&transposed(inputs[1]));
            let shape = replaced(x.shape(), x.shape().len() - 1, inputs[1].shape()[0]);
            vec![biased(product, inputs.get(2).copied()).reshaped(&shape)]
        }
        Fusion::Softmax {
            axis,
            is_log: false,
        } if axis + 1 == x.shape().len() => by_rows(
            "softmax",
            include_str!("kernels/softmax.wgsl"),
            1,
            inputs,
            width,
            0.0,
        )?,
        Fusion::LayerNorm { epsilon } => by_rows(
            "layer_norm",
            include_str!("kernels/layer_norm.wgsl"),
            1,
            inputs,
            inputs[1].size(),
            epsilon,
        )?,
        Fusion::Elementwise(Formula::GeluTanh) => {
            vec![x.mapped("x * sigmoid(gelu_gate(x))", DType::F32, Interval::UNUSED)]
        }
        Fusion::AddScaled { scale } => {
            let formula = "x + sizes.number * y";
            vec![x.zipped(
                inputs[1],
                formula,
                scale as f32,
                DType::F32,
                Interval::UNUSED,
            )]
        }
        Fusion::Adam(step) => adam(inputs, step),
        _ => return None,
    })
}

/// The gradients for those `inputs` that are `wanted`.
pub(super) fn backward(
    fusion: Fusion,
    grad: &GpuArray,
    inputs: &[&GpuArray],
    wanted: &[bool],
) -> Option<Vec<GpuArray>> {
    let x = inputs[0];
    let down_columns = |x: &GpuArray, like: &GpuArray| {
        rows(x, like.size())
            .reduced(Reduction::Sum, 0)
            .reshaped(like.shape())
    };
    let each_wanted = |gradient: &dyn Fn(usize) -> GpuArray| {
        (0..inputs.len())
            .filter(|&i| wanted[i])
            .map(gradient)
            .collect()
    };
    let zip = |formula| vec![grad.zipped(x, formula, 0.0, DType::F32, Interval::UNUSED)];
    Some(match fusion {
        _ if !cfg!(feature = "tuned") => return None,
        Fusion::Linear => {
            let (weight, grad) = (inputs[1], rows(grad, inputs[1].shape()[0]));
            each_wanted(&|input| match input {
                0 => grad.matmul(weight).reshaped(x.shape()),
                1 => transposed(&grad).matmul(&rows(x, weight.shape()[1])),
                _ => down_columns(&grad, inputs[2]),
            })
        }
        Fusion::LayerNorm { epsilon } => {
            let (text, weight) = (include_str!("kernels/layer_norm_gradient.wgsl"), inputs[1]);
            let results = by_rows(
                "layer_norm_gradient",
                text,
                2,
                &[x, weight, grad],
                weight.size(),
                epsilon,
            )?;
            each_wanted(&|input| match input {
                0 => results[0].clone(),
                1 => down_columns(&results[1], weight),
                _ => down_columns(grad, weight),
            })
        }
        Fusion::Softmax {
            axis,
            is_log: false,
        } if axis + 1 == x.shape().len() => {
            let (text, width) = (
                include_str!("kernels/softmax_gradient.wgsl"),
                *x.shape().last()?,
            );
            by_rows("softmax_gradient", text, 1, &[grad, x], width, 0.0)?
        }
        Fusion::Elementwise(Formula::GeluTanh) => zip("x * gelu_slope(y)"),
        Fusion::Elementwise(Formula::Relu) => zip("select(x, 0.0, !is_nan(y) && y <= 0.0)"),
        _ => return None,
    })
}

fn rows(x: &GpuArray, width: usize) -> GpuArray {
    x.reshaped(&[x.size() / width, width])
}

fn transposed(matrix: &GpuArray) -> GpuArray {
    matrix.permute(&[1, 0]).expect("it has two axes")
}

fn biased(x: GpuArray, bias: Option<&GpuArray>) -> GpuArray {
    bias.into_iter()
        .fold(x, |x, bias| x.binary(BinaryOp::Add, bias))
}

/// Runs `launch` on dense inputs, into so many `outputs` of `shape`.
fn on_dense(
    launch: Launch,
    outputs: usize,
    shape: &[usize],
    inputs: &[&GpuArray],
) -> Vec<GpuArray> {
    let inputs: Vec<_> = inputs.iter().map(|x| x.dense()).collect();
    let results: Vec<_> = (0..outputs)
        .map(|_| GpuArray::blank(shape, DType::F32, Interval::UNUSED))
        .collect();
    run(launch, &Vec::from_iter(&results), &Vec::from_iter(&inputs));
    results
}

/// Runs a kernel that has a workgroup for each row of its first input.
fn by_rows(
    name: &'static str,
    text: &'static str,
    outputs: usize,
    inputs: &[&GpuArray],
    width: usize,
    epsilon: f64,
) -> Option<Vec<GpuArray>> {
    let (x, program) = (
        inputs[0],
        Program::new(name, [text, include_str!("kernels/rows.wgsl")]),
    );
    (width <= 8 * LONGEST).then(|| {
        let launch = Launch::new(program, x.size() / width, x.size(), [width]);
        on_dense(
            launch.and([(epsilon as f32).to_bits()]),
            outputs,
            x.shape(),
            inputs,
        )
    })
}

fn adam(inputs: &[&GpuArray], step: AdamStep) -> Vec<GpuArray> {
    let program = Program::new("adam", [include_str!("kernels/adam.wgsl"), ""]);
    let [first, second] = step.betas;
    let numbers = [
        first,
        1.0 - first,
        second,
        1.0 - second,
        step.shrink,
        step.rate,
        step.root,
        step.epsilon,
    ];
    let launch =
        Launch::each(program, inputs[0].shape(), [], []).and(numbers.map(|x| (x as f32).to_bits()));
    on_dense(launch, 3, inputs[0].shape(), inputs)
}

fn convolve(inputs: &[&GpuArray], sliding: Sliding) -> Option<GpuArray> {
    let Sliding { window, padding } = sliding;
    let (images, weight): ([usize; 4], [usize; 4]) = (
        inputs[0].shape().try_into().ok()?,
        inputs[1].shape().try_into().ok()?,
    );
    let plain = window.stride == [1, 1] && window.dilation == [1, 1];
    if !plain
        || window.size[0].max(window.size[1]) > MOST_TAPS
        || inputs[1].size() / weight[0] > LONGEST / 4
        || weight[1] > MOST_CHANNELS
    {
        return None;
    }
    let [down, across] = sliding.places([images[2], images[3]]);
    let shape = [images[0], weight[0], down, across];
    let sums = on_dense(wgsl::conv(images, weight, padding), 1, &shape, &inputs[..2]).pop()?;
    let bias = inputs.get(2).map(|bias| bias.reshaped(&[weight[0], 1, 1]));
    Some(biased(sums, bias.as_ref()))
}
