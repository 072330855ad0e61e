#!/usr/bin/env python3
"""Times `chat --bench` and llama.cpp in turns on SmolLM2-135M-Instruct, and prints a table.

It needs Linux or macOS, and `pip install llama-cpp-python gguf huggingface_hub safetensors torch`.
The first of those compiles llama.cpp for this machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import HERE, build, run

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The weights in the blocks, and in the embedding, with the bits that each takes.
WEIGHTS = (30 * 576 * (2 * 576 + 2 * 192 + 3 * 1536), 49152 * 576)
BITS = {"f32": (32, 32), "bf16": (16, 16), "q8": (8.5, 8.5), "q4": (4.5, 8.5)}
# The bytes of one position's keys and values.
POSITION = 30 * 2 * 192 * 4
# The cache's mean length while decoding, and its greatest while the loss is found.
DECODED, LONGEST = 544, 1024
# The probe then reads as much as the weights are in f32, and not from a cache.
PROBE_SIZE = "--scale=32"


def ours(chat: str, text: Path, name: str, threads: int) -> dict[str, float]:
    """The figures on its last line, and its peak memory in `mb`."""
    command = [chat, "--model", MODEL, "--weights", name, "--bench", str(text)]
    environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("chat failed")
    pairs = dict(pair.split("=") for pair in output.splitlines()[-1].split())
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {key: float(pairs[key]) for key in ("prefill", "decode", "loss")} | {"mb": peak / 1e6}


def row(name: str, own: dict[str, float], theirs: dict[str, float], read_rate: float) -> str:
    held = sum(count * bits / 8 for count, bits in zip(WEIGHTS, BITS[name], strict=True))
    limit, needed = read_rate / (held + DECODED * POSITION), (held + LONGEST * POSITION) / 1e6
    cells = [
        *(
            f"{own[key]:.0f} / {theirs[key]} = {own[key] / theirs[key]:.2f}"
            for key in ("prefill", "decode")
        ),
        f"{own['decode'] / limit:.0%} of {limit:.0f}",
        f"{own['loss']:.3f} / {theirs['loss']:.3f}",
        f"{own['mb']:.0f} = {needed:.0f} + {own['mb'] - needed:.0f}",
    ]
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="Tiny Shakespeare, or any text of 4,000 bytes")
    parser.add_argument("--weights", nargs="+", choices=BITS, default=list(BITS))
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    args = parser.parse_args()
    text, threads = args.text.resolve(), args.threads
    # With the same features, the two share one build of the library.
    chat = build("--example", "chat", "--features=pretrained")
    probe = build("--bench", "probe", "--features=pretrained")
    results, rate = {}, 0.0
    with tempfile.TemporaryDirectory() as folder:
        run(sys.executable, HERE / "to_gguf.py", MODEL, folder, threads=threads)
        for name in args.weights:
            peer = [sys.executable, HERE / "llama_cpp_peer.py", text, Path(folder) / f"{name}.gguf"]
            theirs = json.loads(run(*peer, threads=threads))
            results[name] = (ours(chat, text, name, threads), theirs)
            # Other work can only slow a probe down, so the best is the machine's.
            rate = max(rate, json.loads(run(probe, PROBE_SIZE, threads=threads))["read"])
    print(f"The machine reads {rate / 1e9:.0f} GB/s. Each pair is ours / llama.cpp's.\n")
    print("| Weights | Prefill | Decode | Decode's limit | Loss | Peak MB |")
    print("| --- |" + " ---: |" * 5)
    for name, (own, theirs) in results.items():
        print(row(name, own, theirs, rate))


if __name__ == "__main__":
    main()
