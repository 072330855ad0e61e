//! Operations that a backend may do as one kernel. One that it declines is composed from others.

use smallvec::SmallVec;

use super::{Array, DType, Packing, Window};

/// What a fused kernel returns.
pub(crate) type Results = SmallVec<[Array; 3]>;

/// The label of an example that a cross-entropy leaves out, as PyTorch's does.
pub(crate) const IGNORED_LABEL: i64 = -100;

/// An operation, described by its inputs. They may have any layout, and none is empty. A kernel's results
/// after the first are kept for its gradient, which gets them after the inputs.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fusion {
    /// `[.., inputs]`, a weight of `[outputs, inputs]`, and perhaps a bias.
    Linear,
    /// `[.., inputs]`, which are whole blocks, and the bytes of a weight with a row of blocks for each output.
    PackedLinear(Packing),
    /// `[.., positions, head_dim]`, and the cosines and sines of the angles, `[positions, head_dim / 2]`.
    Rotate,
    /// `[batch, channels, height, width]`, a weight, and perhaps a bias.
    Conv { sliding: Sliding, groups: usize },
    /// The same, with no bias. It gives the gradient for that convolution's input, of this `image` size.
    ConvTranspose {
        sliding: Sliding,
        groups: usize,
        image: [usize; 2],
    },
    /// `[batch, channels, height, width]`.
    MaxPool(Sliding),
    /// The same.
    AveragePool(Sliding),
    /// An array, and a weight and a bias in the shape of its last axes.
    LayerNorm { epsilon: f64 },
    /// The same, with no bias.
    RmsNorm { epsilon: f64 },
    /// A group norm, or with no `groups` a batch norm: `[batch, channels, more..]`, a weight and a bias.
    /// A batch norm's means and variances either follow those, or are its second and third results.
    ChannelNorm { groups: Option<usize>, epsilon: f64 },
    /// Arrays of one shape: as many as the formula takes.
    Elementwise(Formula),
    /// Scores. Its gradient is found from its output.
    Softmax { axis: usize, is_log: bool },
    /// Queries, keys and values, and perhaps a mask in the shape of the scores. Keys and values may have
    /// fewer heads. With a causal `offset`, query `i` sees only the keys `0..=i + offset`.
    Attention { offset: Option<usize> },
    /// The input's terms, `[steps, batch, 4 × hidden]`, the hidden state's weight, and the first hidden
    /// state and cell. It stacks the first hidden state, that after each step, and the last cell.
    Lstm,
    /// Matrices.
    Triangle { diagonal: isize, is_lower: bool },
    /// An array, values to add to it or to write over it, and an i64 index in the shape of those.
    Scatter { axis: usize, adds: bool },
    /// Any array. The axis is left with size 1, and a product that is not a normal f64 is NaN.
    Product { axis: usize },
    /// Any array. It sums the magnitudes to the `power` 1 or 2, and divides by `over`. The axis is left with
    /// size 1, and a sum that has lost digits to overflow or underflow is NaN.
    SumOfPowers { axis: usize, power: u8, over: f64 },
    /// Any array.
    Flip { axis: usize },
    /// Matrices, which get so many zeros before and after each of their two axes.
    Pad([[usize; 2]; 2]),
    /// An array, and for each new position along the axis a row of i64 positions and one of weights.
    Blend { axis: usize },
    /// Any array.
    Cumprod { axis: usize },
    /// Logits of `[examples, classes]`, and i64 labels. It gives the mean loss.
    CrossEntropy,
    /// Two arrays of one shape. It gives the first plus `scale` times the second.
    AddScaled { scale: f64 },
    /// A parameter, its gradient, and the moving averages of its gradients and their squares. It gives
    /// the next parameter, mean and mean square.
    Adam(AdamStep),
}

impl Fusion {
    /// Whether an input may be of type `other`, where the first is of type `first`.
    pub fn takes(self, first: DType, other: DType) -> bool {
        match self {
            Self::Product { .. } | Self::Cumprod { .. } | Self::Elementwise(Formula::Sign)
                if first == DType::I64 =>
            {
                true
            }
            Self::PackedLinear(_) => first == DType::F32,
            // Their callers have checked the labels, the mask or the index.
            Self::CrossEntropy
            | Self::Attention { .. }
            | Self::Scatter { .. }
            | Self::Blend { .. } => first.is_float(),
            _ => first.is_float() && other == first,
        }
    }

