#!/usr/bin/env python3
"""PyTorch's side of the sweep.

It reads the lines that `cargo bench --bench sweep` prints, and answers each with PyTorch's time for the
same case, in ms. RAYON_NUM_THREADS sets its threads too.
"""

import functools
import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from pytorch_workloads import median_ms
from torch import Tensor, nn

Function = Callable[..., Any]


def spread(x: Tensor, a: int) -> Tensor:
    whole = x.new_zeros(x.shape[0] * (2 - a), x.shape[1] * (1 + a))
    return whole.slice_scatter(x, a, 1, None, 2)


def resized(mode: str, factor: float, **options: bool) -> Function:
    return lambda x: F.interpolate(x, [int(n * factor) for n in x.shape[2:]], mode=mode, **options)


def attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None) -> Tensor:
    return F.scaled_dot_product_attention(q, k, v, mask, enable_gqa=k.shape[1] < q.shape[1])


SAME_NAME = """add sub mul div neg pow atan2 remainder maximum minimum reciprocal sqrt rsqrt exp expm1
log log1p sin cos tan atan tanh erf sigmoid floor ceil round isnan abs sign relu lt le ge eq ne matmul
zeros_like ones_like rand_like randn_like nonzero masked_select tril"""
IN_FUNCTIONAL = "logsigmoid softplus elu silu gelu mse_loss l1_loss huber_loss cross_entropy"

# fmt: off
FUNCTIONS: dict[str, Function] = {
    **{name: getattr(torch, name) for name in SAME_NAME.split()},
    **{name: getattr(F, name) for name in IN_FUNCTIONAL.split()},
    "mul number": lambda x: x * 3,
    "pow square": lambda x: x.pow(2),
    "pow root": lambda x: x.pow(-0.5),
    "pow fraction": lambda x: x.pow(1.7),
    "leaky_relu": lambda x: F.leaky_relu(x, 0.1),
    "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
    "clamp": lambda x: x.clamp(-1, 1),
    "clamp_min": lambda x: x.clamp_min(1),
    "clamp_max": lambda x: x.clamp_max(1),
    "gt": lambda x: x > 0,
    "if_else": lambda x, y, mask: torch.where(mask, x, y),
    "masked_fill": lambda x, mask: x.masked_fill(mask, 0),
    "sum channels": lambda x: x.sum((0, 2, 3)),
    "sum_all": torch.sum,
    "mean_all": torch.mean,
    "einsum": lambda x, y: torch.einsum("beqf,bekf->beqk", x, y),
    "zeros": lambda x: torch.zeros(x.shape),
    "ones": lambda x: torch.ones(x.shape),
    "full": lambda x: torch.full(x.shape, 3.0),
    "full_like": lambda x: torch.full_like(x, 3.0),
    "arange": lambda x: torch.arange(x.numel()),
    "linspace": lambda x: torch.linspace(0, 1, x.numel()),
    "eye": lambda x: torch.eye(x.numel()),
    "rand": lambda x: torch.rand(x.shape),
    "randn": lambda x: torch.randn(x.shape),
    "randint": lambda x: torch.randint(100, x.shape),
    "randperm": lambda x: torch.randperm(x.numel()),
    "multinomial": lambda x: x.multinomial(4, replacement=True),
    "to_dtype": Tensor.double,
    "to_dtype integers": Tensor.long,
    "to_dtype mask": Tensor.float,
    "contiguous": Tensor.contiguous,
    "permute": lambda x: x.permute(0, 2, 3, 1),
    "transpose": lambda x: x.transpose(0, 1),
    "reshape": lambda x: x.reshape(4, -1),
    "flatten": lambda x: x.flatten(1),
    "expand": lambda x: x.expand(4, -1, -1),
    "squeeze": lambda x: x.squeeze(0),
    "unsqueeze": lambda x: x.unsqueeze(1),
    "i": lambda x: x[1, 2:5],
    "diagonal": torch.diagonal,
    "pad": lambda x: F.pad(x, (1, 1, 1, 1)),
    "triu": lambda x: x.triu(1),
    "embedding": lambda x, ids: F.embedding(ids, x),
    "one_hot": lambda x: F.one_hot(x, x.numel()),
    "and": torch.bitwise_and,
    "or": torch.bitwise_or,
    "xor": torch.bitwise_xor,
    "not": torch.bitwise_not,
    "layer_norm": lambda x, w, b: F.layer_norm(x, w.shape, w, b),
    "rms_norm": lambda x, w: F.rms_norm(x, w.shape, w, 1e-5),
    "batch_norm": lambda x, w, b: F.batch_norm(x, None, None, w, b, training=True),
    "group_norm": lambda x, w, b: F.group_norm(x, 4, w, b),
    "conv1d": lambda x, w: F.conv1d(x, w, padding=1),
    "conv2d": lambda x, w: F.conv2d(x, w, padding=1),
    "conv2d 1x1": F.conv2d,
    "conv2d strided": lambda x, w: F.conv2d(x, w, padding=1, stride=2),
    "conv2d dilated": lambda x, w: F.conv2d(x, w, padding=1, dilation=2),
    "conv2d grouped": lambda x, w: F.conv2d(x, w, padding=1, groups=x.shape[1] // 4),
    "conv2d depthwise": lambda x, w: F.conv2d(x, w, padding=1, groups=x.shape[1]),
    "conv_transpose2d": lambda x, w: F.conv_transpose2d(x, w, padding=1, stride=2),
    "im2col": lambda x: F.unfold(x, 2),
    "max_pool2d": lambda x: F.max_pool2d(x, 3, 2, 1),
    "avg_pool2d": lambda x: F.avg_pool2d(x, 3, 2, 1),
    "adaptive_avg_pool2d": lambda x: F.adaptive_avg_pool2d(x, 7),
    "interpolate nearest": resized("nearest", 1.5),
    "interpolate bilinear": resized("bilinear", 1.5),
    "interpolate bicubic": resized("bicubic", 0.5, antialias=True),
    "attention": attention,
    "attention causal": lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True),
    "attention masked": attention,
    "attention_weights": lambda q, k: (q / q.shape[-1] ** 0.5 @ k.mT).softmax(-1),
    "bce_with_logits": F.binary_cross_entropy_with_logits,
    "CrossEntropyLoss": nn.CrossEntropyLoss(label_smoothing=0.1),
}

