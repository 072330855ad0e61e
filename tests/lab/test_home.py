"""The map, the book, and a task's verdict and hints."""

import subprocess

from parts import figure, press
from playwright.sync_api import expect

DIFFERENCE = "src/scalar/difference.rs"
TODO = 'todo!("task 1.1: read book/src/module1/task1_1.md")'
FORWARD = """
    let mut up = point.to_vec();
    up[argument] += epsilon;
    (f(&up) - f(point)) / epsilon
"""
CENTRAL = """
    let [mut up, mut down] = [point.to_vec(), point.to_vec()];
    (up[argument], down[argument]) = (up[argument] + epsilon, down[argument] - epsilon);
    (f(&up) - f(&down)) / (2.0 * epsilon)
"""


def printed(lab, *command):
    return lab.tool(*command, stdout=subprocess.PIPE).communicate(timeout=600)[0]


def test_the_map_shows_states_and_links_and_opens_a_chapter(lab, page):
    lab.open(page, "map")
    state = "not started" if lab.root.name == "blank" else "given"
    expect(page.locator(".card", has_text=state)).to_have_count(
        len(list(lab.root.glob("tests/course/task*.rs")))
    )
    page.locator("[data-task='2.3']").focus()
    for task, link in [("2.1", "needed"), ("2.5", "needs it"), ("1.4", "")]:
        expect(page.locator(f"[data-task='{task}']")).to_have_attribute("data-link", link)

    page.locator("[data-task='2.1']").press("Enter")
    expect(page.locator("h1")).to_have_text("2.1 Strides")
    page.wait_for_load_state()
    assert page.locator("article img").first.evaluate("image => image.naturalWidth") > 0
    page.locator(".task").get_by_role("link", name="Strides").click()
    expect(figure(page, "The view")).to_be_visible(timeout=600_000)
    source = "Borrowed, not written" if lab.root.name == "blank" else "= given"
    expect(page.locator(".source")).to_have_text(f"{source}: 2.1, 2.2")


def test_the_map_marks_the_next_task_and_leads_to_the_openings(blank, page):
    for link, title in {
        "Next: 0.1": "0.1 Operators",
        "Welcome": "Welcome",
        "Setting up": "Setting up",
        "Module 8": "Module 8: Chat",
    }.items():
        page.goto(blank.url)
        expect(page.locator(".card[aria-current]")).to_have_attribute("data-task", "0.1")
        page.get_by_role("link", name=link).click()
        expect(page).to_have_title(f"{title} · matchstick")


def test_next_and_previous_go_through_the_whole_book(blank, page):
    def walk(address, relation):
        addresses = []
        while address:
            addresses.append(address)
            text = page.request.get(blank.url + address).text()
            address = text.partition(f'rel="{relation}" href="')[2].partition('"')[0]
        return addresses

    forward = walk("/book/index.md", "next")
    book = blank.root / "book" / "src"
    pages = {f"/book/{path.relative_to(book).as_posix()}" for path in book.rglob("*.md")}
    assert set(forward) == pages - {"/book/SUMMARY.md"}
    assert walk(forward[-1], "prev") == forward[::-1]


def test_search_finds_a_section_by_keyboard(blank, page):
    blank.open(page, "map")
    page.keyboard.press("/")
    page.keyboard.type("<b> nowhere")
    expect(page.locator(".results")).to_have_text("Sections with every word: 0.")
    page.keyboard.press("Escape")
    page.keyboard.type("STORAGE, shape and strides")
    expect(page.locator(".results a").first).to_contain_text("2.1 Strides › Storage, shape and")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Storage, shape and strides")).to_be_in_viewport()


def test_a_chapter_shows_what_check_says_after_each_save(blank, page):
    blank.open(page, "/book/module1/task1_1.md")
    summary, report = page.locator(".panel summary"), page.locator(".panel pre")
    expect(summary).to_contain_text("not started")
    expect(report).to_contain_text(f"Work on {DIFFERENCE}:")
    with blank.edited(page, DIFFERENCE, TODO, FORWARD):
        expect(summary).to_contain_text("failed", timeout=600_000)
        expect(report).to_contain_text("mallest failing input")
        assert report.inner_text().splitlines()[0] in printed(blank, "check", "1.1")
        page.keyboard.press("End")
        expect(summary).to_be_in_viewport()
        # The check of this save would take long, so the next save must take its place.
        with blank.edited(page, DIFFERENCE, FORWARD, "loop {}"):
            expect(summary).to_contain_text("checking")
            expect(page.locator(".verdict.outdated")).to_be_visible()
            with blank.edited(page, DIFFERENCE, "loop {}", CENTRAL):
                expect(summary).to_contain_text("passed")
                expect(page.locator(".panel").get_by_role("link")).to_have_text(
                    ["See it on Functions", "Next: 1.2 The forward pass"]
                )
                assert "passed" in printed(blank, "status")
    expect(summary).to_contain_text("not started")


def test_hints_come_one_at_a_time_and_are_those_of_the_terminal(blank, page):
    blank.open(page, "/book/module2/task2_2.md")
    hints = page.locator(".hint")
    expect(hints).to_have_count(0)
    press(page, "Show a hint")
    expect(hints).to_have_count(1)
    assert "easy once" not in page.content()
    said = printed(blank, "hint", "2.2")
    assert "Hint 2 of 3" in said and "Hint 3" not in said
    page.reload()
    expect(hints).to_have_count(2)
    assert " ".join(hints.first.inner_text().split()[4:]) in " ".join(said.split())
    press(page, "Show the next hint")
    expect(hints).to_have_count(3)
    expect(page.locator(".hints")).to_contain_text("That was the last.")
    expect(page.locator(".panel button")).to_be_hidden()
