//! Every public operation and layer. `../pytorch_sweep.py` has each one's twin, under the same name.
//!
//! A name is that of a method, a function or a type, perhaps with a word for a variant. The second
//! string describes the inputs, as [`cases`](super::cases) explains.

use matchstick::optim::{clip_grad_norm, clip_grad_value};
use matchstick::prelude::*;
use matchstick::tensor_ops::Window;

use super::cases::{Operation, along, clip, function, layer, optimizer, parts};

/// Two of one shape, and then a matrix with a row, a column and a number.
const PAIRS: &str = "rc rc | rc c | rc r1 | rc 1";
const POSITIVE_PAIRS: &str =
    "rc:positive rc:positive | rc:positive c:positive | rc:positive 1:positive";
/// A matrix along each axis, and a vector.
const SLICES: &str = "rc | z";
const HEADS: &str = "betf betf betf";

fn padded() -> ConvOptions<2> {
    ConvOptions::new().padding(1)
}

fn sides(x: &Tensor, change: fn(usize) -> usize) -> [usize; 2] {
    [2, 3].map(|axis| change(x.shape()[axis]))
}

/// Elementwise operations, reductions and products, which are also run in other types.
#[rustfmt::skip]
pub fn arithmetic() -> Vec<Operation> {
    let of_floats = [
        function("div", PAIRS, |x| &x[0] / &x[1]),
        function("pow", "rc:positive rc | rc:positive c", |x| x[0].pow(&x[1])),
        function("pow root", "rc:positive", |x| x[0].pow(-0.5)),
        function("pow fraction", "rc:positive", |x| x[0].pow(1.7)),
        function("atan2", PAIRS, |x| x[0].atan2(&x[1])),
        function("reciprocal", "rc:positive", |x| x[0].reciprocal()),
        function("sqrt", "rc:positive", |x| x[0].sqrt()),
        function("rsqrt", "rc:positive", |x| x[0].rsqrt()),
        function("exp", "rc", |x| x[0].exp()),
        function("expm1", "rc", |x| x[0].expm1()),
        function("log", "rc:positive", |x| x[0].log()),
        function("log1p", "rc:positive", |x| x[0].log1p()),
        function("sin", "rc", |x| x[0].sin()),
        function("cos", "rc", |x| x[0].cos()),
        function("tan", "rc:near_1", |x| x[0].tan()),
        function("atan", "rc", |x| x[0].atan()),
        function("tanh", "rc", |x| x[0].tanh()),
        function("erf", "rc", |x| x[0].erf()),
        function("sigmoid", "rc", |x| x[0].sigmoid()),
        function("logsigmoid", "rc", |x| x[0].logsigmoid()),
        function("softplus", "rc", |x| x[0].softplus()),
        function("leaky_relu", "rc", |x| x[0].leaky_relu(0.1)),
        function("elu", "rc", |x| x[0].elu(1.0)),
        function("silu", "rc", |x| x[0].silu()),
        function("gelu", "rc", |x| x[0].gelu()),
        function("gelu_tanh", "rc", |x| x[0].gelu_tanh()),
        function("floor", "rc", |x| x[0].floor()),
        function("ceil", "rc", |x| x[0].ceil()),
        function("round", "rc", |x| x[0].round()),
        function("isnan", "rc", |x| x[0].isnan()),
        along("mean", SLICES, |x, a| x[0].mean(a)),
        function("mean_all", "rc", |x| x[0].mean_all()),
        along("var", SLICES, |x, a| x[0].var(a)),
        along("var_with", "rc", |x, a| x[0].var_with(a, 0)),
        along("std", SLICES, |x, a| x[0].std(a)),
        along("std_with", "rc", |x, a| x[0].std_with(a, 0)),
        along("norm", SLICES, |x, a| x[0].norm(2, a)),
        along("norm 1", "rc", |x, a| x[0].norm(1, a)),
        along("logsumexp", SLICES, |x, a| x[0].logsumexp(a)),
        function("einsum", "betf betf", |x| Tensor::einsum("beqf,bekf->beqk", x)),
    ];
    let of_numbers = [
        function("add", PAIRS, |x| &x[0] + &x[1]),
        function("sub", PAIRS, |x| &x[0] - &x[1]),
        function("mul", PAIRS, |x| &x[0] * &x[1]),
        function("mul number", "rc", |x| &x[0] * 3),
        function("neg", "rc", |x| -&x[0]),
        function("pow square", "rc", |x| x[0].pow(2)),
        function("remainder", POSITIVE_PAIRS, |x| x[0].remainder(&x[1])),
        function("maximum", PAIRS, |x| x[0].maximum(&x[1])),
        function("minimum", PAIRS, |x| x[0].minimum(&x[1])),
        function("abs", "rc", |x| x[0].abs()),
        function("sign", "rc", |x| x[0].sign()),
        function("relu", "rc", |x| x[0].relu()),
        function("clamp", "rc", |x| x[0].clamp(-1, 1)),
        function("clamp_min", "rc", |x| x[0].clamp_min(1)),
        function("clamp_max", "rc", |x| x[0].clamp_max(1)),
        function("lt", PAIRS, |x| x[0].lt(&x[1])),
        function("le", "rc rc", |x| x[0].le(&x[1])),
        function("gt", "rc", |x| x[0].gt(0)),
        function("ge", "rc rc", |x| x[0].ge(&x[1])),
        function("eq", "rc rc", |x| x[0].eq(&x[1])),
        function("ne", "rc rc", |x| x[0].ne(&x[1])),
        function("if_else", "rc rc rc:mask", |x| x[2].if_else(&x[0], &x[1])),
        function("masked_fill", "rc rc:mask | rc c:mask", |x| x[0].masked_fill(&x[1], 0)),
        along("sum", SLICES, |x, a| x[0].sum(a)),
        function("sum channels", "nkhw", |x| x[0].sum([0, 2, 3])),
        function("sum_all", "rc", |x| x[0].sum_all()),
        along("prod", "rc:near_1", |x, a| x[0].prod(a)),
        along("amax", SLICES, |x, a| x[0].amax(a)),
        along("amin", "rc", |x, a| x[0].amin(a)),
        along("argmax", SLICES, |x, a| x[0].argmax(a)),
        along("argmin", "rc", |x, a| x[0].argmin(a)),
        along("cumsum", SLICES, |x, a| x[0].cumsum(a)),
        along("cumprod", "rc:near_1", |x, a| x[0].cumprod(a)),
        function("matmul", "mp pq | mp pq:transposed | betf beft | btd dd | rc c | r rc | z z", |x| x[0].matmul(&x[1])),
    ];
    let of_floats = of_floats.map(|it| it.also_in(&[DType::F64]));
    let of_numbers = of_numbers.map(|it| it.also_in(&[DType::F64, DType::I64]));
    of_floats.into_iter().chain(of_numbers).collect()
}

