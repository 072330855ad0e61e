//! The fused operations. Those that are declined are composed from other kernels on the GPU.

use super::array::{GpuArray, has_room, run};
use super::bounds::Interval;
use super::conv::Convolution;
use super::product::{Extra, weight_and_bias};
use super::{attention, updates};
use crate::tensor_ops::fusion::only;
use crate::tensor_ops::host::replaced;
use crate::tensor_ops::wgsl::{Launch, Program};
use crate::tensor_ops::{BinaryOp, DType, Formula, Fusion, Reduction};

/// The longest row that one workgroup takes.
const LONGEST: usize = 1 << 17;

/// The kernel in this file, which gives each row to a workgroup.
macro_rules! row_kernel {
    ($name:literal) => {
        Program::new(
            $name,
            [
                include_str!(concat!("kernels/", $name, ".wgsl")),
                concat!(
                    include_str!("kernels/rows.wgsl"),
                    include_str!("kernels/team.wgsl")
                ),
            ],
        )
    };
}

pub(super) fn forward(fusion: Fusion, inputs: &[&GpuArray]) -> Option<Vec<GpuArray>> {
    let x = inputs[0];
    let width = x.shape().last().copied().unwrap_or(1);
    Some(match fusion {
        Fusion::Conv { .. } if !cfg!(feature = "tuned") => {
            vec![convolution(fusion, inputs)?.taught(inputs)?]
        }
        _ if !cfg!(feature = "tuned") => return None,
        Fusion::Conv { .. } => {
            vec![convolution(fusion, inputs)?.output(x, inputs[1], inputs.get(2).copied())]
        }
        Fusion::ConvTranspose { .. } => {
            let conv = convolution(fusion, inputs).filter(Convolution::has_short_strides)?;
            vec![conv.input_gradient(x, inputs[1])]
        }
        Fusion::Linear => {
            let (rows, weight) = (rows(x, width), inputs[1].transposed());
            let product = match inputs.get(2) {
                None => rows.matmul(&weight),
                Some(bias) if weight.fits() => rows.matmul_with(&weight, Extra::ColumnBias(bias)),
                Some(bias) => rows.matmul(&weight).binary(BinaryOp::Add, bias),
            };
            vec![product.reshaped(&replaced(x.shape(), x.shape().len() - 1, weight.shape()[1]))]
        }
        Fusion::Attention { offset } => attention::forward(inputs, offset)?,
        Fusion::Softmax {
            axis,
            is_log: false,
        } if axis + 1 == x.shape().len() => {
            by_rows(row_kernel!("softmax"), &[x.shape()], inputs, width, 0.0)?
        }
        // Composing deals with labels that are left out, or that are no class.
        Fusion::CrossEntropy if inputs[1].bounds.within(Interval::up_to(width - 1)) => {
            let shapes = [x.shape(), inputs[1].shape()];
            let results = by_rows(row_kernel!("cross_entropy"), &shapes, inputs, width, 0.0)?;
            let loss = results[1].reduced(Reduction::Sum, 0).reshaped(&[]);
            vec![loss, results[0].clone()]
        }
        Fusion::LayerNorm { epsilon } => {
            let width = inputs[1].size();
            by_rows(
                row_kernel!("layer_norm"),
                &[x.shape()],
                inputs,
                width,
                epsilon,
            )?
        }
        Fusion::Elementwise(Formula::GeluTanh) => {
            vec![x.mapped("x * sigmoid(gelu_gate(x))", DType::F32, Interval::UNUSED)]
        }
        Fusion::AddScaled { scale } => updates::ADD_SCALED.apply([scale; 8], inputs),
        Fusion::Adam(step) => {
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
            updates::ADAM.apply(numbers, inputs)
        }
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
    // For a layer of an input, a weight and perhaps a bias, whose last two gradients come together.
    let of_layer = |input: &dyn Fn() -> GpuArray, parameters: &dyn Fn() -> [GpuArray; 2]| {
        let rest = wanted[1..].contains(&true).then(parameters);
        let rest: Vec<_> = only(rest.into_iter().flatten(), &wanted[1..]);
        wanted[0].then(input).into_iter().chain(rest).collect()
    };
    let zip =
        |y, formula, number| vec![grad.zipped(y, formula, number, DType::F32, Interval::UNUSED)];
    Some(match fusion {
        _ if !cfg!(feature = "tuned") => return None,
        Fusion::Linear => {
            let (weight, grad) = (inputs[1], rows(grad, inputs[1].shape()[0]));
            let for_input = || grad.matmul(weight).reshaped(x.shape());
            let inputs = || rows(x, weight.shape()[1]);
            if wanted[1..] == [true, true] && has_room_for_sums(weight) {
                return Some(of_layer(&for_input, &|| {
                    let both = grad.transposed().matmul_with(&inputs(), Extra::RowSums);
                    weight_and_bias(&both, weight.shape())
                }));
            }
            let gradient = |input| match input {
                0 => for_input(),
                1 => grad.transposed().matmul(&inputs()),
                _ => column_sums(&grad),
            };
            (0..wanted.len())
                .filter(|&i| wanted[i])
                .map(gradient)
                .collect()
        }
        Fusion::Conv { .. } | Fusion::ConvTranspose { .. } if !has_room_for_sums(inputs[1]) => {
            return None;
        }
        Fusion::Conv { .. } => {
            let (conv, weight) = (convolution(fusion, inputs)?, inputs[1]);
            let grad = (!wanted[0] || conv.has_short_strides()).then(|| grad.dense())?;
            of_layer(&|| conv.input_gradient(&grad, weight), &|| {
                conv.parameter_gradients(&grad, x, weight.shape())
            })
        }
        Fusion::ConvTranspose { .. } => {
            let (conv, weight) = (convolution(fusion, inputs)?, inputs[1]);
            let grad = grad.dense();
            of_layer(&|| conv.output(&grad, weight, None), &|| {
                conv.parameter_gradients(x, &grad, weight.shape())
            })
        }
        Fusion::LayerNorm { epsilon } if has_room(2 * x.size()) => {
            let (weight, width) = (inputs[1], inputs[1].size());
            let (program, pairs) = (
                row_kernel!("layer_norm_gradient"),
                [x.size() / width, 2 * width],
            );
            let results = by_rows(
                program,
                &[x.shape(), &pairs],
                &[x, weight, grad],
                width,
                epsilon,
            )?;
            of_layer(&|| results[0].clone(), &|| {
                let sums = column_sums(&results[1]);
                [0, width].map(|first| sums.narrowed(0, first, width).reshaped(weight.shape()))
            })
        }
        Fusion::Attention { offset } => only(attention::backward(grad, inputs, offset), wanted),
        Fusion::Softmax {
            axis,
            is_log: false,
        } if axis + 1 == x.shape().len() => {
            let (program, width) = (row_kernel!("softmax_gradient"), x.shape()[axis]);
            by_rows(program, &[x.shape()], &[grad, x], width, 0.0)?
        }
        Fusion::CrossEntropy => zip(inputs[2], "x / sizes.number * y", x.shape()[0] as f32),
        Fusion::Elementwise(Formula::GeluTanh) => zip(x, "x * gelu_slope(y)", 0.0),
        Fusion::Elementwise(Formula::Relu) => zip(x, "select(x, 0.0, !is_nan(y) && y <= 0.0)", 0.0),
        _ => return None,
    })
}

fn rows(x: &GpuArray, width: usize) -> GpuArray {
    x.reshaped(&[x.size() / width, width])
}

/// Whether the gradients for `weight` and for its bias fit in one array.
fn has_room_for_sums(weight: &GpuArray) -> bool {
    has_room(weight.size() + weight.shape()[0])
}

fn column_sums(matrix: &GpuArray) -> GpuArray {
    (matrix.reduced(Reduction::Sum, 0)).reshaped(&matrix.shape()[1..])
}

/// The convolution that `fusion` is, or is the transpose of.
fn convolution(fusion: Fusion, inputs: &[&GpuArray]) -> Option<Convolution> {
    let weight = inputs[1].shape();
    let (sliding, groups, input) = fusion.convolution(inputs[0].shape(), weight)?;
    Convolution::new(sliding, groups, input, weight[0])
}

/// Runs a kernel that has a workgroup for each row of its first input, into arrays of these `shapes`.
fn by_rows(
    program: Program,
    shapes: &[&[usize]],
    inputs: &[&GpuArray],
    width: usize,
    epsilon: f64,
) -> Option<Vec<GpuArray>> {
    (width <= LONGEST).then(|| {
        let size = inputs[0].size();
        let mut launch = Launch::new(program, size / width, size, [width]);
        launch.work += Launch::ELEMENT * 2 * width;
        let inputs = Vec::from_iter(inputs.iter().map(|x| x.dense()));
        let blank = |shape: &&[usize]| GpuArray::blank(shape, DType::F32, Interval::UNUSED);
        let results = Vec::from_iter(shapes.iter().map(blank));
        let launch = launch.and([(epsilon as f32).to_bits()]);
        run(launch, &Vec::from_iter(&results), &Vec::from_iter(&inputs));
        results
    })
}
