"""The book's formulas, as a reader with no maths font sees them."""

import re
from pathlib import Path

import pytest

BOOK = Path(__file__).resolve().parents[2] / "book" / "src"
EM = 20

# Of the fonts that formulas ask for, keeps those that the page brings with it.
WITHOUT_INSTALLED_FONTS = """async () => {
    const asked = getComputedStyle(document.querySelector("math")).fontFamily;
    const own = [...document.fonts].filter(font => asked.includes(font.family));
    await Promise.all(own.map(font => font.load()));
    const families = [...own.map(font => font.family.replace(/^"?(.*?)"?$/, '"$1"')), "monospace"];
    for (const math of document.querySelectorAll("math")) math.style.fontFamily = families.join();
}"""

# How many rows of a picture differ from its corner.
INKED_ROWS = """async bytes => {
    const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context.drawImage(image, 0, 0);
    const row = y => new Uint32Array(context.getImageData(0, y, image.width, 1).data.buffer);
    const paper = row(0)[0];
    const rows = Array.from({ length: image.height }, (_, y) => row(y));
    return rows.filter(pixels => pixels.some(pixel => pixel !== paper)).length;
}"""


@pytest.fixture
def formulas(blank, page):
    """The markup of every formula in the modules' chapters."""
    found = []
    for path in BOOK.glob("module*/*.md"):
        response = page.request.get(f"{blank.url}/book/{path.relative_to(BOOK).as_posix()}")
        assert response.ok, path
        found += re.findall("<math.*?</math>", response.text(), re.DOTALL)
    assert len(found) > 1000
    return found


@pytest.fixture
def chapter(blank, page):
    page.goto(f"{blank.url}/book/module5/task5_3.md")
    page.evaluate(WITHOUT_INSTALLED_FONTS)
    return page.locator("article")


def drawn_height(chapter, markup):
    """The height in ems of the ink of a formula. A box can be tall with a short sign in it."""
    math = chapter.locator("math[display=block]").first
    math.evaluate(f"math => Object.assign(math.style, {{ fontSize: '{EM}px', padding: '1em 0' }})")
    math.evaluate("(math, markup) => math.innerHTML = markup", markup)
    return chapter.page.evaluate(INKED_ROWS, list(math.screenshot())) / EM


def space(height):
    return f'<mspace width="1em" height="{height / 2 + 0.25}em" depth="{height / 2 - 0.25}em"/>'


def operators(formulas, attribute):
    return set(re.findall(f"<mo {attribute}>(.*?)</mo>", "".join(formulas)))


def test_the_brackets_of_attention_are_as_tall_as_their_fraction(chapter):
    row = chapter.locator("mrow:has(> mo[stretchy=true]):has(mfrac msqrt)").first
    fraction = row.locator("mfrac").bounding_box()["height"]
    for bracket in row.locator("mo[stretchy=true]").all():
        assert 1 <= bracket.bounding_box()["height"] / fraction < 1.3


# A short sign is one glyph, and a tall one is made of parts.
@pytest.mark.parametrize("height", [2, 6])
def test_roots_and_all_the_brackets_in_the_book_stretch(formulas, chapter, height):
    brackets = operators(formulas, 'stretchy="true"')
    assert {"(", ")"} <= brackets
    signs = [f'<mo stretchy="true">{bracket}</mo>{space(height)}' for bracket in sorted(brackets)]
    for markup in [*signs, f"<msqrt>{space(height)}</msqrt>"]:
        assert height - 0.1 < drawn_height(chapter, markup) < height + 0.6, markup


def test_all_the_big_operators_in_the_book_are_big(formulas, chapter):
    signs = operators(formulas, 'movablelimits="false"')
    assert "∑" in signs
    for sign in signs:
        assert drawn_height(chapter, f"<mo>{sign}</mo>") > 1.3, sign


def test_every_script_and_fraction_has_the_right_number_of_parts(formulas, chapter):
    """With any other number, a browser sets the parts in a row."""
    chapter.evaluate("(article, markup) => article.innerHTML = markup", "<br>".join(formulas))
    for tags, count in [("msub, msup, munder, mover, mfrac", 2), ("msubsup, munderover", 3)]:
        wrong = chapter.locator(f":is({tags}):not(:has(> :nth-child({count}):last-child))")
        assert wrong.all_text_contents() == []
