#!/usr/bin/env python3
"""Times matchstick and PyTorch in turns, and prints the ratios of their times.

It needs `pip install torch`, and for --generation `pip install transformers` too.
"""

import argparse
import importlib.util
import json
import math
import os
import platform
import re
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import chart
import compare_sweep
from programs import HERE, build, run

SQUARE = 4 * 2048 * 2048
AVX2 = {
    "MATCHSTICK_SIMD": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


@dataclass(frozen=True)
class Work:
    """The least that any program must do."""

    copied_bytes: int = 0
    read_bytes: int = 0
    multiply_adds: int = 0

    def floor_ms(self, rates: dict[str, float]) -> float:
        moving = self.copied_bytes / rates["copy"] + self.read_bytes / rates["read"]
        return 1e3 * (moving + 2 * self.multiply_adds / rates["fma"])


# In a step, each product is done three times, or twice if its input needs no gradient.
WORKLOADS = {
    "add_broadcast": Work(copied_bytes=SQUARE),
    "add_transposed": Work(copied_bytes=SQUARE, read_bytes=SQUARE),
    "exp": Work(copied_bytes=SQUARE),
    "sum_axis0": Work(read_bytes=SQUARE),
    "sum_axis1": Work(read_bytes=SQUARE),
    "softmax": Work(copied_bytes=SQUARE),
    "matmul_1024": Work(multiply_adds=1024**3),
    "matmul_batched": Work(multiply_adds=48 * 64 * 32 * 64),
    "conv2d": Work(multiply_adds=32 * 64 * 32 * 9 * 28 * 28),
    "xor_step": Work(multiply_adds=50 * (2 * 20 + 3 * 120)),
    "mlp_step": Work(multiply_adds=128 * 256 * (2 * 784 + 3 * 10)),
    "lenet_step": Work(multiply_adds=64 * (2 * 117_600 + 3 * (240_000 + 58_920))),
    "gpt_step": Work(multiply_adds=768 * 3 * 128 * (4 * (12 * 128 + 2 * 64) + 65)),
}
MODELS = ["resnet18_step", "mobile_step", "unet_step", "lstm_step", "llama_step", "encoder_forward"]

Measured = dict[str, float]


def ours(probe: str, name: str, threads: int, *options: str, **variables: str) -> Measured:
    """The time in `ms`, and on Linux the peak memory in `mb`."""
    found = json.loads(run(probe, name, *options, threads=threads, **variables))
    return {key: found[key] or math.nan for key in ("ms", "mb")}


def theirs(name: str, threads: int, *options: str) -> Measured:
    script = HERE / ("pytorch_models.py" if name in MODELS else "pytorch_workloads.py")
    output = run(sys.executable, script, "--threads", threads, *options, name, threads=threads)
    found: Measured = json.loads(output)
    return found


def in_turns(probe: str, name: str, threads: int, rounds: int, *options: str) -> list[Measured]:
    """The medians of PyTorch's figures, and of ours."""
    turns = [
        (theirs(name, threads, *options), ours(probe, name, threads, *options))
        for _ in range(rounds)
    ]
    return [
        {key: statistics.median(turn[key] for turn in side) for key in side[0] if key != "name"}
        for side in zip(*turns, strict=True)
    ]


def side_by_side(probe: str, names: list[str], threads: int, rounds: int) -> list[chart.Bar]:
    """Prints a table of some models, or of some workloads."""
    if names[0] in MODELS:
        print("\n| Model | PyTorch, ms | Ours, ms | Ratio | PyTorch, MB | Ours, MB |")
    else:
        rates = json.loads(run(probe, threads=threads))
        copy, read, fma = (rates[key] / 1e9 for key in ("copy", "read", "fma"))
        print(f"\nThey copy {copy:.0f} GB/s, read {read:.0f} GB/s, and do {fma:.0f} GFLOP/s.")
        print("\n| Workload | PyTorch, ms | matchstick, ms | Ratio | Times the floor |")
    print("| --- |" + " ---: |" * (5 if names[0] in MODELS else 4))
    bars = []
    for name in names:
        peer, own = in_turns(probe, name, threads, rounds)
        bars.append(chart.Bar(name, own["ms"] / peer["ms"]))
        if name in MODELS:
            rest = f"{peer['mb']:.0f} | {own['mb']:.0f}"
        else:
            rest = f"{own['ms'] / WORKLOADS[name].floor_ms(rates):.1f}"
        times = f"{peer['ms']:.4g} | {own['ms']:.4g} | {bars[-1].ratio:.2f}"
        print(f"| `{name}` | {times} | {rest} |", flush=True)
    mean = statistics.geometric_mean(bar.ratio for bar in bars)
    print(f"\nThe geometric mean of the ratios is {mean:.2f}.")
    return bars


def scaling(probe: str, names: list[str], threads: int) -> None:
    print("\n| Name | Two threads | Time, 10× | Memory, 10× | Odd sizes |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name in names:
        usual = ours(probe, name, threads)
        two = usual if threads == 2 else ours(probe, name, 2)
        gain = ours(probe, name, 1)["ms"] / two["ms"]
        # These fit in a cache at their usual size, which a tenfold one would not.
        base = 4 if name in WORKLOADS and WORKLOADS[name].multiply_adds == 0 else 1
        small, large = (ours(probe, name, threads, f"--scale={n * base}") for n in (1, 10))
        odd = max(ours(probe, name, threads, f"--nudge={nudge}")["ms"] for nudge in (-1, 1, 3))
        growth = " | ".join(f"{large[key] / small[key]:.1f}" for key in ("ms", "mb"))
        print(f"| `{name}` | {gain:.2f} | {growth} | {odd / usual['ms']:.2f} |", flush=True)
    print("\n| `add_broadcast`'s result | PyTorch, ms for each GB | matchstick, ms for each GB |")
    print("| ---: | ---: | ---: |")
    for scale in (1, 8, 48, 96):
        gb, sides = (
            scale * SQUARE / 1e9,
            in_turns(probe, "add_broadcast", threads, 1, f"--scale={scale}"),
        )
        print(f"| {gb:.2g} GB | " + " | ".join(f"{side['ms'] / gb:.0f}" for side in sides) + " |")


def generation(threads: int, rounds: int) -> None:
    program = build("--example", "gpt2", "--features", "pretrained")
    options = ["--prompt", "The derivative of a sum is", "--tokens", "100"]
    script = HERE / "transformers_generation.py"

    def rate(*command: object) -> float:
        output = run(*command, *options, threads=threads)
        return float(re.findall(r"tokens_per_second=([\d.]+)", output)[-1])

    with tempfile.TemporaryDirectory() as out:
        turns = [
            (
                rate(sys.executable, script, "--threads", threads),
                rate(program, "--greedy", "--out", out),
            )
            for _ in range(rounds)
        ]
    peer, own = map(statistics.median, zip(*turns, strict=True))
    print(f"\ndistilgpt2 writes {own:.0f} tokens a second, and {peer:.0f} in transformers.")


def on_the_gpu(names: list[str], threads: int) -> None:
    """Counts each workload's work. Only on a real GPU is it also timed, against CUDA."""
    probe = build("--bench", "probe", "--features", "gpu")
    for name in names:
        found = json.loads(run(probe, name, "--count", threads=threads, MATCHSTICK_DEVICE="gpu"))
        if name == names[0]:
            print(f"On {found['adapter']}:\n")
            print("| Workload | Dispatches | MB given to kernels | Bytes up | Bytes down | Ratio |")
            print("| --- | ---: | ---: | ---: | ---: | ---: |")
        ratio = "not timed"
        if not found["is_software"]:
            peer = theirs(name, threads, "--device=cuda")["ms"]
            ratio = f"{ours(probe, name, threads, MATCHSTICK_DEVICE='gpu')['ms'] / peer:.2f}"
        work = f"{found['dispatches']} | {found['kernel_bytes'] / 1e6:.3g}"
        moved = f"{found['uploaded_bytes']} | {found['downloaded_bytes']}"
        print(f"| `{name}` | {work} | {moved} | {ratio} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sets = "models, workloads, sweep, or one of what they hold (default: all three)"
    parser.add_argument("names", nargs="*", help=sets)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=3, help="how many turns each side has")
    parser.add_argument("--scaling", action="store_true", help="also vary the threads and sizes")
    parser.add_argument("--generation", action="store_true", help="also time distilgpt2")
    parser.add_argument(
        "--size", help="one size for the sweep, such as r=7,c=9000: see sweep/cases.rs"
    )
    parser.add_argument("--cases", type=Path, help="a file for every case of the sweep, as CSV")
    parser.add_argument("--chart", type=Path, help="a file for the chart, as SVG")
    args = parser.parse_args()
    if min(args.threads, args.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    if args.device == "gpu":
        if args.scaling or args.generation or set(args.names) - set(WORKLOADS):
            parser.error(f"a GPU runs only these, with no other option: {', '.join(WORKLOADS)}")
        on_the_gpu(args.names or list(WORKLOADS), args.threads)
        return
    for package in ["torch"] + ["transformers"] * args.generation:
        if not importlib.util.find_spec(package):
            parser.error(f"this needs: {sys.executable} -m pip install {package}")
    if args.avx2:
        os.environ.update(AVX2)

    probe, sweep = (build("--bench", name) for name in ("probe", "sweep"))
    known = {"models": MODELS, "workloads": list(WORKLOADS)}
    known["sweep"] = run(sweep, "--list", threads=1).split()
    for name in args.names:
        if name not in known and not any(name in names for names in known.values()):
            choices = ", ".join([*known, *MODELS, *WORKLOADS])
            parser.error(f"nothing is called {name}: choose an operation, or one of {choices}")
    models, workloads, operations = (
        [name for name in names if not args.names or {name, title} & set(args.names)]
        for title, names in known.items()
    )
    print(f"{args.threads} threads on {platform.machine()}{', held to AVX2' * args.avx2}.")
    groups = [
        side_by_side(probe, it, args.threads, args.rounds) for it in (models, workloads) if it
    ]
    if operations:
        size = [f"--size={args.size}"] if args.size else []
        cases = compare_sweep.measure(sweep, operations, args.threads, args.rounds, *size)
        groups.append(compare_sweep.report(cases))
        if args.cases:
            compare_sweep.save(cases, args.cases)
    if args.chart:
        chart.save(groups, args.chart)
    if args.scaling:
        scaling(probe, models + workloads, args.threads)
    if args.generation:
        generation(args.threads, args.rounds)


if __name__ == "__main__":
    main()
