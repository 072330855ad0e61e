"""The sweep's part of compare.py: timing each operation on both sides, and summing up."""

import csv
import io
import json
import math
import os
import statistics
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import chart
from programs import HERE, run, write

# The ratio that no case should pass, for each type.
LIMITS = {"f32": 1.25, "f64": 2.0, "i64": 2.0}


@dataclass
class Case:
    operation: str
    inputs: str
    dtype: str
    axis: int
    gradient: bool
    size: str
    pytorch_ms: float
    ms: float

    @property
    def ratio(self) -> float:
        return self.ms / self.pytorch_ms

    @property
    def is_lost(self) -> bool:
        return self.ratio > LIMITS[self.dtype]

    @property
    def is_fair(self) -> bool:
        """Whether PyTorch's time is more than Python's overhead, and both sides do all the work."""
        is_view = self.operation in ("zeros_like", "ones_like", "full_like")
        return self.size != "small" and "broadcast" not in self.inputs and not is_view


def measure(
    program: str, operations: list[str], threads: int, rounds: int, *size: str
) -> list[Case]:
    """Each side times an operation in turn. One that loses a case has more rounds, to rule out noise,
    and then each side's best counts."""
    command = [sys.executable, str(HERE / "pytorch_sweep.py")]
    environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True) as pytorch:

        def answer(line: str) -> Case:
            assert pytorch.stdin and pytorch.stdout
            print(line, file=pytorch.stdin, flush=True)
            ms = float(pytorch.stdout.readline() or sys.exit("PyTorch's side failed"))
            found = json.loads(line)
            layouts = [
                f"{it['shape']}{'' if it['layout'] == 'contiguous' else ' ' + it['layout']}"
                for it in found["case"].pop("inputs")
            ]
            inputs = ", ".join(layouts)
            return Case(
                **found["case"], inputs=inputs, size=found["size"], pytorch_ms=ms, ms=found["ms"]
            )

        def turn(*options: object) -> list[Case]:
            # PyTorch's threads spin for a while after their last job.
            time.sleep(0.05)
            return list(map(answer, run(program, *options, *size, threads=threads).splitlines()))

        cases = []
        for operation in operations:
            print("timing", operation, file=sys.stderr)
            own = turn(operation)
            for _ in range(rounds - 1):
                if lost := [number for number, case in enumerate(own) if case.is_lost]:
                    again = turn(operation, "--cases", ",".join(map(str, lost)))
                    for case, new in zip((own[n] for n in lost), again, strict=True):
                        case.ms = min(case.ms, new.ms)
                        case.pytorch_ms = min(case.pytorch_ms, new.pytorch_ms)
            cases += own
    return cases


def mean(cases: list[Case]) -> float:
    return statistics.geometric_mean(case.ratio for case in cases) if cases else math.nan


def report(cases: list[Case]) -> list[chart.Bar]:
    sizes = dict.fromkeys(case.size for case in cases)
    titles = ["Cases", "All", *map(str.capitalize, sizes), "Fair", "Over 1", "Over the limit"]
    print(f"\n| Type | {' | '.join(titles)} |\n| --- |" + " ---: |" * len(titles))
    bars = []
    for dtype in LIMITS:
        if own := [case for case in cases if case.dtype == dtype]:
            by_size = ([it for it in own if it.size == size] for size in sizes)
            means = [mean(part) for part in (own, *by_size, [it for it in own if it.is_fair])]
            slower, lost = sum(it.ratio > 1 for it in own), sum(it.is_lost for it in own)
            figures = " | ".join(f"{ratio:.2f}" for ratio in means)
            print(f"| {dtype} | {len(own)} | {figures} | {slower} | {lost} |")
            bars.append(chart.Bar(f"the sweep, in {dtype}", means[0]))
    losses: dict[str, list[Case]] = {}
    for case in sorted(cases, key=lambda case: -case.ratio):
        if case.is_lost:
            losses.setdefault(case.operation, []).append(case)
    if losses:
        print("\n| Operation | Cases over the limit | Worst ratio | Worst case |")
        print("| --- | ---: | ---: | --- |")
    for name, (worst, *others) in losses.items():
        count = f"{1 + len(others)} of {sum(case.operation == name for case in cases)}"
        has_axis = any(case.axis for case in cases if case.operation == name)
        more = f", axis {worst.axis}" * has_axis + ", with gradient" * worst.gradient
        print(f"| `{name}` | {count} | {worst.ratio:.2f} | {worst.dtype} {worst.inputs}{more} |")
    return bars


def save(cases: list[Case], path: Path) -> None:
    text = io.StringIO()
    table = csv.DictWriter(text, list(asdict(cases[0])), lineterminator="\n")
    table.writeheader()
    table.writerows(map(asdict, cases))
    write(path, text.getvalue())