/// Making tensors, and moving or picking their elements.
#[rustfmt::skip]
pub fn arrangement() -> Vec<Operation> {
    vec![
        function("zeros", "rc:shape", |x| Tensor::zeros(x[0].shape())),
        function("ones", "rc:shape", |x| Tensor::ones(x[0].shape())),
        function("full", "rc:shape", |x| Tensor::full(x[0].shape(), 3.0)),
        function("zeros_like", "rc:shape", |x| x[0].zeros_like()),
        function("ones_like", "rc:shape", |x| x[0].ones_like()),
        function("full_like", "rc:shape", |x| x[0].full_like(3.0)),
        function("arange", "rc:shape", |x| Tensor::arange(0..x[0].size() as i64)),
        function("linspace", "rc:shape", |x| Tensor::linspace(0.0, 1.0, x[0].size())),
        function("eye", "r:shape", |x| Tensor::eye(x[0].size())),
        function("rand", "rc:shape", |x| Tensor::rand(x[0].shape())),
        function("randn", "rc:shape", |x| Tensor::randn(x[0].shape())),
        function("rand_like", "rc:shape", |x| x[0].rand_like()),
        function("randn_like", "rc:shape", |x| x[0].randn_like()),
        function("randint", "rc:shape", |x| Tensor::randint(0..100, x[0].shape())),
        function("randperm", "rc:shape", |x| Tensor::randperm(x[0].size())),
        function("multinomial", "rc:positive", |x| x[0].multinomial(4)),
        function("to_dtype", "rc", |x| x[0].to_dtype(DType::F64)),
        function("to_dtype integers", "rc", |x| x[0].to_dtype(DType::I64)),
        function("to_dtype mask", "rc:mask", |x| x[0].to_dtype(DType::F32)),
        function("contiguous", "rc | nkhw:transposed", |x| x[0].contiguous()),
        function("permute", "nkhw", |x| x[0].permute([0, 2, 3, 1])),
        function("transpose", "rc", |x| x[0].transpose(0, 1)),
        function("reshape", "rc", |x| x[0].reshape([4, -1])),
        function("flatten", "nkhw", |x| x[0].flatten(1)),
        function("expand", "rc", |x| x[0].expand([4, -1, -1])),
        function("squeeze", "1rc", |x| x[0].squeeze(0)),
        function("unsqueeze", "rc", |x| x[0].unsqueeze(1)),
        along("slice", "rc", |x, a| x[0].slice(a, 1, -1, 2)),
        along("narrow", "rc", |x, a| x[0].narrow(a, 2, x[0].shape()[a] / 2)),
        along("select", "rc", |x, a| x[0].select(a, 3)),
        function("i", "nkhw", |x| x[0].i((1, 2..5))),
        function("diagonal", "rc", |x| x[0].diagonal(0, 0, 1)),
        parts("unbind", "btd", |x, a| x[0].unbind(a)),
        parts("chunk", "rc", |x, a| x[0].chunk::<4>(a).into()),
        parts("split", "rc", |x, a| x[0].split(x[0].shape()[a] / 2, a)),
        along("cat", "rc rc", |x, a| Tensor::cat(x, a)),
        along("stack", "rc rc", |x, a| Tensor::stack(x, a + 1)),
        function("pad", "nkhw", |x| x[0].pad(&[(1, 1), (1, 1)])),
        along("spread", "rc", |x, a| x[0].spread(a, 1, 2, 2 * x[0].shape()[a])),
        along("flip", "rc", |x, a| x[0].flip(a)),
        along("roll", "rc", |x, a| x[0].roll(5, a)),
        along("repeat", "rc", |x, a| x[0].repeat([2 - a, 1 + a])),
        along("repeat_interleave", "rc", |x, a| x[0].repeat_interleave(2, a)),
        function("tril", "rc | bett", |x| x[0].tril(0)),
        function("triu", "rc", |x| x[0].triu(1)),
        along("gather", "rc rc:index", |x, a| x[0].gather(a, &x[1])),
        along("index_select", "rc r:index", |x, a| x[0].index_select(a, &x[1])),
        function("embedding", "cd bt:index", |x| x[0].embedding(&x[1])),
        along("scatter", "rc rc rc:index", |x, a| x[0].scatter(a, &x[2], &x[1])),
        along("scatter_add", "rc rc rc:index", |x, a| x[0].scatter_add(a, &x[2], &x[1])),
        function("one_hot", "r:index", |x| x[0].one_hot(x[0].size())),
        function("nonzero", "rc:mask", |x| x[0].nonzero()),
        function("masked_select", "rc rc:mask", |x| x[0].masked_select(&x[1])),
        along("sort", "rc", |x, a| x[0].sort(a, false).0),
        along("argsort", "rc", |x, a| x[0].argsort(a, true)),
        along("topk", "rc", |x, a| x[0].topk(5, a).0),
        function("and", "rc:mask rc:mask", |x| &x[0] & &x[1]),
        function("or", "rc:mask rc:mask", |x| &x[0] | &x[1]),
        function("xor", "rc:mask rc:mask", |x| &x[0] ^ &x[1]),
        function("not", "rc:mask", |x| !&x[0]),
        along("any", "rc:mask", |x, a| x[0].any(a)),
        along("all", "rc:mask", |x, a| x[0].all(a)),
    ]
}

