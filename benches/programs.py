"""Building and running the programs that the benchmarks time."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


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
    messages = run(
        "cargo",
        "build",
        "--release",
        "--no-default-features",
        "--message-format=json",
        *target,
        threads=1,
    )
    programs = [json.loads(line).get("executable") for line in messages.splitlines()]
    return str(next(path for path in programs if path and Path(path).name.startswith(target[1])))


def write(path: Path, text: str) -> None:
    """Replaces a file all at once."""
    partial = path.with_suffix(".partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
