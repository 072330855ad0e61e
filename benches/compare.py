#!/usr/bin/env python3
"""Runs the workloads in matchstick and in PyTorch, in turns, and prints the ratios of their times.

It needs `pip install torch`, and for --generation `pip install transformers` too.
"""

import argparse
import importlib.util
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import chart

HERE = Path(__file__).resolve().parent
SQUARE = 4 * 2048 * 2048


@dataclass(frozen=True)
class Workload:
    """The ratio to reach, and the least work that any program must do."""

    target: float
    copied_bytes: int = 0
    read_bytes: int = 0
    multiply_adds: int = 0

    def floor_ms(self, rates: dict[str, float]) -> float:
        moving = self.copied_bytes / rates["copy"] + self.read_bytes / rates["read"]
        return 1e3 * (moving + 2 * self.multiply_adds / rates["fma"])


# In a step, each product is done three times, or twice if its input needs no gradient.
WORKLOADS = {
    "add_broadcast": Workload(1.0, copied_bytes=SQUARE),
    "add_transposed": Workload(0.35, copied_bytes=SQUARE, read_bytes=SQUARE),
    "exp": Workload(0.9, copied_bytes=SQUARE),
    "sum_axis0": Workload(0.9, read_bytes=SQUARE),
    "sum_axis1": Workload(1.1, read_bytes=SQUARE),
    "softmax": Workload(0.9, copied_bytes=SQUARE),
    "matmul_1024": Workload(0.85, multiply_adds=1024**3),
    "matmul_batched": Workload(1.1, multiply_adds=48 * 64 * 32 * 64),
    "conv2d": Workload(1.4, multiply_adds=32 * 64 * 32 * 9 * 28 * 28),
    "xor_step": Workload(0.08, multiply_adds=50 * (2 * 20 + 3 * 120)),
    "mlp_step": Workload(0.5, multiply_adds=128 * 256 * (2 * 784 + 3 * 10)),
    "lenet_step": Workload(0.8, multiply_adds=64 * (2 * 117_600 + 3 * (240_000 + 58_920))),
    "gpt_step": Workload(0.9, multiply_adds=768 * 3 * 128 * (4 * (12 * 128 + 2 * 64) + 65)),
}


def run(*command: object, threads: int, **variables: str) -> str:
    environment = os.environ | {"RAYON_NUM_THREADS": str(threads)} | variables
    done = subprocess.run(
        list(map(str, command)),
        cwd=HERE.parent,
        env=environment,
        text=True,
        capture_output=True,
        check=False,
    )
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def build(*target: str) -> str:
    """The path of the program that cargo makes for a target."""
    print("building", *target, file=sys.stderr)
    messages = run("cargo", "build", "--release", "--message-format=json", *target, threads=1)
    programs = [json.loads(line).get("executable") for line in messages.splitlines()]
    return str(next(path for path in programs if path and Path(path).name.startswith(target[1])))


def criterion_ms(program: str, name: str, threads: int, device: str = "cpu") -> float:
    with tempfile.TemporaryDirectory() as home:
        run(
            program,
            "--bench",
            "--exact",
            name,
            threads=threads,
            CRITERION_HOME=home,
            MATCHSTICK_DEVICE=device,
        )
        estimates = json.loads(Path(home, name, "new", "estimates.json").read_text())
    return float(estimates["median"]["point_estimate"]) / 1e6


def pytorch_ms(name: str, threads: int, device: str = "cpu") -> float:
    script = HERE / "pytorch_workloads.py"
    output = run(
        sys.executable, script, "--device", device, "--threads", threads, name, threads=threads
    )
    return float(json.loads(output)["ms"])


