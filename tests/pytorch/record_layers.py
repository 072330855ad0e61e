"""Records PyTorch's layers and parameter groups: python record_layers.py > layers.json"""

import json
from collections.abc import Callable
from typing import Any

import torch
from record_training import wave
from torch import nn, optim

Run = Callable[[Any], torch.Tensor]


def flat(*tensors: torch.Tensor) -> torch.Tensor:
    return torch.cat([tensor.flatten() for tensor in tensors])


def record(layer: nn.Module, run: Run) -> dict[str, object]:
    """The output, and each parameter's name, shape and gradient, in PyTorch's order."""
    for name, parameter in layer.named_parameters():
        parameter.data = wave(parameter.shape, sum(name.encode())) / 2
    output = run(layer).flatten()
    (output * wave(output.shape, 1)).sum().backward()
    parameters = [
        [name, p.shape, p.grad.flatten().tolist()] for name, p in layer.named_parameters()
    ]
    return {"output": output.tolist(), "parameters": parameters}


def lstm(layer: nn.Module) -> torch.Tensor:
    outputs, state = layer(wave([2, 4, 3], 0), (wave([4, 2, 2], 1), wave([4, 2, 2], 2)))
    return flat(outputs, *state)


def attend(layer: nn.Module) -> torch.Tensor:
    padding = torch.tensor([[False, False, True], [True, False, False]])
    return layer(wave([2, 2, 4], 0), wave([2, 3, 4], 1), wave([2, 3, 4], 2), padding)[0]


def causal_padded(layer: nn.Module) -> torch.Tensor:
    x, future = wave([1, 3, 4], 0), torch.ones(3, 3, dtype=torch.bool).triu(1)
    return layer(x, x, x, torch.tensor([[False, True, False]]), attn_mask=future)[0]


def decoder() -> nn.Module:
    return nn.Sequential(
        nn.ConvTranspose2d(2, 4, (3, 2), 2, 1, output_padding=(1, 0), groups=2, dilation=(1, 2)),
        nn.GroupNorm(2, 4),
        nn.Upsample(scale_factor=2, mode="bilinear"),
        nn.Identity(),
        nn.AdaptiveAvgPool2d((3, 2)),
        nn.Upsample(scale_factor=(1, 2)),
        nn.RMSNorm(4, eps=torch.finfo(torch.float32).eps),
        nn.Linear(4, 2, bias=False),
    )


def grouped(make: Callable[..., optim.Optimizer]) -> list[float]:
    """Three parameters after ten steps under a schedule, two of them in groups of their own."""
    a, b, c = (nn.Parameter(wave([2], phase)) for phase in range(3))
    groups = [{"params": [a]}, {"params": [b], "weight_decay": 0.0}, {"params": [c], "lr": 0.3}]
    optimizer = make(groups, lr=0.1, weight_decay=0.2)
    schedule = optim.lr_scheduler.CosineAnnealingLR(optimizer, 10)
    for _ in range(10):
        optimizer.zero_grad()
        (a * b + c).sin().sum().backward()
        optimizer.step()
        schedule.step()
    return list(flat(a, b, c).tolist())


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    deep: dict[str, Any] = {"num_layers": 2, "bidirectional": True, "batch_first": True}
    recorded: dict[str, object] = {
        "lstm": record(nn.LSTM(3, 2, batch_first=True), lambda it: it(wave([2, 4, 3], 0))[0]),
        "deep_lstm": record(nn.LSTM(3, 2, **deep), lstm),
        "deep_gru": record(
            nn.GRU(3, 2, **deep), lambda it: flat(*it(wave([2, 4, 3], 0), wave([4, 2, 2], 1)))
        ),
        "cross": record(nn.MultiheadAttention(4, 2, batch_first=True), attend),
        "causal_padded": record(nn.MultiheadAttention(4, 2, batch_first=True), causal_padded),
        "decoder": record(decoder(), lambda it: it(wave([2, 2, 3, 3], 0))),
        "sgd_groups": grouped(optim.SGD),
        "adam_groups": grouped(optim.Adam),
        "adamw_groups": grouped(optim.AdamW),
    }
    print(json.dumps(recorded))
