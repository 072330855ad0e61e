"""Records ten steps of training in PyTorch: python record_training.py > training.json"""

import json
from collections.abc import Callable, Iterable

import torch
from torch import nn, optim

STEPS = 10
Maker = Callable[[Iterable[nn.Parameter]], optim.Optimizer]

OPTIMIZERS: dict[str, Maker] = {
    "sgd": lambda p: optim.SGD(p, 0.1),
    "momentum": lambda p: optim.SGD(p, 0.1, momentum=0.9, weight_decay=0.05),
    "nesterov": lambda p: optim.SGD(p, 0.1, momentum=0.8, nesterov=True),
    "adam": lambda p: optim.Adam(p, 0.1),
    "adam_tuned": lambda p: optim.Adam(p, 0.1, (0.7, 0.9), 0.01, weight_decay=0.3),
    "adamw": lambda p: optim.AdamW(p, 0.1),
    "adamw_tuned": lambda p: optim.AdamW(p, 0.1, (0.7, 0.9), 0.01, weight_decay=0.3),
}


def wave(shape: Iterable[int], phase: float) -> torch.Tensor:
    size = torch.Size(shape)
    return (torch.arange(size.numel()) * 1.7 + phase).sin().reshape(size)


def trajectory(make: Maker) -> list[list[float]]:
    weight, bias = nn.Parameter(wave([2, 3], 0)), nn.Parameter(wave([3], 1))
    optimizer, values = make([weight, bias]), []
    for step in range(STEPS):
        optimizer.zero_grad()
        output = wave([4, 2], step) @ weight
        # The bias sits out some steps, so its count of steps falls behind.
        (output + bias if step % 3 else output).sin().square().mean().backward()
        optimizer.step()
        values.append(weight.flatten().tolist() + bias.tolist())
    return values


class Attending(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table, self.norm = nn.Embedding(5, 6), nn.LayerNorm(6)
        self.attention = nn.MultiheadAttention(6, 2, batch_first=True)
        self.conv = nn.Conv1d(4, 2, 3, stride=2, padding=1)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        x = self.norm(self.table(ids))
        future = torch.ones(4, 4, dtype=torch.bool).triu(1)
        return self.conv(x + self.attention(x, x, x, attn_mask=future)[0]).flatten(1)


def convolutional() -> nn.Module:
    return nn.Sequential(
        nn.ZeroPad2d((2, 2, 1, 1)),
        nn.Conv2d(2, 4, (3, 2), dilation=(1, 2), groups=2, bias=False),
        nn.BatchNorm2d(4),
        nn.SiLU(),
        nn.MaxPool2d(3, 2, 1),
        nn.AvgPool2d((1, 2)),
        nn.Flatten(),
        nn.Linear(24, 6),
    )


def train(model: nn.Module, x: torch.Tensor) -> dict[str, object]:
    for name, parameter in model.named_parameters():
        parameter.data = wave(parameter.shape, len(name)) / 2
    optimizer, losses, norms = optim.AdamW(model.parameters(), 0.05, eps=1e-4), [], []
    schedule = optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS, 0.01)
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x), torch.tensor([4, 0, 2]))
        loss.backward()
        norms.append(nn.utils.clip_grad_norm_(model.parameters(), 1.0).item())
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    shapes = {name: list(value.shape) for name, value in model.state_dict().items()}
    output = model.eval()(x).flatten().tolist()
    return {"losses": losses, "norms": norms, "shapes": shapes, "output": output}


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    recorded: dict[str, object] = {name: trajectory(make) for name, make in OPTIMIZERS.items()}
    recorded["convolutional"] = train(convolutional(), wave([3, 2, 5, 6], 2) + 1)
    recorded["attending"] = train(Attending(), (torch.arange(12) ** 2 % 7 % 5).reshape(3, 4))
    print(json.dumps(recorded))