def side_by_side(probe: str, names: list[str], threads: int, rounds: int) -> list[chart.Bar]:
    program, rates = build("--bench", "workloads"), json.loads(run(probe, threads=threads))
    copy, read, fma = (rates[key] / 1e9 for key in ("copy", "read", "fma"))
    print(f"{threads} threads copy {copy:.0f} GB/s, read {read:.0f} GB/s, and do {fma:.0f} GFLOP/s")
    print("\n| Workload | PyTorch, ms | matchstick, ms | Ratio | Target | Times the floor |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    bars = []
    for name in names:
        turns = [
            (pytorch_ms(name, threads), criterion_ms(program, name, threads)) for _ in range(rounds)
        ]
        theirs, ours = map(statistics.median, zip(*turns, strict=True))
        bar = chart.Bar(name, ours / theirs, WORKLOADS[name].target)
        target = f"{bar.target}{', missed' if bar.ratio > bar.target else ''}"
        distance = ours / WORKLOADS[name].floor_ms(rates)
        print(
            f"| `{name}` | {theirs:.3g} | {ours:.3g} | {bar.ratio:.2f} | {target} | {distance:.1f} |",
            flush=True,
        )
        bars.append(bar)
    mean = statistics.geometric_mean(bar.ratio for bar in bars)
    print(f"\nThe geometric mean of the ratios is {mean:.2f}.")
    return bars


def probed(probe: str, name: str, threads: int, *options: str) -> tuple[float, float]:
    """A workload's time in ms, and its process's peak memory in MB. This needs a Unix."""
    environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
    with subprocess.Popen(
        [probe, name, *options], env=environment, stdout=subprocess.PIPE
    ) as child:
        _, status, usage = os.wait4(child.pid, 0)
        if status or not child.stdout:
            sys.exit(f"{name} failed")
        unit = 1 if sys.platform == "darwin" else 1024
        return json.load(child.stdout)["ms"], usage.ru_maxrss * unit / 1e6


def scaling(probe: str, names: list[str], threads: int, rounds: int) -> None:
    print("\n| Workload | Peak MB | Two threads | Time, 10× | Memory, 10× | Odd sizes |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")

    def best(name: str, threads: int, *options: str) -> tuple[float, float]:
        return min(probed(probe, name, threads, *options) for _ in range(rounds))

    for name in names:
        ms, memory = best(name, threads)
        gain = best(name, 1)[0] / (ms if threads == 2 else best(name, 2)[0])
        # These fit in a cache at their usual size, which a tenfold one would not.
        base = 4 if WORKLOADS[name].multiply_adds == 0 else 1
        small = best(name, threads, f"--scale={base}")
        large = best(name, threads, f"--scale={10 * base}")
        odd = max(best(name, threads, f"--nudge={nudge}")[0] for nudge in (-1, 1, 3)) / ms
        growth = f"{large[0] / small[0]:.1f} | {large[1] / small[1]:.1f}"
        print(f"| `{name}` | {memory:.0f} | {gain:.2f} | {growth} | {odd:.2f} |", flush=True)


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
    theirs, ours = map(statistics.median, zip(*turns, strict=True))
    print(f"\ndistilgpt2 writes {ours:.0f} tokens a second, and {theirs:.0f} in transformers.")


def on_the_gpu(names: list[str], threads: int) -> None:
    """Counts each workload's work. Only on a real GPU is it also timed, against CUDA."""
    probe, program = (
        build("--bench", name, "--features", "gpu") for name in ("probe", "workloads")
    )
    for name in names:
        found = json.loads(run(probe, name, "--count", threads=threads, MATCHSTICK_DEVICE="gpu"))
        if name == names[0]:
            print(f"On {found['adapter']}:\n")
            print("| Workload | Dispatches | MB given to kernels | Bytes up | Bytes down | Ratio |")
            print("| --- | ---: | ---: | ---: | ---: | ---: |")
        ratio = "not timed"
        if not found["is_software"]:
            theirs = pytorch_ms(name, threads, "cuda")
            ratio = f"{criterion_ms(program, name, threads, 'gpu') / theirs:.2f}"
        work = f"{found['dispatches']} | {found['kernel_bytes'] / 1e6:.3g}"
        moved = f"{found['uploaded_bytes']} | {found['downloaded_bytes']}"
        print(f"| `{name}` | {work} | {moved} | {ratio} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the workloads to run (default: all)")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=3, help="how many turns each side has")
    parser.add_argument("--scaling", action="store_true", help="also vary the threads and sizes")
    parser.add_argument("--generation", action="store_true", help="also time distilgpt2")
    default_chart = HERE.parent / "book/src/manual/performance.svg"
    parser.add_argument("--chart", type=Path, default=default_chart, help="drawn if all are run")
    args = parser.parse_args()
    if unknown := set(args.names) - set(WORKLOADS):
        parser.error(f"no workload is called {unknown.pop()}: choose from {', '.join(WORKLOADS)}")
    if min(args.threads, args.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    if args.device == "gpu":
        if args.scaling or args.generation:
            parser.error("--scaling and --generation are only for the CPU")
        on_the_gpu(args.names or list(WORKLOADS), args.threads)
        return
    for package in ["torch"] + ["transformers"] * args.generation:
        if not importlib.util.find_spec(package):
            parser.error(f"this needs: {sys.executable} -m pip install {package}")

    probe, names = build("--bench", "probe"), args.names or list(WORKLOADS)
    bars = side_by_side(probe, names, args.threads, args.rounds)
    if not args.names:
        chart.save(bars, args.chart)
    if args.scaling:
        scaling(probe, names, args.threads, args.rounds)
    if args.generation:
        generation(args.threads, args.rounds)


if __name__ == "__main__":
    main()
