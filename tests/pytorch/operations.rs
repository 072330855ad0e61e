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
    macro_rules! reduce {
        ($method:ident) => {{
            // To PyTorch, an empty list of axes means all of them.
            let axes = Some(ints(0)).filter(|axes| !axes.is_empty());
            let axes = axes.unwrap_or_else(|| (0..x.dims() as i64).collect());
            match args.get(1) {
                Some(Value::Bool(true)) => x.$method(keepdim(axes)),
                _ => x.$method(axes),
            }
        }};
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

fn conv_options<const N: usize>(args: &[Value]) -> ConvOptions<N> {
    let [stride, padding, dilation] = [0, 1, 2].map(|i| sizes::<N>(&args[i]));
    let options = ConvOptions::new().stride(stride).padding(padding);
    options.dilation(dilation).groups(sizes::<1>(&args[3])[0])
}
