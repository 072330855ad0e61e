#!/usr/bin/env python3
"""Runs chunks.rs and Python-Blosc2 in turns, on the same files, settings and threads.

It needs `pip install blosc2`, Linux or macOS, and about twice --mib of free disk.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from programs import build

OUTPUTS = ("python.b2nd", "matchstick.b2nd")


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    total: float | None


def python_step(step: str, folder: Path, threads: int) -> None:
    """What chunks.rs does, or else a check that the two sides wrote the same array."""
    # Imported here, since a child's peak memory starts from its parent's.
    import blosc2
    import numpy as np

    blosc2.set_nthreads(threads)
    start, total = time.perf_counter(), None
    names = OUTPUTS if step == "check" else ("a.b2nd", "b.b2nd")
    a, b = (blosc2.open(str(folder / n), mode="r", dparams={"nthreads": threads}) for n in names)
    if step == "expression":
        cparams = blosc2.CParams(
            codec=blosc2.Codec.ZSTD, clevel=1, filters=[blosc2.Filter.BITSHUFFLE], nthreads=threads
        )
        path = folder / OUTPUTS[0]
        ((a - b) * (a + 1.5)).compute(
            urlpath=str(path), mode="w", chunks=a.chunks, blocks=a.blocks, cparams=cparams
        )
        # matchstick waits for its file to reach the disk, so this side does too.
        with path.open("rb") as file:
            os.fsync(file.fileno())
    elif step == "reduction":
        total = float((a * b).sum())
    else:
        assert (a.shape, a.dtype, a.chunks, a.blocks) == (b.shape, b.dtype, b.chunks, b.blocks)
        for row in range(0, a.shape[0], a.chunks[0]):
            rows = slice(row, row + a.chunks[0])
            assert np.allclose(a[rows], b[rows], rtol=1e-6, atol=0), f"{rows} differs"
    print(json.dumps({"seconds": time.perf_counter() - start, "sum": total}))


def measure(*command: object) -> Run:
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE)
    assert child.stdout
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    result, unit = json.loads(output), 1 if sys.platform == "darwin" else 1024
    return Run(result["seconds"], usage.ru_maxrss * unit / 1e6, result["sum"])


def compare(program: str, folder: Path, mib: int, threads: int, rounds: int) -> None:
    shared = ("--folder", folder, "--threads", threads)
    sides = [(sys.executable, __file__, *shared, "--step"), (program, *shared)]
    measure(*sides[1], "make", "--mib", mib)
    stored = sum(path.stat().st_size for path in folder.iterdir()) / 2**20
    print(f"{mib} MiB of f32 in {stored:.0f} MiB of files, on {threads} threads\n")
    print("| Workload | Python, s | matchstick, s | Ratio | Python, MB | matchstick, MB |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for step in ("reduction", "expression"):
        turns = []
        for _ in range(rounds):
            for name in OUTPUTS:
                (folder / name).unlink(missing_ok=True)
            theirs, ours = (measure(*side, step) for side in sides)
            if not math.isclose(theirs.total or 0, ours.total or 0, rel_tol=1e-3):
                sys.exit(f"the sums differ: {theirs.total} and {ours.total}")
            turns.append((theirs, ours))
        runs = list(zip(*turns, strict=True))
        times = [statistics.median(run.seconds for run in side) for side in runs]
        peaks = [max(run.peak_mb for run in side) for side in runs]
        print(
            f"| {step} | {times[0]:.3g} | {times[1]:.3g} | {times[1] / times[0]:.2f} "
            f"| {peaks[0]:.0f} | {peaks[1]:.0f} |",
            flush=True,
        )
    measure(*sides[0], "check")
    sizes = [(folder / name).stat().st_size / 2**20 for name in OUTPUTS]
    print(f"\nThe results agree. Python's takes {sizes[0]:.0f} MiB, and ours {sizes[1]:.0f} MiB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=4096, help="the two operands' size together")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="where to put the temporary files")
    parser.add_argument("--program", help="a build of chunks.rs, in place of a fresh one")
    parser.add_argument("--step", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        python_step(options.step, options.folder, options.threads)
        return
    program = options.program or build("--bench", "chunks", "--features", "blosc2")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        compare(program, Path(folder), options.mib, options.threads, options.rounds)


if __name__ == "__main__":
    main()