    /// Given the shapes of an input and a weight, the convolution that this is, or is the transpose of:
    /// its window, its groups, and the shape of its own input.
    #[cfg(any(feature = "tuned", feature = "gpu"))]
    pub fn convolution(
        self,
        x: &[usize],
        weight: &[usize],
    ) -> Option<(Sliding, usize, [usize; 4])> {
        match self {
            Self::Conv { sliding, groups } => Some((sliding, groups, x.try_into().ok()?)),
            Self::ConvTranspose {
                sliding,
                groups,
                image,
            } => {
                let [down, across] = sliding.places(image);
                let input = [x[0], groups * weight[1], image[0], image[1]];
                (x == [x[0], weight[0], down, across]).then_some((sliding, groups, input))
            }
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::PackedLinear(_) => "packed_linear",
            Self::Rotate => "rotate",
            Self::Conv { .. } => "conv",
            Self::ConvTranspose { .. } => "conv_transpose",
            Self::MaxPool(_) => "max_pool",
            Self::AveragePool(_) => "avg_pool",
            Self::LayerNorm { .. } => "layer_norm",
            Self::RmsNorm { .. } => "rms_norm",
            Self::ChannelNorm { groups: None, .. } => "batch_norm",
            Self::ChannelNorm { .. } => "group_norm",
            Self::Elementwise(formula) => formula.facts().0,
            Self::Softmax { is_log: false, .. } => "softmax",
            Self::Softmax { .. } => "log_softmax",
            Self::Attention { .. } => "attention",
            Self::Lstm => "lstm",
            Self::Triangle { .. } => "triangle",
            Self::Scatter { .. } => "scatter",
            Self::Product { .. } => "prod",
            Self::SumOfPowers { .. } => "sum_of_powers",
            Self::Flip { .. } => "flip",
            Self::Pad(_) => "pad",
            Self::Blend { .. } => "blend",
            Self::Cumprod { .. } => "cumprod",
            Self::CrossEntropy => "cross_entropy",
            Self::AddScaled { .. } => "add_scaled",
            Self::Adam(_) => "adam",
        }
    }
}

/// A function of one element, or of a prediction and its target, that is composed of several primitives.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Formula {
    // These are primitives. Only their gradients are fused, which are found from their outputs.
    Relu,
    Sigmoid,
    Tanh,

    LeakyRelu(f64),
    Elu(f64),
    Silu,
    Gelu,
    GeluTanh,
    Softplus,
    /// A backend may decline any exponent.
    Power(i8),
    Rsqrt,
    SquaredError,
    Huber(f64),

    // Only the values of these are fused.
    /// The first bound is below the second. An infinite one holds nothing back.
    Clamp(f64, f64),
    Log1p,
    Expm1,
    Tan,
    Sign,
    Ceil,
    Round,
}

impl Formula {
    /// Its name, and about how many primitives it stands for, forward and backward.
    pub fn facts(self) -> (&'static str, [u64; 2]) {
        match self {
            Self::Relu => ("relu", [1, 2]),
            Self::Sigmoid => ("sigmoid", [1, 3]),
            Self::Tanh => ("tanh", [1, 3]),
            Self::LeakyRelu(_) => ("leaky_relu", [3, 4]),
            Self::Elu(_) => ("elu", [12, 11]),
            Self::Silu => ("silu", [2, 6]),
            Self::Gelu => ("gelu", [2, 8]),
            Self::GeluTanh => ("gelu_tanh", [9, 16]),
            Self::Softplus => ("softplus", [3, 5]),
            Self::Clamp(..) => ("clamp", [4, 0]),
            Self::Power(_) => ("pow", [1, 4]),
            Self::Rsqrt => ("rsqrt", [2, 5]),
            Self::SquaredError => ("squared_error", [2, 3]),
            Self::Huber(_) => ("huber", [8, 9]),
            Self::Log1p => ("log1p", [9, 0]),
            Self::Expm1 => ("expm1", [5, 0]),
            Self::Tan => ("tan", [3, 0]),
            Self::Sign => ("sign", [3, 0]),
            Self::Ceil => ("ceil", [3, 0]),
            Self::Round => ("round", [15, 0]),
        }
    }

    /// The numbers that it was given, and 0 for each that it lacks.
    pub fn numbers(self) -> [f64; 2] {
        match self {
            Self::LeakyRelu(number) | Self::Elu(number) | Self::Huber(number) => [number, 0.0],
            // No comparison with NaN is true.
            Self::Clamp(low, high) => {
                [low, high].map(|it| if it.is_finite() { it } else { f64::NAN })
            }
            _ => [0.0; 2],
        }
    }
}

/// A window, and the padding of the images that it slides over. It fits at least once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sliding {
    pub window: Window,
    pub padding: [usize; 2],
}

impl Sliding {
    pub fn places(&self, image: [usize; 2]) -> [usize; 2] {
        let padded = |a: usize| image[a].saturating_add(self.padding[a].saturating_mul(2));
        self.window.places([0, 1].map(padded))
    }
}

/// The parameter becomes `shrink × parameter − rate × mean / (√(mean square) / root + epsilon)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AdamStep {
    /// How much of the mean, and of the mean square, is kept: Adam's β₁ and β₂.
    pub betas: [f64; 2],
    pub shrink: f64,
    pub rate: f64,
    pub root: f64,
    pub epsilon: f64,
}

/// Those of the gradients for all the inputs that are `wanted`.
pub(super) fn only<T, C: FromIterator<T>>(all: impl IntoIterator<Item = T>, wanted: &[bool]) -> C {
    let marked = all.into_iter().zip(wanted);
    marked
        .filter_map(|(grad, wanted)| wanted.then_some(grad))
        .collect()
}
