#!/usr/bin/env python3
"""Whole models of the kinds that users bring, as PyTorch runs them.

Usage: pytorch_models.py [--threads N] [--compile] [NAME...]
Prints lines as pytorch_workloads.py does, with `mb` for the peak memory above that of the imports.
A *_step is forward, backward and an AdamW update.
"""

import argparse
import json
import resource
import sys
from collections.abc import Callable
from itertools import pairwise

import torch
import torch.nn.functional as F
from pytorch_workloads import Workload, median_ms
from torch import Tensor, nn


def normed(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class Sum(nn.Module):
    def __init__(self, skip: nn.Module, *layers: nn.Module) -> None:
        super().__init__()
        self.skip, self.body = skip, nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return self.skip(x) + self.body(x)


def classify(channels: int) -> list[nn.Module]:
    return [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 100)]


def resnet18() -> nn.Module:
    layers, widths = (
        [normed(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)],
        [64, 64, 64, 128, 128, 256, 256, 512, 512],
    )
    for a, b in pairwise(widths):
        skip = nn.Identity() if a == b else normed(a, b, 1, 2)
        layers += [Sum(skip, normed(a, b, 3, b // a), nn.ReLU(), normed(b, b, 3)), nn.ReLU()]
    return nn.Sequential(*layers, *classify(512))


def mobile() -> nn.Module:
    def block() -> nn.Module:
        return Sum(
            nn.Identity(),
            normed(32, 128, 1),
            nn.SiLU(),
            normed(128, 128, 3, groups=128),
            nn.SiLU(),
            normed(128, 32, 1),
        )

    return nn.Sequential(normed(3, 32, 3, 2), *(block() for _ in range(4)), *classify(32))


def unet() -> nn.Module:
    def block(c: int) -> nn.Module:
        return Sum(
            nn.Identity(),
            *(
                m
                for _ in range(2)
                for m in (nn.GroupNorm(8, c), nn.SiLU(), nn.Conv2d(c, c, 3, padding=1))
            ),
        )

    def level(c: int, *inner: nn.Module) -> nn.Module:
        return Sum(
            nn.Identity(),
            nn.Conv2d(c, 2 * c, 3, 2, 1),
            *inner,
            nn.ConvTranspose2d(2 * c, c, 4, 2, 1),
        )

    inner = level(32, block(64), level(64, block(128)), block(64))
    return nn.Sequential(
        nn.Conv2d(3, 32, 3, padding=1), block(32), inner, block(32), nn.Conv2d(32, 3, 1)
    )


class Lstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.token, self.lstm, self.head = (
            nn.Embedding(65, 128),
            nn.LSTM(128, 256, 2, batch_first=True),
            nn.Linear(256, 65),
        )

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.lstm(self.token(ids))[0]).flatten(0, 1)


class LlamaBlock(nn.Module):
    """Width 256, with 8 query heads and 2 key-value heads of 32."""

    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.RMSNorm(256, 1e-5), nn.RMSNorm(256, 1e-5)
        sizes = [(256, 256), (256, 64), (256, 64), (256, 256), (256, 688), (256, 688), (688, 256)]
        self.q, self.k, self.v, self.o, self.gate, self.up, self.down = (
            nn.Linear(*size, bias=False) for size in sizes
        )
        angles = torch.outer(torch.arange(256.0), 1e4 ** -(torch.arange(16) / 16)).repeat(1, 2)
        self.cos, self.sin = angles.cos(), angles.sin()

    def rotate(self, x: Tensor) -> Tensor:
        return x * self.cos + torch.cat([-x[..., 16:], x[..., :16]], -1) * self.sin

    def forward(self, x: Tensor) -> Tensor:
        h = self.norm1(x)
        q, k, v = (
            layer(h).unflatten(-1, (-1, 32)).transpose(1, 2) for layer in (self.q, self.k, self.v)
        )
        mixed = F.scaled_dot_product_attention(
            self.rotate(q), self.rotate(k), v, is_causal=True, enable_gqa=True
        )
        x = x + self.o(mixed.transpose(1, 2).flatten(2))
        h = self.norm2(x)
        return x + self.down(F.silu(self.gate(h)) * self.up(h))


def llama() -> nn.Module:
    blocks = (LlamaBlock() for _ in range(4))
    return nn.Sequential(
        nn.Embedding(8192, 256),
        *blocks,
        nn.RMSNorm(256, 1e-5),
        nn.Linear(256, 8192, bias=False),
        nn.Flatten(0, 1),
    )


Prepare = Callable[[nn.Module], Callable[..., Tensor]]


def step(prepare: Prepare, model: nn.Module, x: Tensor, target: Tensor) -> Workload:
    loss = F.mse_loss if target.is_floating_point() else F.cross_entropy
    optimizer, forward = torch.optim.AdamW(model.parameters(), fused=True), prepare(model)

    def run() -> None:
        optimizer.zero_grad()
        loss(forward(x), target).backward()
        optimizer.step()

    return run


def encoder_forward(prepare: Prepare) -> Workload:
    """MiniLM's sizes, on 16 sentences of 68 to 128 tokens, padded to 128."""
    layer = nn.TransformerEncoderLayer(384, 12, 1536, 0.0, "gelu", batch_first=True)
    forward = prepare(nn.TransformerEncoder(layer, 6, enable_nested_tensor=False).eval())
    x, padding = torch.randn(16, 128, 384), torch.arange(128) >= 68 + 4 * torch.arange(16)[:, None]

    def run() -> None:
        with torch.no_grad():
            forward(x, src_key_padding_mask=padding)

    return run


MODELS: dict[str, Callable[[Prepare], Workload]] = {
    "resnet18_step": lambda p: step(
        p, resnet18(), torch.randn(8, 3, 128, 128), torch.randint(100, (8,))
    ),
    "mobile_step": lambda p: step(p, mobile(), torch.randn(8, 3, 64, 64), torch.randint(100, (8,))),
    "unet_step": lambda p: step(p, unet(), torch.randn(8, 3, 32, 32), torch.randn(8, 3, 32, 32)),
    "lstm_step": lambda p: step(
        p, Lstm(), torch.randint(65, (32, 64)), torch.randint(65, (32 * 64,))
    ),
    "llama_step": lambda p: step(
        p, llama(), torch.randint(8192, (4, 256)), torch.randint(8192, (4 * 256,))
    ),
    "encoder_forward": encoder_forward,
}


def peak_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int)
    parser.add_argument(
        "--compile", action="store_true", help="use torch.compile, which needs a C++ compiler"
    )
    parser.add_argument("names", nargs="*", default=list(MODELS))
    args = parser.parse_args()
    if args.threads:
        torch.set_num_threads(args.threads)
    # The first step of an optimizer imports much more.
    step(lambda model: model, nn.Linear(2, 2), torch.randn(2, 2), torch.randn(2, 2))()
    imports = peak_mb()
    for name in args.names:
        ms = median_ms(
            MODELS[name](torch.compile if args.compile else lambda model: model), lambda: None
        )
        print(json.dumps({"name": name, "ms": round(ms, 2), "mb": peak_mb() - imports}), flush=True)


if __name__ == "__main__":
    main()
