#!/usr/bin/env python3
"""Times matchstick's loader and PyTorch's DataLoader, in turns, and prints the ratio of their rates.

Both serve Fashion-MNIST's training set, shuffled, in batches of 128, as normalised f32 with labels.
It needs `pip install torch numpy`.
"""

import argparse
import gzip
import json
import math
import statistics
import sys
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from programs import build, run
from torch import Tensor
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, TensorDataset

BATCH_SIZE = 128
MEAN, DEVIATION = 72.9, 90.0
WORKERS = (0, 2)
TARGET = 15

Batches = Iterable[list[Tensor]]


def read_idx(folder: Path, name: str) -> Tensor:
    paths = [folder / name, folder / f"{name}.gz"]
    path = next((path for path in paths if path.is_file()), None)
    if not path:
        sys.exit(f"there is no {paths[0]}, with or without .gz: pass --data")
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    shape = np.frombuffer(data, ">u4", count=data[3], offset=4)
    elements = np.frombuffer(data, np.uint8, offset=4 + shape.nbytes)
    return torch.tensor(elements.reshape(shape))


def by_sample(data: TensorDataset, workers: int) -> Batches:
    """The usual way: the data set gives one sample at a time, and the loader stacks them."""
    loader: Batches = DataLoader(
        data, BATCH_SIZE, shuffle=True, num_workers=workers, persistent_workers=workers > 0
    )
    return loader


def by_batch(data: TensorDataset, workers: int) -> Batches:
    """One indexing for a whole batch. Only a data set that is a tensor in memory allows it."""
    sampler = BatchSampler(RandomSampler(data), BATCH_SIZE, drop_last=False)
    loader: Batches = DataLoader(
        data, None, sampler=sampler, num_workers=workers, persistent_workers=workers > 0
    )
    return loader


def pytorch(loader: Batches, epochs: int) -> dict[str, float]:
    """The rate after one untimed epoch, and that epoch's totals."""
    squares = labels = 0.0
    for x, y in loader:
        squares += float(x.square().sum())
        labels += float(y.sum())
    start = time.perf_counter()
    served = sum(len(y) for _ in range(epochs) for _, y in loader)
    return {"rate": served / (time.perf_counter() - start), "squares": squares, "labels": labels}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--rounds", type=int, default=3, help="how many turns each side has")
    parser.add_argument("--epochs", type=int, default=5, help="how many are timed in a turn")
    parser.add_argument("--program", type=Path, help="a build of loader.rs (default: make one)")
    args = parser.parse_args()
    if min(args.rounds, args.epochs) < 1:
        parser.error("--rounds and --epochs must be at least 1")

    # PyTorch is spared the normalising, which matchstick does anew in each epoch.
    images = (read_idx(args.data, "train-images-idx3-ubyte")[:, None].float() - MEAN) / DEVIATION
    data = TensorDataset(images, read_idx(args.data, "train-labels-idx1-ubyte").long())
    program = args.program.resolve() if args.program else build("--bench", "loader")

    def matchstick(workers: int) -> dict[str, float]:
        options = ["--data", args.data.resolve(), "--workers", workers, "--epochs", args.epochs]
        return dict(json.loads(run(program, *options, threads=1)))

    sides = {
        "matchstick": matchstick,
        "DataLoader": lambda workers: pytorch(by_sample(data, workers), args.epochs),
        "DataLoader, indexing by batch": lambda workers: pytorch(
            by_batch(data, workers), args.epochs
        ),
    }
    turns = {(name, n): partial(side, n) for name, side in sides.items() for n in WORKERS}
    rounds = [{key: turn() for key, turn in turns.items()} for _ in range(args.rounds)]
    for total in ("squares", "labels"):
        found = [result[total] for results in rounds for result in results.values()]
        if not math.isclose(min(found), max(found), rel_tol=1e-4):
            sys.exit(f"the loaders served different {total}: {found}")

    rates = {key: statistics.median(results[key]["rate"] for results in rounds) for key in turns}
    print("| Loader | Workers | Images a second |\n| --- | ---: | ---: |")
    for (name, workers), rate in rates.items():
        print(f"| {name} | {workers} | {rate:,.0f} |")
    ours, usual, batched = (max(rates[name, n] for n in WORKERS) for name in sides)
    verdict = "met" if ours / usual >= TARGET else "missed"
    print(f"\nEach at its best, matchstick has {ours / usual:.1f} times the DataLoader's rate.")
    print(f"The target of {TARGET} is {verdict}.")
    print(f"It has {ours / batched:.1f} times the rate of indexing by batch.")


if __name__ == "__main__":
    main()
