"""What a page does when the student's code changes, and when it is wrong."""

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
        expect(page.get_by_label("Shape")).to_have_value("2, 5")
        expect(page.locator("figure pre")).to_contain_text("<i>here")
        page.get_by_role("link", name="Course map").click()
        expect(page.locator("[data-task='2.1']")).to_contain_text("not checked")
    page.get_by_role("navigation").get_by_role("link", name="Strides").click()
    expect(drawn).to_contain_text("[1, 1] is at position 6")


def test_a_compile_error_names_its_task_and_the_page_goes_on(edited, page):
    edited.open(page, "strides")
    with edited.beginning(page, INDEXING, "index_to_position", "oops();"):
        expect(page.locator("#problems")).to_contain_text("Task 2.1 Strides fails to compile")
        expect(page.locator("#problems")).to_contain_text("cannot find function `oops`")
        expect(page.locator(".source")).to_contain_text("2.1")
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
        problem = page.locator(".message .problem")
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
