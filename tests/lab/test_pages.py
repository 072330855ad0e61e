"""Every page, on a blank workspace and a solved one."""

import re

import pytest
from parts import figure, note, press
from playwright.sync_api import expect


def train_until(page, pattern):
    press(page, "Train")
    expect(note(page)).to_contain_text(re.compile(pattern), timeout=180_000)
    press(page, "Pause")
    expect(page.locator(".sheet")).to_have_attribute("aria-busy", "false")


def test_functions(lab, page):
    lab.open(page, "functions?x=1.5")
    page.get_by_label("Function of x").fill("x * x * x")
    page.get_by_label("Step, as").fill("-1")
    # The central difference of a cube is too high by the square of its step.
    expect(figure(page, "At x = 1.5").locator("td")).to_have_text(
        ["3.375", "6.75", "6.76", "0.01", "0.1"]
    )
    expect(figure(page, "Its derivative").locator("svg")).to_contain_text("central difference")


def ticks(page, title):
    """The least and the greatest number on a chart's upright axis."""
    labels = figure(page, title).locator("text.end").all_text_contents()
    return float(labels[0]), float(labels[-1])


def test_functions_shows_large_values_and_says_what_it_leaves_out(blank, page):
    for text, at_x, values, slopes in [
        ("x*x + 10", "10.25", (0, 25), (-8, 8)),
        ("10 * x", "5", (-40, 40), (0, 10)),
        ("sigmoid(20*x)", "0.99995", (0, 1), (0, 5)),
        ("1e-3*x", "5.000e-4", (-0.004, 0.004), None),
    ]:
        blank.open(page, "functions")
        page.get_by_label("Function of x").fill(text)
        expect(figure(page, "At x").locator("td").first).to_have_text(at_x)
        assert ticks(page, "The function") == values
        assert slopes is None or ticks(page, "Its derivative") == slopes
        expect(page.locator(".note")).to_have_count(0)
    page.get_by_label("Function of x").fill("inv(x)")
    expect(note(page)).to_contain_text("off the chart, such as -625 at x = 0.04")
    assert ticks(page, "Its derivative")[1] == 0
    page.get_by_label("Function of x").fill("relu(log(x - 1))")
    expect(note(page)).to_have_text("At x = 0.5, log needs a positive input, and gets -0.5.")


def test_graph(lab, page):
    lab.open(page, "graph")
    page.get_by_label("Expression").fill("x * y + x")
    of_x = figure(page, "The gradients").locator("tbody tr").first.locator("td")
    expect(of_x).to_have_text(["x", "0", "4", "4"])
    press(page, "Next")
    expect(of_x).to_have_text(["x", "1", "4", "4"])
    page.get_by_label("Backward step").press("End")
    expect(note(page)).to_contain_text("sends 3 to x and 2 to y")
    drawn = figure(page, "The graph").locator("svg")
    expect(drawn.locator("rect.thick + text")).to_have_text("mul")
    expect(drawn).to_contain_text("grad 4")


def test_strides(lab, page):
    lab.open(page, "strides")
    page.get_by_label("Then permute").fill("1, 0")
    page.get_by_label("Then slice").fill("[-3::2, 0..3]")
    page.get_by_label("Then broadcast").fill("2 x 2 x 3")
    drawn = figure(page, "The view").locator("svg")
    expect(drawn).to_contain_text("shape [2, 2, 3], strides [0, 2, 4], offset 1")
    page.locator(".pointable").nth(11).hover(force=True)
    expect(drawn).to_contain_text("[1, 1, 2] is at position 11")
    page.get_by_label("Cell").press("ArrowLeft")
    expect(drawn).to_contain_text("[1, 1, 1] is at position 7")


