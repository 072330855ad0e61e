//! PyTorch's operations, by name, in matchstick's terms.

use matchstick::prelude::*;
use serde_json::{Value, json};

use crate::case::number;

/// The result of one step, or `None` if there is no operation of that name.
pub fn apply(op: &str, inputs: &[&Tensor], args: &[Value]) -> Option<Tensor> {
    let x = inputs[0];
    let int = |i: usize| args[i].as_i64().expect("an integer");
    let ints = |i: usize| match &args[i] {
        Value::Array(list) => list
            .iter()
            .map(|n| n.as_i64().expect("an integer"))
            .collect(),
        _ => vec![int(i)],
    };
    let or = |i: usize, absent: f64| {
        args.get(i)
            .filter(|arg| !arg.is_null())
            .map_or(absent, number)
    };
    // A Python integer leaves a tensor of integers as it is, where an f64 would make floats of it.
    let other = || match inputs.get(1) {
        Some(&tensor) => tensor.clone(),
        None if args[0].is_i64() || x.dtype().is_float() => x.full_like(number(&args[0])),
        None => Tensor::full((), number(&args[0])),
    };
    // A pool with no stride moves by its own size.
    let stride = || sizes::<2>(&args[usize::from(!args[1].is_null() && args[1] != json!([]))]);
    let size = |i: usize| sizes::<1>(&args[i])[0];
    // To PyTorch, an empty list of axes means all of them.
    let axes = |i: usize| {
        let axes: Option<Vec<i64>> = Some(ints(i)).filter(|axes| !axes.is_empty());
        axes.unwrap_or_else(|| (0..x.dims() as i64).collect())
    };
    macro_rules! reduce {
        ($method:ident) => {
            match args.get(1) {
                Some(Value::Bool(true)) => x.$method(keepdim(axes(0))),
                _ => x.$method(axes(0)),
            }
        };
    }
    Some(match op {
        "neg" => -x,
        "abs" => x.abs(),
        "exp" => x.exp(),
        "log" => x.log(),
        "sqrt" => x.sqrt(),
        "reciprocal" => x.reciprocal(),
        "sin" => x.sin(),
        "cos" => x.cos(),
        "tanh" => x.tanh(),
        "sigmoid" => x.sigmoid(),
        "relu" => x.relu(),
        "gelu" => x.gelu(),
        "gelu_tanh" => x.gelu_tanh(),
        "silu" => x.silu(),
        "logsigmoid" => x.logsigmoid(),
        "leaky_relu" => x.leaky_relu(or(0, 0.01)),
        "clamp" => x.clamp(or(0, f64::NEG_INFINITY), or(1, f64::INFINITY)),
        "add" => x + other(),
        "sub" => x - other(),
        "mul" => x * other(),
        "div" => x / other(),
        "pow_scalar" if args[0].is_f64() => x.pow(number(&args[0])),
        "pow" | "pow_scalar" => x.pow(other()),
        "maximum" => x.maximum(other()),
        "minimum" => x.minimum(other()),
        "lt" => x.lt(other()),
        "gt" => x.gt(other()),
        "eq" => x.eq(other()),
        "where" => x.if_else(inputs[1], inputs[2]),
        "masked_fill" => x.masked_fill(inputs[1], number(&args[0])),
        "tril" => x.tril(or(0, 0.0) as isize),
        "sum" => reduce!(sum),
        "mean" => reduce!(mean),
        "var" => reduce!(var),
        "amax" => reduce!(amax),
        "amin" => reduce!(amin),
        "logsumexp" => reduce!(logsumexp),
        "prod" => reduce!(prod),
        "argmax" => x.argmax(int(0)),
        "cumsum" => x.cumsum(int(0)),
        "softmax" => x.softmax(int(0)),
        "log_softmax" => x.log_softmax(int(0)),
        "permute" => x.permute(ints(0)),
        "transpose" => x.transpose(int(0), int(1)),
        "reshape" => x.reshape(ints(0)),
        "squeeze" => x.squeeze(int(0)),
        "unsqueeze" => x.unsqueeze(int(0)),
        "expand" => x.expand(ints(0)),
        "repeat" => x.repeat(ints(0)),
        "flip" => x.flip(ints(0)),
        "slice" => {
            let (start, end) = (or(1, 0.0) as i64, or(2, f64::INFINITY) as i64);
            x.slice(int(0), start, end, int(3).max(0) as usize)
        }
        "pad" => {
            let pair = |pair: &[i64]| (pair[0] as isize, pair[1] as isize);
            x.pad(&ints(0).chunks(2).map(pair).collect::<Vec<_>>())
        }
        "cat" => Tensor::cat(inputs, int(0)),
        "stack" => Tensor::stack(inputs, int(0)),
        "gather" => x.gather(int(0), inputs[1]),
        "index_select" => x.index_select(int(0), inputs[1]),
        "matmul" => x.matmul(inputs[1]),
        "cross_entropy" => cross_entropy(x, inputs[1]),
        "mse_loss" => mse_loss(x, inputs[1]),
        "bce_with_logits" => bce_with_logits(x, inputs[1]),
        "embedding" => inputs[1].embedding(x),
        "layer_norm" => x.layer_norm(inputs[1], inputs[2], number(&args[0])),
        "batch_norm" => x.batch_norm(inputs[1], inputs[2], number(&args[0])),
        "conv1d" => x.conv1d(inputs[1], conv_options(args)),
        "conv2d" => x.conv2d(inputs[1], conv_options(args)),
        "max_pool2d" => x.max_pool2d(sizes(&args[0]), stride(), sizes(&args[2])),
        "avg_pool2d" => x.avg_pool2d(sizes(&args[0]), stride(), sizes(&args[2])),
        "attention" if args[0] == true => x.attention(inputs[1], inputs[2], Mask::Causal),
        "attention" => x.attention(inputs[1], inputs[2], Mask::None),
        "attention_masked" => x.attention(inputs[1], inputs[2], inputs[3]),
        "log1p" => x.log1p(),
        "expm1" => x.expm1(),
        "rsqrt" => x.rsqrt(),
        "erf" => x.erf(),
        "sign" => x.sign(),
        "floor" => x.floor(),
        "ceil" => x.ceil(),
        "round" => x.round(),
        "tan" => x.tan(),
        "atan" => x.atan(),
        "atan2" => x.atan2(other()),
        "remainder" => x.remainder(other()),
        "isnan" => x.isnan(),
        "softplus" => x.softplus(),
        "elu" => x.elu(or(0, 1.0)),
        "argmin" => x.argmin(int(0)),
        "triu" => x.triu(or(0, 0.0) as isize),
        "roll" => x.roll(int(0), int(1)),
        "repeat_interleave" => x.repeat_interleave(size(0), int(1)),
        "diagonal" => x.diagonal(int(0) as isize, int(1), int(2)),
        "std" if args[1] == true => x.std_with(keepdim(axes(0)), size(2)),
        "std" => x.std_with(axes(0), size(2)),
        "norm" if args[2] == true => x.norm(number(&args[0]), keepdim(axes(1))),
        "norm" => x.norm(number(&args[0]), axes(1)),
        "any" => x.any(int(0)),
        "all" => x.all(int(0)),
        "cumprod" => x.cumprod(int(0)),
        "sort" => x.sort(int(0), args[1] == true).0,
        "argsort" => x.argsort(int(0), args[1] == true),
        "topk" => x.topk(size(0), int(1)).0,
        "one_hot" => x.one_hot(size(0)),
        "scatter" => x.scatter(int(0), inputs[1], inputs[2]),
        "scatter_add" => x.scatter_add(int(0), inputs[1], inputs[2]),
        "masked_select" => x.masked_select(inputs[1]),
        "nonzero" => x.nonzero(),
        "einsum" => Tensor::einsum(args[0].as_str()?, inputs),
        "conv_transpose2d" => {
            let options = ConvOptions::new().stride(sizes(&args[0]));
            let options = options.padding(sizes(&args[1])).groups(size(3));
            x.conv_transpose2d(inputs[1], options, sizes(&args[2]))
        }
        "interpolate" => match args[1].as_str()? {
            "nearest" => x.interpolate(sizes(&args[0]), Interpolation::Nearest),
            "bilinear" => x.interpolate(sizes(&args[0]), Interpolation::Bilinear),
            _ => return None,
        },
        "bicubic_antialiased" => x.interpolate(sizes(&args[0]), Interpolation::BicubicAntialiased),
        "adaptive_avg_pool2d" => x.adaptive_avg_pool2d(sizes(&args[0])),
        "group_norm" => x.group_norm(size(0), inputs[1], inputs[2], number(&args[1])),
        "rms_norm" => x.rms_norm(inputs[1], number(&args[0])),
        "cross_entropy_with" => cross_entropy_loss(args)?.forward(x, inputs[1]),
        "l1_loss" => l1_loss(x, inputs[1]),
        "huber_loss" => huber_loss(x, inputs[1], number(&args[0])),
        _ => return None,
    })
}

