#!/usr/bin/env python3
"""Times how long each page of a running lab takes to answer a control, in Chromium.

Start `matchstick lab`, and pass its address. It needs `pip install playwright`.
"""

import argparse
import shutil
import statistics

from playwright.sync_api import sync_playwright

# A page, whether it trains meanwhile, a control, and two values for it.
CASES = (
    ("functions", False, "x", ("1", "2")),
    ("graph", False, "step", ("1", "2")),
    ("strides", False, "cell", ("1", "2")),
    ("tensors", False, "step", ("1", "2")),
    ("playground?model=line", False, "bias", ("1", "2")),
    ("playground?model=scalars", True, "rate", ("0.11", "0.1")),
    ("playground?model=scalars&hidden=16", True, "rate", ("0.11", "0.1")),
    ("playground?model=tensors", True, "rate", ("0.11", "0.1")),
    ("kernels?kernel=matmul", False, "step", ("1", "2")),
    ("roofline", False, "doublings", ("4", "5")),
    ("networks?view=activations", True, "image", ("1", "2")),
    ("transformer", True, "temperature", ("1.5", "2")),
    ("blocks?view=devices", False, "placement", ("packed", "cyclic")),
    ("merges", False, "merges", ("9", "10")),
    ("flash", False, "step", ("1", "2")),
)

# From the control's event to the frame that shows the answer to it. While a page trains or measures,
# an answer to the old setting is already on its way, and does not count.
TIME_ONE = """([id, value]) => new Promise((done) => {
  const original = fetch;
  fetch = async (address, options) => {
    const response = await original(address, options);
    if (!address.includes("draw") || JSON.parse(options.body)[id] !== value) return response;
    fetch = original;
    const answer = await response.json();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    return { json: () => answer };
  };
  const [control, start] = [document.getElementById(id), performance.now()];
  control.value = value;
  control.dispatchEvent(new Event("input"));
})"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", nargs="?", default="http://127.0.0.1:7117")
    address = parser.parse_args().address
    print("| Page | Training | Median, ms | Slowest of 20, ms |\n| --- | --- | ---: | ---: |")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, trains, control, values in CASES:
            page = browser.new_page()
            page.goto(f"{address}/#{name}")
            page.wait_for_selector("figure", timeout=600_000)
            for training in (False, True)[: 1 + trains]:
                if training:
                    page.get_by_role("button", name="Train").click()
                times = []
                for turn, value in enumerate(values * 10):
                    # So that the changes come at all stages of a request that is on its way.
                    page.wait_for_timeout(5 * turn)
                    times.append(page.evaluate(TIME_ONE, [control, value]))
                row = f"{statistics.median(times):.0f} | {max(times):.0f}"
                print(f"| {name} | {'yes' if training else 'no'} | {row} |", flush=True)
            page.close()


if __name__ == "__main__":
    main()
