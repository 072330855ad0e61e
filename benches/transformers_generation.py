"""How fast transformers continues a prompt with distilgpt2, greedily, once it is warm."""

import argparse
import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "distilbert/distilgpt2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompt", required=True)
    parser.add_argument("--tokens", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    prompt = AutoTokenizer.from_pretrained(MODEL)(args.prompt, return_tensors="pt")
    model.generate(**prompt, max_new_tokens=3, do_sample=False)
    start = time.perf_counter()
    output = model.generate(**prompt, max_new_tokens=args.tokens, do_sample=False)
    tokens = output.shape[1] - prompt.input_ids.shape[1]
    print(f"tokens_per_second={tokens / (time.perf_counter() - start):.1f}")


if __name__ == "__main__":
    main()