/// One size for each of `N` axes, from a list or from one for all.
fn sizes<const N: usize>(arg: &Value) -> [usize; N] {
    let list = arg
        .as_array()
        .map_or(std::slice::from_ref(arg), Vec::as_slice);
    // The library's types rule these out, so they are refused here.
    assert!(
        list.len() == 1 || list.len() == N,
        "cannot use {arg} for {N} axes"
    );
    std::array::from_fn(|axis| match list[axis % list.len()].as_u64() {
        Some(size) => size as usize,
        None => panic!("cannot use {arg}: a size is negative"),
    })
}

fn cross_entropy_loss(args: &[Value]) -> Option<CrossEntropyLoss> {
    let loss = CrossEntropyLoss::new().reduction(match args[0].as_str()? {
        "mean" => Reduction::Mean,
        "sum" => Reduction::Sum,
        "none" => Reduction::None,
        _ => return None,
    });
    let loss = loss.label_smoothing(number(&args[1]));
    let Some(weights) = args[2].as_array() else {
        return Some(loss);
    };
    let weights = || Tensor::from_vec(weights.iter().map(number).collect(), weights.len());
    Some(loss.weight(&with_device(Device::Cpu, weights)))
}

fn conv_options<const N: usize>(args: &[Value]) -> ConvOptions<N> {
    let [stride, padding, dilation] = [0, 1, 2].map(|i| sizes::<N>(&args[i]));
    let options = ConvOptions::new().stride(stride).padding(padding);
    options.dilation(dilation).groups(sizes::<1>(&args[3])[0])
}
