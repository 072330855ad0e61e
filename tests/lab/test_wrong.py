"""A wrong solution to each task that a page claims to show, which that page must name."""

import re

import pytest
from parts import press
from playwright.sync_api import expect

# For each task: the address, the file under src, some of its text, and what takes its place.
MISTAKES = {
    "0.1": ("functions", "operators.rs", "1.0 / (1.0 + small)", "1.0 / (2.0 + small)"),
    "0.4": ("networks", "module.rs", '"{prefix}.{path}"', '"{path}.{prefix}"'),
    "0.5": ("playground?model=line&bias=1", "models/linear_classifier.rs", "+ self.bias()", ""),
    "1.1": ("functions", "scalar/difference.rs", "(2.0 * epsilon)", "epsilon"),
    "1.2": ("graph", "scalar/forward.rs", "Op::Mul => operators::mul", "Op::Mul => operators::add"),
    "1.3": ("graph", "scalar/chain_rule.rs", "d_out * inputs[1]", "d_out * inputs[0]"),
    "1.4": ("graph", "scalar/backward.rs", "grads.of(&input) + contribution", "contribution"),
    "1.5": ("playground", "models/scalar_network.rs", "total / points.len() as f64", "total"),
    "2.1": ("strides", "tensor_data/indexing.rs", "count * stride", "count * stride / 2"),
    "2.2": ("strides?shape=3,1&broadcast=3,4", "tensor_data/broadcast.rs", "size == 1", "false"),
    "2.3": (
        "tensors",
        "tensor_ops/naive/strided.rs",
        "broadcast_index(&index, right.shape(), &mut right_index);",
        "",
    ),
    "2.4": (
        "tensors",
        "tensor/ops/elementwise.rs",
        "grad.masked_fill(&output.le(0.0), 0.0)",
        "grad.clone()",
    ),
    "2.5": (
        "playground?model=tensors",
        "nn/linear.rs",
        "1)) + self.bias.value()",
        "1)) - self.bias.value()",
    ),
    "3.1": (
        "roofline",
        "tensor_ops/cpu/parallel.rs",
        "Cursor::new(&right, first)",
        "Cursor::new(&left, first)",
    ),
    "3.2": ("roofline", "tensor_ops/cpu/matmul.rs", "own_index[axis] * batch_strides[axis]", "0"),
    "3.3": (
        "kernels?kernel=zip",
        "tensor_ops/wgsl/zip.wgsl",
        "x[at.x], y[at.y]",
        "y[at.y], x[at.x]",
    ),
    "3.4": ("kernels?kernel=matmul", "tensor_ops/wgsl/matmul.wgsl", "[i] * rights", "[i] + rights"),
    "3.5": ("networks", "models/minibatch.rs", "total / count as f64", "total"),
    "3.6": (
        "roofline",
        "tensor_ops/blocked.rs",
        "left(top + i, front + step)",
        "left(front + step, top + i)",
    ),
    "3.8": ("roofline", "exercises/cost.rs", "self.peak.min(", "self.peak.max("),
    "4.2": (
        "networks",
        "tensor/functional/conv2d.rs",
        "down, across])\n}",
        "down, across]).transpose(2, 3)\n}",
    ),
    "4.3": (
        "networks",
        "tensor/functional/pool.rs",
        "let mut padded = input.clone()",
        "let mut padded = -input",
    ),
    "4.5": (
        "networks",
        "models/convolutional.rs",
        "self.fc2.forward(&x).relu()",
        "self.fc2.forward(&x)",
    ),
    "4.8": ("kernels?kernel=conv", "tensor_ops/wgsl/conv.wgsl", "total += part", "total = part"),
    "5.3": (
        "transformer",
        "tensor/functional/attention.rs",
        "queries / size.sqrt()",
        "queries / (-size).sqrt()",
    ),
    "5.4": ("transformer", "models/gpt.rs", "x + self.down.forward", "self.down.forward"),
    "5.5": (
        "transformer?temperature=2",
        "models/sampling.rs",
        "top) / temperature",
        "top) * temperature",
    ),
    "6.4": (
        "blocks",
        "store/chunks/arithmetic.rs",
        "length.div_ceil(step.max(1))",
        "length / step.max(1)",
    ),
    "7.1": (
        "blocks?view=devices",
        "grid/blocks.rs",
        "pick(&self.block_shape)",
        "self.block_shape.clone()",
    ),
    "7.2": (
        "blocks?view=devices",
        "grid/placement.rs",
        "position % devices",
        "position / 2 % devices",
    ),
    "7.3": (
        "blocks?view=devices&operation=sum(0)",
        "grid/summa.rs",
        "stack(partials, 0)",
        "stack(&partials[..1], 0)",
    ),
    "8.1": (
        "merges",
        "tokenizer/bpe.rs",
        "*count += words[word].1;",
        "*count += 2 * words[word].1 - 1;",
    ),
    "8.4": ("flash", "exercises/flash/cpu.rs", "self.sum *= rescale;", ""),
}


@pytest.fixture(scope="module")
def planted(solved):
    """One build has every mistake, and `--borrow` chooses among them."""
    solved.interrupt()
    originals = {}
    for _, path, old, new in MISTAKES.values():
        file = solved.root / "src" / path
        originals[file] = text = file.read_text()
        assert text.count(old) == 1, path
        file.write_text(text.replace(old, new))
    solved.start()
    yield solved
    for file, text in originals.items():
        file.write_text(text)
    solved.restart()


def keep_only(lab, *tasks):
    lab.restart(*(f"--borrow={other}" for other in MISTAKES if other not in tasks))


def test_there_is_a_mistake_for_every_claim(blank, page):
    claims = {(task["id"], name) for task in blank.state(page)["tasks"] for name in task["pages"]}
    assert claims == {(task, row[0].partition("?")[0]) for task, row in MISTAKES.items()}


@pytest.mark.parametrize("task", MISTAKES)
def test_a_page_names_the_task(planted, page, task):
    keep_only(planted, task)
    planted.open(page, MISTAKES[task][0])
    expect(page.locator(".finding")).to_contain_text(
        f"The cause is in task {task} ", timeout=30_000
    )


def test_of_several_mistakes_the_earliest_that_matters_is_named(planted, page):
    keep_only(planted, "0.5", "1.3", "1.4", "1.5")
    planted.open(page, "playground")
    expect(page.locator(".finding")).to_contain_text("The cause is in task 1.3 ")


def test_a_nan_from_attention_is_not_blamed_on_sampling_or_the_rate(planted, page):
    keep_only(planted, "5.3", "5.5")
    planted.open(page, "transformer")
    for said in ["Here a logit is NaN", "In step 1, the loss is NaN"]:
        expect(page.locator(".sheet .problem")).to_contain_text(said)
        expect(page.locator(".finding")).to_contain_text("The cause is in task 5.3 ")
        assert not re.search("NaN%|lower|Sampling", page.locator(".view section").inner_text())
        press(page, "Step")
