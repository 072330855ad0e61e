#!/usr/bin/env python3
"""Times two ranks against one, in matchstick and in PyTorch's DistributedDataParallel, in turns.

Each rank has one thread. It then measures a block product's memory and the line between two ranks,
and projects to many. It needs Linux, Open MPI and `pip install torch`.
"""

import argparse
import json
import math
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import torch
import torch.nn.functional as F
from programs import build, run
from pytorch_workloads import Gpt, lenet
from torch import distributed
from torch.multiprocessing.spawn import start_processes

TARGET = 1.7
BUCKET_BYTES = 2**20
# The workload, the samples in a step over all ranks, the steps in a turn, and the turns in a round.
STEPS = (("lenet", 64, 25, 4), ("gpt", 12, 8, 1))
# These keep both libraries' traffic on this host.
LOCAL = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "PMIX_MCA_ptl_tcp_if_include": "lo",
    "GLOO_SOCKET_IFNAME": "lo",
}


def pytorch_rank(rank: int, ranks: int, folder: Path, name: str, batch: int, steps: int) -> None:
    torch.set_num_threads(1)
    mine = batch // ranks
    if name == "lenet":
        model, x, y = lenet(), torch.randn(mine, 1, 28, 28), torch.randint(10, (mine,))
    else:
        model, x, y = Gpt(), torch.randint(65, (mine, 64)), torch.randint(65, (mine * 64,))
    if ranks > 1:
        meeting = (folder / "meeting").as_uri()
        distributed.init_process_group("gloo", meeting, rank=rank, world_size=ranks)
        model = torch.nn.parallel.DistributedDataParallel(model)
    optimizer, times = torch.optim.SGD(model.parameters(), lr=0.01), []
    for _ in range(steps + steps // 5):
        start = time.perf_counter()
        optimizer.zero_grad()
        F.cross_entropy(model(x), y).backward()
        optimizer.step()
        times.append(time.perf_counter() - start)
    if rank == 0:
        (folder / "seconds").write_text(str(statistics.median(times[-steps:])))
    if ranks > 1:
        distributed.destroy_process_group()


def pytorch(ranks: int, *workload: object) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start_processes(pytorch_rank, (ranks, Path(folder), *workload), ranks, start_method="fork")
        return float((Path(folder) / "seconds").read_text())


def matchstick(program: str, mpi: bool, ranks: int, *options: object) -> dict[str, float]:
    launcher = ["mpirun", "--oversubscribe", "-n", ranks] if mpi else []
    launcher += ["--allow-run-as-root"] if mpi and os.geteuid() == 0 else []
    return dict(json.loads(run(*launcher, program, *options, "--ranks", ranks, threads=1)))


def compare_steps(program: str, rounds: int) -> None:
    """Each side's quickest turn counts: a busy neighbour on either core slows both ranks."""
    print("| Model | Batch | Library | 1 rank, ms | 2 ranks, ms | Speed-up | Of the medians |")
    print("| --- | ---: | --- | ---: | ---: | ---: | ---: |")
    for name, batch, steps, repeats in STEPS:
        options = (name, "--batch", batch, "--steps", steps)
        turns: dict[str, list[list[float]]] = {"threads": [], "MPI": [], "PyTorch, gloo": []}
        for _ in range(rounds * repeats):
            for side, mpi in (("threads", False), ("MPI", True)):
                runs = [matchstick(program, mpi, ranks, *options) for ranks in (1, 2)]
                turns[side].append([result["seconds"] for result in runs])
            turns["PyTorch, gloo"].append([pytorch(ranks, name, batch, steps) for ranks in (1, 2)])
        for side, pairs in turns.items():
            ones, twos = zip(*pairs, strict=True)
            one, two = 1e3 * min(ones), 1e3 * min(twos)
            missed = ", missed" if one / two < TARGET and "PyTorch" not in side else ""
            usual = statistics.median(ones) / statistics.median(twos)
            times = f"{one:.1f} | {two:.1f} | {one / two:.2f}{missed} | {usual:.2f}"
            print(f"| {name} | {batch} | {side} | {times} |", flush=True)


def project(program: str) -> None:
    """The cost of a ring, if each rank kept 12 samples and every line were like the one measured."""
    wire = matchstick(program, True, 2, "wire")
    alone = matchstick(program, True, 1, "gpt", "--batch", 12, "--steps", 30)
    latency, bandwidth, size = wire["latency"], wire["bandwidth"], alone["gradient_bytes"]
    print(f"\nLatency {1e6 * latency:.1f} us, bandwidth {bandwidth / 1e9:.1f} GB/s.")
    print(f"The GPT computes for {1e3 * alone['seconds']:.1f} ms, and has {size / 1e6:.1f} MB.\n")
    print("| Ranks | Projected latency, ms | Projected transfer, ms | Projected speed-up |")
    print("| ---: | ---: | ---: | ---: |")
    for ranks in (2, 16, 128, 1024):
        waiting = 2 * (ranks - 1) * latency * math.ceil(size / BUCKET_BYTES)
        moving = 2 * (ranks - 1) / ranks * size / bandwidth
        gain = ranks * alone["seconds"] / (alone["seconds"] + waiting + moving)
        print(f"| {ranks:,} | {1e3 * waiting:.2f} | {1e3 * moving:.2f} | {gain:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, help="how often to repeat it all")
    parser.add_argument("--program", help="a build of parallel.rs, in place of a fresh one")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    os.environ.update(LOCAL)
    program = args.program or build("--bench", "parallel", "--features", "mpi")
    compare_steps(program, args.rounds)
    peaks = [matchstick(program, True, ranks, "product")["peak_mib"] for ranks in (1, 2, 4)]
    print("\nA product's peak MiB a rank, on 1, 2 and 4:", *(f"{peak:.0f}" for peak in peaks))
    project(program)
    if peaks != sorted(peaks, reverse=True):
        sys.exit("the product's memory did not fall as ranks were added")


if __name__ == "__main__":
    main()