/// What networks are made of, and what trains them.
#[rustfmt::skip]
pub fn networks() -> Vec<Operation> {
    vec![
        along("softmax", "rc | s9", |x, a| x[0].softmax(a)),
        along("log_softmax", "rc | s9", |x, a| x[0].log_softmax(a)),
        function("layer_norm", "rc c c", |x| x[0].layer_norm(&x[1], &x[2], 1e-5)),
        function("rms_norm", "rc c", |x| x[0].rms_norm(&x[1], 1e-5)),
        function("batch_norm", "nkhw k k | rc c c", |x| x[0].batch_norm(&x[1], &x[2], 1e-5)),
        function("group_norm", "nkhw k k", |x| x[0].group_norm(4, &x[1], &x[2], 1e-5)),
        function("conv1d", "bdt dd3", |x| x[0].conv1d(&x[1], ConvOptions::new().padding(1))),
        function("conv2d", "nkhw kk33 | n3hw k355 | nd44 dd33", |x| x[0].conv2d(&x[1], padded())),
        function("conv2d 1x1", "nkhw kk11", |x| x[0].conv2d(&x[1], ConvOptions::new())),
        function("conv2d strided", "nkhw kk33", |x| x[0].conv2d(&x[1], padded().stride(2))),
        function("conv2d dilated", "nkhw kk33", |x| x[0].conv2d(&x[1], padded().dilation(2))),
        function("conv2d grouped", "nkhw k433", |x| x[0].conv2d(&x[1], padded().groups(x[0].shape()[1] / 4))),
        function("conv2d depthwise", "nkhw k133", |x| x[0].conv2d(&x[1], padded().groups(x[0].shape()[1]))),
        function("conv_transpose2d", "nkhw k844", |x| x[0].conv_transpose2d(&x[1], padded().stride(2), 0)),
        function("im2col", "nkhw", |x| x[0].im2col(Window::new([2, 2], [1, 1], [1, 1]))),
        function("max_pool2d", "nkhw", |x| x[0].max_pool2d(3, 2, 1)),
        function("avg_pool2d", "nkhw", |x| x[0].avg_pool2d(3, 2, 1)),
        function("adaptive_avg_pool2d", "nkhw", |x| x[0].adaptive_avg_pool2d(7)),
        function("interpolate nearest", "nkhw", |x| x[0].interpolate(sides(&x[0], |n| n * 3 / 2), Interpolation::Nearest)),
        function("interpolate bilinear", "nkhw", |x| x[0].interpolate(sides(&x[0], |n| n * 3 / 2), Interpolation::Bilinear)),
        function("interpolate bicubic", "nkhw", |x| x[0].interpolate(sides(&x[0], |n| n / 2), Interpolation::BicubicAntialiased)),
        function("attention", "betf betf betf | betf b2tf b2tf | be1f b2tf b2tf", |x| x[0].attention(&x[1], &x[2], Mask::None)),
        function("attention causal", HEADS, |x| x[0].attention(&x[1], &x[2], Mask::Causal)),
        function("attention masked", "betf betf betf tt:mask | betf betf betf b11t:mask", |x| x[0].attention(&x[1], &x[2], &x[3])),
        function("attention_weights", "betf betf", |x| x[0].attention_weights(&x[1], Mask::None)),
        function("mse_loss", "rc rc:target", |x| mse_loss(&x[0], &x[1])),
        function("l1_loss", "rc rc:target", |x| l1_loss(&x[0], &x[1])),
        function("huber_loss", "rc rc:target", |x| huber_loss(&x[0], &x[1], 1.0)),
        function("bce_with_logits", "rc rc:target", |x| bce_with_logits(&x[0], &x[1])),
        function("cross_entropy", "rc r:label | s9 s:label", |x| cross_entropy(&x[0], &x[1])),
        function("CrossEntropyLoss", "rc r:label", |x| CrossEntropyLoss::new().label_smoothing(0.1).forward(&x[0], &x[1])),
        layer("Identity", "rc", |_| Box::new(Identity)),
        layer("Relu", "nkhw", |_| Box::new(Relu)),
        layer("Sigmoid", "nkhw", |_| Box::new(Sigmoid)),
        layer("Tanh", "nkhw", |_| Box::new(Tanh)),
        layer("Gelu", "btd", |_| Box::new(Gelu)),
        layer("GeluTanh", "btd", |_| Box::new(GeluTanh)),
        layer("Silu", "nkhw", |_| Box::new(Silu)),
        layer("Dropout", "btd", |_| Box::new(Dropout::new(0.1))),
        layer("Flatten", "nkhw", |_| Box::new(Flatten)),
        layer("Linear", "btd | 1p | 8p", |s| Box::new(Linear::new(s[s.len() - 1], s[s.len() - 1]))),
        layer("Projection", "btd", |s| Box::new(Projection::new(s[2], 2 * s[2]))),
        layer("Sequential", "mp", |s| Box::new(Sequential::new().then(Linear::new(s[1], 64)).then(Relu))),
        layer("Embedding", "bt:index", |s| Box::new(Embedding::new(8 * s[1], s[1]))),
        layer("Conv1d", "bdt", |s| Box::new(Conv1d::new(s[1], 32, 5))),
        layer("Conv2d", "nkhw", |s| Box::new(Conv2d::new(s[1], 32, 3))),
        layer("ConvTranspose2d", "nkhw", |s| Box::new(ConvTranspose2d::with_options(s[1], 16, 2, ConvOptions::new().stride(2)))),
        layer("MaxPool2d", "nkhw", |_| Box::new(MaxPool2d::new(2))),
        layer("AvgPool2d", "nkhw", |_| Box::new(AvgPool2d::new(2))),
        layer("AdaptiveAvgPool2d", "nkhw", |_| Box::new(AdaptiveAvgPool2d::new(1))),
        layer("ZeroPad2d", "nkhw", |_| Box::new(ZeroPad2d::new(2))),
        layer("Upsample", "nkhw", |_| Box::new(Upsample::new(2))),
        layer("BatchNorm", "nkhw", |s| Box::new(BatchNorm::new(s[1]))),
        layer("BatchNorm evaluating", "nkhw", |s| { let norm = BatchNorm::new(s[1]); norm.eval(); Box::new(norm) }),
        layer("GroupNorm", "nkhw", |s| Box::new(GroupNorm::new(8, s[1]))),
        layer("LayerNorm", "btd", |s| Box::new(LayerNorm::new(s[2]))),
        layer("RmsNorm", "btd", |s| Box::new(RmsNorm::new(s[2]))),
        layer("MultiheadAttention", "btd", |s| Box::new(MultiheadAttention::new(s[2], 4, Mask::None))),
        layer("Lstm", "btd", |s| Box::new(Lstm::new(s[2], s[2] / 2))),
        layer("Gru", "btd", |s| Box::new(Gru::new(s[2], s[2] / 2))),
        clip("clip_grad_norm", |grads, parameters| _ = clip_grad_norm(grads, parameters, 1.0)),
        clip("clip_grad_value", |grads, parameters| clip_grad_value(grads, parameters, 0.5)),
        optimizer("Sgd", |p| Box::new(Sgd::new([p], 0.01).momentum(0.9))),
        optimizer("Adam", |p| Box::new(Adam::new([p], 0.01))),
        optimizer("AdamW", |p| Box::new(AdamW::new([p], 0.01))),
    ]
}

pub fn all() -> Vec<Operation> {
    [arithmetic(), arrangement(), networks()]
        .into_iter()
        .flatten()
        .collect()
}