ALONG_SAME_NAME = """sum mean var std prod amax amin argmax argmin cumsum cumprod logsumexp any all softmax
log_softmax unbind"""

# These take the axis last.
ALONG: dict[str, Function] = {
    **{name: getattr(torch, name) for name in ALONG_SAME_NAME.split()},
    "var_with": lambda x, a: x.var(a, correction=0),
    "std_with": lambda x, a: x.std(a, correction=0),
    "norm": lambda x, a: torch.linalg.vector_norm(x, 2, a),
    "norm 1": lambda x, a: torch.linalg.vector_norm(x, 1, a),
    "slice": lambda x, a: x[:, 1:-1:2] if a else x[1:-1:2],
    "narrow": lambda x, a: x.narrow(a, 2, x.shape[a] // 2),
    "select": lambda x, a: x.select(a, 3),
    "chunk": lambda x, a: x.chunk(4, a),
    "split": lambda x, a: x.split(x.shape[a] // 2, a),
    "cat": lambda x, y, a: torch.cat([x, y], a),
    "stack": lambda x, y, a: torch.stack([x, y], a + 1),
    "spread": spread,
    "flip": Tensor.flip,
    "roll": lambda x, a: x.roll(5, a),
    "repeat": lambda x, a: x.repeat(2 - a, 1 + a),
    "repeat_interleave": lambda x, a: x.repeat_interleave(2, a),
    "gather": lambda x, index, a: x.gather(a, index),
    "index_select": lambda x, index, a: x.index_select(a, index),
    "scatter": lambda x, y, index, a: x.scatter(a, index, y),
    "scatter_add": lambda x, y, index, a: x.scatter_add(a, index, y),
    "sort": lambda x, a: x.sort(dim=a, stable=True)[0],
    "argsort": lambda x, a: x.argsort(dim=a, descending=True, stable=True),
    "topk": lambda x, a: x.topk(5, a)[0],
}

# These take the input's shape.
LAYERS: dict[str, Callable[[list[int]], nn.Module]] = {
    "Identity": lambda s: nn.Identity(),
    "Relu": lambda s: nn.ReLU(),
    "Sigmoid": lambda s: nn.Sigmoid(),
    "Tanh": lambda s: nn.Tanh(),
    "Gelu": lambda s: nn.GELU(),
    "GeluTanh": lambda s: nn.GELU("tanh"),
    "Silu": lambda s: nn.SiLU(),
    "Dropout": lambda s: nn.Dropout(0.1),
    "Flatten": lambda s: nn.Flatten(),
    "Linear": lambda s: nn.Linear(s[-1], s[-1]),
    "Projection": lambda s: nn.Linear(s[2], 2 * s[2], bias=False),
    "Sequential": lambda s: nn.Sequential(nn.Linear(s[1], 64), nn.ReLU()),
    "Embedding": lambda s: nn.Embedding(8 * s[1], s[1]),
    "Conv1d": lambda s: nn.Conv1d(s[1], 32, 5),
    "Conv2d": lambda s: nn.Conv2d(s[1], 32, 3),
    "ConvTranspose2d": lambda s: nn.ConvTranspose2d(s[1], 16, 2, 2),
    "MaxPool2d": lambda s: nn.MaxPool2d(2),
    "AvgPool2d": lambda s: nn.AvgPool2d(2),
    "AdaptiveAvgPool2d": lambda s: nn.AdaptiveAvgPool2d(1),
    "ZeroPad2d": lambda s: nn.ZeroPad2d(2),
    "Upsample": lambda s: nn.Upsample(scale_factor=2),
    "BatchNorm": lambda s: nn.BatchNorm2d(s[1]),
    "BatchNorm evaluating": lambda s: nn.BatchNorm2d(s[1]).eval(),
    "GroupNorm": lambda s: nn.GroupNorm(8, s[1]),
    "LayerNorm": lambda s: nn.LayerNorm(s[2]),
    "RmsNorm": lambda s: nn.RMSNorm(s[2]),
    "MultiheadAttention": lambda s: nn.MultiheadAttention(s[2], 4, batch_first=True),
    "Lstm": lambda s: nn.LSTM(s[2], s[2] // 2, batch_first=True),
    "Gru": lambda s: nn.GRU(s[2], s[2] // 2, batch_first=True),
}

OPTIMIZERS: dict[str, Function] = {
    "Sgd": lambda p: torch.optim.SGD([p], 0.01, momentum=0.9, fused=True),
    "Adam": lambda p: torch.optim.Adam([p], 0.01, fused=True),
    "AdamW": lambda p: torch.optim.AdamW([p], 0.01, fused=True),
}

CLIPS: dict[str, Function] = {
    "clip_grad_norm": lambda p: nn.utils.clip_grad_norm_(p, 1.0),
    "clip_grad_value": lambda p: nn.utils.clip_grad_value_(p, 0.5),
}
# fmt: on


@functools.lru_cache(maxsize=32)
def numbers(
    shape: tuple[int, ...], holds: str, bound: int, dtype: torch.dtype, _place: int
) -> Tensor:
    """Drawing takes longer than most operations, so cases share. No two inputs of one case do."""
    scale = 1 if dtype.is_floating_point else 100
    makers: dict[str, Callable[[], Tensor]] = {
        "shape": lambda: torch.empty(shape),
        "mask": lambda: torch.rand(shape) < 0.5,
        "index": lambda: torch.randint(bound, shape),
        "label": lambda: torch.randint(bound, shape),
        "target": lambda: torch.rand(shape),
        "positive": lambda: ((torch.rand(shape) + 0.5) * scale).to(dtype),
        "near_1": lambda: (torch.rand(shape) * 0.01 + 1).to(dtype),
        "": lambda: (torch.randn(shape) * scale).to(dtype),
    }
    return makers[holds]()


def draw(place: int, case: dict[str, Any]) -> Tensor:
    """An input, as `Input::draw` in sweep/cases.rs makes it."""
    described = case["inputs"][place]
    shape, holds, layout = list(described["shape"]), described["holds"], described["layout"]
    dtype = {"f32": torch.float32, "f64": torch.float64, "i64": torch.int64}[case["dtype"]]
    if layout == "transposed":
        shape[-2:] = shape[-1], shape[-2]
    elif layout == "broadcast":
        shape[0] = 1
    x = numbers(
        tuple(shape), holds, described["bound"] * (holds in ("index", "label")), dtype, place
    )
    x = x.mT if layout == "transposed" else x.expand(described["shape"])
    return x.detach().requires_grad_(case["gradient"] and holds in ("", "positive", "near_1"))


def prepare(case: dict[str, Any]) -> Callable[[], Any]:
    """One call, which gives its results and then any gradients."""
    name, axis = case["operation"], case["axis"]
    inputs = [draw(place, case) for place in range(len(case["inputs"]))]
    leaves = [x for x in inputs if x.requires_grad]
    if name in CLIPS:
        parameter = nn.Parameter(inputs[0])
        parameter.grad = inputs[0].clone()
        return lambda: (CLIPS[name](parameter), parameter)[1]
    if name in OPTIMIZERS:
        parameter = nn.Parameter(inputs[0].clone())
        parameter.grad, optimizer = inputs[1], OPTIMIZERS[name](parameter)
        return lambda: optimizer.step() or parameter
    function: Function
    arguments: list[Any] = [*inputs, axis] if name in ALONG else inputs
    if name in LAYERS:
        layer = function = LAYERS[name](list(inputs[0].shape))
        leaves += layer.parameters()
        if name == "MultiheadAttention":
            function = lambda x: layer(x, x, x, need_weights=False)[0]
        elif name in ("Lstm", "Gru"):
            function = lambda x: layer(x)[0]
    else:
        function = ALONG.get(name) or FUNCTIONS[name]
    if not case["gradient"]:
        return lambda: function(*arguments)

    def forward() -> Tensor:
        output = function(*arguments)
        return torch.stack(output) if isinstance(output, tuple) else output

    with torch.no_grad():
        sample = forward()
    upstream = numbers(tuple(sample.shape), "", 0, sample.dtype, -1)
    del sample

    def call() -> tuple[Tensor, ...]:
        output = forward()
        return output, *torch.autograd.grad(output, leaves, upstream)

    return call


def main() -> None:
    if threads := os.environ.get("RAYON_NUM_THREADS"):
        torch.set_num_threads(int(threads))
    for line in sys.stdin:
        ours = json.loads(line)
        with torch.set_grad_enabled(ours["case"]["gradient"]):
            call = prepare(ours["case"])
            start = time.perf_counter()
            results = call()
            fewest = 3 if time.perf_counter() - start < 0.1 else 1
            results = results if isinstance(results, tuple) else (results,)
            # How many of these a mask picks is a matter of chance.
            is_fixed = ours["case"]["operation"] not in ("nonzero", "masked_select")
            if (
                len(results) != ours["results"]
                or is_fixed
                and results[0].numel() != ours["elements"]
            ):
                sys.exit(f"PyTorch's results are of another size for {line}")
            del results
            print(median_ms(call, lambda: None, 0.004, warm_ups=0, fewest=fewest), flush=True)


if __name__ == "__main__":
    main()
