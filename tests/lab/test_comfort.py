"""What a page keeps, and what stays in sight, while a student uses it."""

import re

from parts import figure, go, note, press
from playwright.sync_api import expect


def test_a_wide_picture_keeps_its_scroll_under_the_pointer(blank, page):
    blank.open(page, "strides?shape=4,5,6")
    box = figure(page, "The view").locator(".scroll")
    box.evaluate("box => box.scrollLeft = box.scrollWidth")
    scrolled = box.evaluate("box => box.scrollLeft")
    assert scrolled > 100
    for cell in [119, 100, 113]:
        place = page.locator(".pointable").nth(cell).bounding_box()
        page.mouse.move(place["x"] + 20, place["y"] + 15)
        expect(note(page)).to_contain_text(f"Cell {cell} is")
        assert box.evaluate("box => box.scrollLeft") == scrolled


def test_the_current_node_of_a_long_graph_stays_in_sight(blank, page):
    blank.open(page, "graph?expression=" + "*".join("xyz" * 6))
    for step in [1, 9, 17, 2]:
        page.get_by_label("Backward step").fill(str(step))
        expect(note(page)).to_contain_text(f"Step {step} of 17")
        expect(page.locator("rect.thick")).to_be_in_viewport(ratio=0.95)


def test_the_tiles_the_source_and_next_fit_on_a_small_laptop(solved, page):
    solved.open(page, "kernels?kernel=matmul")
    for _ in range(2):
        for part in [figure(page, "lefts"), figure(page, "rights"), page.locator("mark").first]:
            expect(part).to_be_in_viewport(ratio=0.99)
        press(page, "Next")
    page.mouse.wheel(0, 2000)
    page.wait_for_function("scrollY > 0")
    expect(page.get_by_role("button", name="Next")).to_be_in_viewport(ratio=1)


def test_settings_from_a_link_and_the_model_outlast_a_visit_elsewhere(blank, page):
    blank.open(page, "playground?set=xor&hidden=5")
    press(page, "Reset")
    press(page, "Step")
    expect(note(page)).to_contain_text("After 1 epoch")
    for elsewhere in ["Graph", "Book"]:
        go(page, elsewhere)
        expect(page.locator("h1").first).to_have_text(re.compile("Graph|Contents"))
        go(page, "Playground")
        expect(note(page)).to_contain_text("After 1 epoch")
        expect(page).to_have_url(re.compile("set=xor.*hidden=5"))


def test_the_playground_stops_asking_when_there_is_nothing_to_train(blank, page):
    blank.open(page, "playground?set=spiral")
    press(page, "Train")
    expect(note(page)).to_contain_text("epochs")
    page.get_by_label("Model").select_option("line")
    expect(page.locator(".sheet")).to_have_attribute("aria-busy", "false", timeout=10_000)
    page.get_by_label("Model").select_option("scalars")
    expect(note(page)).to_contain_text("epochs")
    expect(page.get_by_role("button", name="Train")).to_be_visible()


def test_a_page_uses_what_its_controls_show_whatever_a_link_holds(blank, page):
    blank.open(page, "graph?expression=x&x=100")
    expect(figure(page, "The graph").locator("text").nth(1)).to_have_text("4")
    blank.open(page, "kernels?kernel=nothing")
    expect(page.get_by_label("Kernel")).to_have_value("total")
    expect(note(page)).to_contain_text("the sum of each 8")