def test_tensors(lab, page):
    lab.open(page, "tensors?expression=sum(x @ w %2B b)&x=2,3&w=3,1&b=1")
    expect(figure(page, "The graph").locator("rect.box")).to_have_count(6)
    press(page, "Next")
    expect(note(page)).to_contain_text("b was broadcast, so what goes to it is summed back to [1]")
    # x is [[1, 2, 3], [2, 1, 1]], w is [1, -1, 2], and b is 0.5.
    expect(figure(page, "Its value").locator("span")).to_have_text(["5.5", "3.5"])
    for step, gradient in {"2": ["2"], "4": ["3", "3", "4"]}.items():
        page.get_by_label("Backward step").fill(step)
        expect(figure(page, "Its gradient").locator("span")).to_have_text(gradient)
    expect(figure(page, "The graph").locator("svg")).to_contain_text("grad [3, 1]")


def test_playground_by_hand(lab, page):
    lab.open(page, "playground?model=line&set=half-plane&up=0&across=5")
    boundary = figure(page, "The boundary").locator("svg")
    expect(note(page)).to_contain_text(re.compile(r"gets [6-9]\d\."))
    before = boundary.inner_html()
    page.get_by_label("Bias").fill("-1.25")
    expect(note(page)).to_contain_text("gets 100.0%")
    assert boundary.inner_html() != before


@pytest.mark.parametrize("model", ["scalars", "tensors"])
def test_playground_trains_pauses_steps_and_resets(lab, page, model):
    lab.open(page, f"playground?model={model}&set=circle")
    expect(note(page)).to_contain_text("Not trained yet")
    before = figure(page, "The boundary").inner_html()
    train_until(page, r"gets (9[5-9]|100)\.")
    epochs = int(note(page).inner_text().split()[1])
    assert figure(page, "The boundary").inner_html() != before
    expect(figure(page, "The loss").locator("svg")).to_contain_text("epoch")
    press(page, "Step")
    expect(note(page)).to_contain_text(f"After {epochs + 1} epochs")
    press(page, "Reset")
    expect(note(page)).to_contain_text("Not trained yet")


def test_kernels(lab, page):
    lab.open(page, "kernels?kernel=total")
    expect(figure(page, "x").locator(".strong")).to_have_text("3\nr0")
    press(page, "Next")
    expect(note(page)).to_contain_text("Workgroup 0, after barrier 1")
    expect(page.get_by_role("img", name="Word 0 of x: not touched; holds 3")).to_be_visible()
    page.get_by_label("Barriers").select_option("removed")
    expect(page.locator(".cells .race")).to_have_count(1)
    expect(page.locator(".problem")).to_contain_text("two threads race on")
    # A borrowed kernel is not given away.
    is_own = lab.root.name == "solved"
    expect(page.locator(".source")).to_contain_text("= given" if is_own else "not written: 3.3")
    assert ("@compute" in page.content()) == is_own
    assert page.locator("mark").count() == page.locator(".problem pre").count() == is_own


def test_each_kernel_ends_with_its_result(lab, page):
    # The inputs go round these digits, and each starts three further on than the one before.
    x, y = (
        [3, 1, 4, 7, 5, 9, 2, 6, 8, 2, 5][skip:] + [3, 1, 4, 7, 5, 9, 2, 6, 8, 2, 5] * 15
        for skip in (0, 3)
    )
    taps = [(c, r, k) for c in range(2) for r in range(2) for k in range(2)]
    for kernel, word, value in [
        ("reverse", 1, x[6]),
        ("differences", 5, x[6] - x[5]),
        ("transpose", 1, x[5]),
        ("neighbours", 7, x[6] + x[7]),
        ("total", 1, sum(x[8:13])),
        ("map", 1, x[4] ** 2),
        ("zip", 6, x[6] - y[2]),
        ("reduce", 1, sum(x[80:160])),
        ("matmul", 5, sum(x[18 + i] * y[4 * i + 1] for i in range(18))),
        ("conv", 0, sum(x[12 * c + 4 * r + k] * y[9 * c + 3 * r + k + 4] for c, r, k in taps)),
    ]:
        lab.open(page, f"kernels?kernel={kernel}&step=1000")
        cell = page.get_by_role("img", name=f"Word {word} of out:")
        expect(cell).to_have_attribute("title", re.compile(f"holds {value}$"))
        expect(page.locator(".problem")).to_have_count(0)


