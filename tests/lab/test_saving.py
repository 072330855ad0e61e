"""What a page does when the student's code changes, and when it is wrong."""

import re

from parts import go, note, press
from playwright.sync_api import expect

INDEXING = "src/tensor_data/indexing.rs"
HARMLESS = "let _changed = 1;"


def test_a_wrong_index_to_position_changes_the_strides_page(blank, page):
    blank.open(page, "strides")
    page.get_by_label("Shape").fill("2, 5")
    drawn = page.locator("figure svg")
    expect(drawn).to_contain_text("[1, 1] is at position 6")
    todo = 'todo!("task 2.1: read book/src/module2/task2_1.md")'
    with blank.edited(page, INDEXING, todo, 'println!("<i>here"); index.iter().sum()'):
        expect(drawn).to_contain_text("[1, 1] is at position 2")
        expect(page.locator(".sheet .problem")).to_have_text(
            "index_to_position puts [1, 1] at 2, but it is at 0 + 1 × 5 + 1 × 1 = 6."
        )
        expect(page.locator(".source")).to_contain_text("Borrowed, partly written: 2.1")
        expect(page.get_by_label("Shape")).to_have_value("2, 5")
        expect(page.locator("figure pre")).to_contain_text("<i>here")
        go(page, "Map")
        expect(page.locator("[data-task='2.1']")).to_contain_text("failed")
    go(page, "Strides")
    expect(drawn).to_contain_text("[1, 1] is at position 6")


def test_a_compile_error_names_its_task_and_the_page_goes_on(edited, page):
    edited.open(page, "strides")
    with edited.beginning(page, INDEXING, "index_to_position", "oops();"):
        expect(page.locator("#problems")).to_contain_text("Task 2.1 Strides fails to compile")
        expect(page.locator("#problems")).to_contain_text("cannot find function `oops`")
        expect(page.locator(".source")).to_contain_text("Borrowed, does not compile: 2.1")
        expect(page.locator("figure svg")).to_contain_text("is at position 6")
    with edited.edited(page, "examples/lab/main.rs", "mod blocks;", "mod blocks"):
        expect(page.locator("#problems")).to_contain_text("The workspace does not compile")
        expect(page.locator("figure")).to_have_count(0)
    expect(page.locator("figure svg")).to_contain_text("is at position 6")
    expect(page.locator(".problem")).to_have_count(0)


def test_a_panic_a_hang_and_a_crash_are_traced_to_their_task(edited, page):
    edited.open(page, "graph?expression=x")
    faults = """
        if inputs[0] == 1.0 { panic!("not <b>one</b>"); }
        while std::hint::black_box(inputs[0]) == -2.0 { println!("again"); }
        if inputs[0] == 4.0 { std::process::abort(); }
    """
    with (
        edited.beginning(page, "src/operators.rs", "mul", HARMLESS),
        edited.beginning(page, "src/scalar/backward.rs", "topological_order", HARMLESS),
        edited.beginning(page, "src/scalar/chain_rule.rs", "backward", faults),
    ):
        page.get_by_label("Expression").fill("x * x")
        problem = page.locator(".problem:visible")
        for x, deed in {
            "1": "panicked",
            "-2": "was stopped after 5 seconds",
            "4": "crashed",
        }.items():
            page.get_by_label("x", exact=True).fill(x)
            expect(problem).to_contain_text(f"The code {deed}. The cause is in task 1.3 The")
            assert ("not <b>one</b>" in problem.inner_text()) == (x == "1")
        page.get_by_label("x", exact=True).fill("3")
        expect(page.locator("figure svg")).to_contain_text("9")
        expect(problem).to_have_count(0)


# Notes each status that is shown beside a picture that is not dimmed.
WATCH = """() => {
    window.claims = new Set();
    const look = () => document.querySelector(".sheet:not(.outdated) figure")
        && claims.add(document.querySelector("#status").textContent);
    new MutationObserver(look).observe(document.body, { subtree: true, attributes: true, childList: true });
}"""


def test_an_old_picture_is_dimmed_from_a_save_until_its_answer(edited, page):
    edited.open(page, "strides")
    with edited.beginning(page, INDEXING, "to_index", "while std::hint::black_box(true) {}"):
        expect(page.locator(".sheet")).to_have_class(re.compile("outdated"))
        page.evaluate(WATCH)
        expect(page.locator("#status")).to_have_text("Running your code")
        expect(page.locator("#status")).to_have_text("Your code failed")
        assert page.evaluate("[...claims]") == []
    expect(page.locator(".sheet:not(.outdated) svg")).to_be_visible()


def test_right_code_that_rounds_differently_is_not_blamed(edited, page):
    other = "return (0.5 * x).tanh() * 0.5 + 0.5;"
    with edited.beginning(page, "src/operators.rs", "sigmoid", other):
        addresses = ["functions?function=log(1 - sigmoid(10*x))&epsilon=-14", "graph", "playground"]
        for address in addresses:
            with page.expect_response("**/api/compare/*", timeout=600_000) as comparison:
                edited.open(page, address)
            assert comparison.value.json() == {"finding": None}


def test_a_nan_that_only_training_brings_is_traced_to_its_task(edited, page):
    later = """
        static CALLS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
        if CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed) > 30 {
            return Scalar::new(f64::NAN);
        }
    """
    with edited.beginning(page, "src/models/scalar_network.rs", "loss", later):
        edited.open(page, "playground?hidden=2")
        press(page, "Train")
        expect(page.locator(".sheet .problem")).to_contain_text("In epoch 2, the loss is NaN.")
        expect(page.locator(".finding")).to_contain_text("The cause is in task 1.5")
        press(page, "Reset")
        expect(note(page)).to_contain_text("Not trained yet")