def test_a_race_is_marked_only_in_its_own_step(solved, page):
    solved.open(page, "kernels?kernel=matmul&barriers=last removed")
    expect(page.locator(".problem")).to_contain_text("in step 1: two threads race on `lefts[0][0]`")
    expect(page.locator(".race")).to_have_count(0)
    press(page, "Next")
    expect(page.locator(".race")).to_have_attribute(
        "title", re.compile("read by 0, 1, .* written by 0")
    )


def test_roofline(lab, page):
    lab.open(page, "roofline?doublings=0")
    expect(note(page)).to_contain_text("Done.")
    page.get_by_label("Rows in a product").fill("2")
    row = figure(page, "Your kernels").locator("tr", has_text="blocked").locator("td")
    # Four rows do 8 FLOPs with each weight of 4 bytes.
    expect(row).to_have_text(["blocked", "3.6", "1.99", re.compile(r"\d"), re.compile(r"\d%")])
    for kernel in ["naive zip", "sum", "matmul", "blocked"]:
        expect(figure(page, "The roofline").locator("svg")).to_contain_text(kernel)


def test_networks(lab, page):
    lab.open(page, "networks")
    expect(figure(page, "Some mistakes").locator("svg")).to_contain_text(", not ")
    train_until(page, r"gets ([7-9]\d|100)\.")
    expect(figure(page, "What is taken").locator("svg")).to_contain_text("of 100 right")
    expect(figure(page, "The loss").locator("svg")).to_contain_text("step")
    page.get_by_label("Look at").select_option("modules")
    expect(figure(page, "The tree").locator("svg")).to_contain_text("fc3.bias")
    page.get_by_label("Module").select_option("conv2")
    expect(figure(page, "Its parameters")).to_contain_text("weight[16, 6, 5, 5]2400")
    page.get_by_label("Look at").select_option("filters")
    assert figure(page, "conv1:").locator("svg").evaluate("svg => svg.getBBox().width") > 200
    page.get_by_label("Look at").select_option("activations")
    expect(figure(page, "Its guess").locator("progress")).to_have_count(10)
    before = figure(page, "After conv1").inner_html()
    page.get_by_label("Test image").fill("7")
    expect(page.locator(".sheet")).to_have_attribute("aria-busy", "false")
    assert figure(page, "After conv1").inner_html() != before


def test_the_transformer_learns_to_name_each_animal_by_looking_at_it(solved, page):
    solved.open(page, "transformer")
    guess = figure(page, "The next character").locator(".bars")
    expect(guess).not_to_have_text(re.compile(r"^o[5-9]\d\."))
    press(page, "Train")
    expect(note(page)).to_contain_text("which is the limit", timeout=300_000)
    for animal in ["owl", "fox", "hen", "crab", "goat", "mole", "stork", "badger"]:
        for verb, food in [("hid", "fig"), ("stole", "walnut")]:
            page.get_by_label("Prompt").fill(f"The {animal} {verb} a {food}, and the ")
            said = page.locator(".note").nth(1)
            expect(said).to_contain_text(f"ending is “{animal} ate the {food}.”", timeout=10_000)
            assert float(re.search(rf"gives “{animal}” ([\d.]+)%", said.inner_text())[1]) > 50
            assert re.match(rf"{animal[0]}(8\d|9\d|100)\.", guess.text_content())
    page.get_by_label("Prompt").fill("The badger stole a walnut, and the badger ate the walnut.")
    page.get_by_label("Head").select_option("block 0, head 3")
    drawn = figure(page, "attends, in block 0, head 3").locator("svg")
    expect(drawn.locator("text.end")).to_have_count(57)


def test_blocks(lab, page):
    lab.open(page, "blocks?shape=5,7&block=2,4&slice=1:4,2:6")
    expect(note(page)).to_have_text("Chunks touched: 4 of 6. Elements unpacked: 28, to return 12.")
    expect(page.locator(".cells .strong")).to_have_count(12)
    page.get_by_label("Shape").fill("12, 12")
    page.get_by_label("Chunk or block").fill("2, 2")
    expect(page.locator(".cells .top.left")).to_have_text([str(chunk) for chunk in range(36)])
    page.get_by_label("Look at").select_option("devices")
    page.get_by_label("Shape").fill("4, 4")
    # The two blocks off the diagonal change places.
    traffic = figure(page, "The traffic: 32 bytes")
    expect(traffic.locator("tbody tr").nth(1).locator("td")).to_have_text(
        ["1", "16", "0", "0", "16", "0"]
    )
    expect(traffic).to_contain_text("Bytes held")
    expect(figure(page, "Who holds").locator("rect.box.c3")).to_have_count(1)
    for operation, total in {"a + a": 0, "sum(0)": 24, "sum(1)": 16, "a × transpose": 160}.items():
        page.get_by_label("Operation").select_option(operation)
        expect(figure(page, f"The traffic: {total} bytes")).to_be_visible()


def test_merges(lab, page):
    lab.open(page, "merges?text=low lower slow&unseen=<b>é lo&merges=1")
    expect(figure(page, "The latest").locator("td")).to_have_text(["1", "l", "o", "3", "lo", "256"])
    expect(figure(page, "The new text").locator(".cells span")).to_have_text(
        ["<", "b", ">", r"\xc3", r"\xa9", "·", "lo"]
    )
    press(page, "Next")
    tokens = figure(page, "The text: 14 bytes in 8 tokens")
    expect(tokens.locator(".strong")).to_have_text(["low"] * 3)


@pytest.mark.parametrize("settings", ["mask=none", "mask=causal&scale=3&tile=5&query=7"])
def test_flash(lab, page, settings):
    lab.open(page, f"flash?{settings}")
    expect(figure(page, "The running sums").locator("tr").last).to_contain_text("−∞")
    page.get_by_label("Tile", exact=True).press("End")
    expect(page.locator(".cells .idle")).to_have_count(0)
    history = figure(page, "tile by tile").locator("tbody tr")
    expect(history).to_have_count(3)
    output = history.last.locator("td").last.inner_text()
    expect(page.locator(".note").last).to_have_text(
        f"The softmax of its whole row at once gives {output}. Head::forward gives {output}."
    )


@pytest.mark.parametrize(
    ("address", "label", "text", "message"),
    [
        ("graph", "Expression", "x <img src=y onerror=z>", "<img src=y onerror=z>"),
        ("graph", "Expression", "(" * 500, "may have 80 characters"),
        ("graph", "Expression", "x" * 70_000, "may have 80 characters"),
        ("graph", "Expression", "log(z) + x", "log needs a positive input, and gets -1"),
        ("graph", "Expression", "x / (z + 1)", "a divisor that is not 0"),
        ("tensors", "Shape of w", "4, 4", "not [2, 3] and [4, 4]"),
        ("tensors", "Shape of b", "3", "+: "),
        ("tensors", "Expression", "sum(b, 1)", "[4] has no axis 1"),
        ("merges", "Learn from", "x" * 401, "from 1 to 400 characters"),
        ("functions", "Function", "sin(x)", '"sin" is unknown'),
        ("strides", "Shape", "9999, 9999, 9999", "there must be 1 to 144"),
        ("strides", "Then permute", "0, 0", "permute: "),
        ("strides", "Then slice", "2:9", "must pick some of 0:3"),
        ("transformer", "Prompt", "<b>", "has never seen '<'"),
        ("blocks?view=devices", "Grid of devices", "40, 40", "from 1 to 6"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_gets_a_message_and_stays_text(blank, page, address, label, text, message):
    blank.open(page, address)
    page.get_by_label(label).first.fill(text)
    said = page.locator(".refusal, .problem strong")
    expect(said).to_contain_text(message)
    expect(said.locator("*")).to_have_count(0)
