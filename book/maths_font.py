"""Draws the book's own maths font, and writes it into book.css.

A browser stretches a bracket or a root only with a font that has a MATH table, and many machines
have none. This one has accents and the symbols that grow. The reader's fonts give the rest.

    pip install fonttools brotli
    python book/maths_font.py
"""

import base64
import io
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fontTools.fontBuilder import FontBuilder
from fontTools.otlLib.builder import buildMathTable
from fontTools.pens.ttGlyphPen import TTGlyphPen

# Lengths are in thousandths of an em.
AXIS = 260  # The height of a minus sign, on which brackets are centred.
RULE = 50  # The thickness of a thin stroke.
# The sizes that are drawn whole. Anything taller is made of parts.
HEIGHTS = [940, 1100, 1300, 1500, 1750, 2000, 2250, 2500, 2750, 3000, 3300]
PART, JOINT = 1000, 200  # The height of a part, and how far it may overlap the next.

CONSTANTS = {
    "ScriptPercentScaleDown": 72,
    "ScriptScriptPercentScaleDown": 55,
    "DisplayOperatorMinHeight": 1300,
    "AxisHeight": AXIS,
    "AccentBaseHeight": 480,
    "SubscriptShiftDown": 220,
    "SubscriptTopMax": 380,
    "SubscriptBaselineDropMin": 150,
    "SuperscriptShiftUp": 400,
    "SuperscriptShiftUpCramped": 320,
    "SuperscriptBottomMin": 120,
    "SuperscriptBaselineDropMax": 280,
    "SubSuperscriptGapMin": 3 * RULE,
    "SuperscriptBottomMaxWithSubscript": 380,
    "SpaceAfterScript": 50,
    "UpperLimitGapMin": 150,
    "UpperLimitBaselineRiseMin": 150,
    "LowerLimitGapMin": 150,
    "LowerLimitBaselineDropMin": 600,
    "FractionNumeratorShiftUp": 420,
    "FractionNumeratorDisplayStyleShiftUp": 680,
    "FractionDenominatorShiftDown": 380,
    "FractionDenominatorDisplayStyleShiftDown": 700,
    "FractionNumeratorGapMin": 2 * RULE,
    "FractionNumDisplayStyleGapMin": 3 * RULE,
    "FractionRuleThickness": RULE,
    "FractionDenominatorGapMin": 2 * RULE,
    "FractionDenomDisplayStyleGapMin": 3 * RULE,
    "OverbarVerticalGap": 3 * RULE,
    "OverbarRuleThickness": RULE,
    "OverbarExtraAscender": RULE,
    "UnderbarVerticalGap": 2 * RULE,
    "UnderbarRuleThickness": RULE,
    "UnderbarExtraDescender": RULE,
    "RadicalVerticalGap": 140,
    "RadicalDisplayStyleVerticalGap": 190,
    "RadicalRuleThickness": RULE,
    "RadicalExtraAscender": RULE,
    "RadicalKernBeforeDegree": 250,
    "RadicalKernAfterDegree": -450,
    "RadicalDegreeBottomRaisePercent": 60,
}

# A corner is (x, y). The control point of a quadratic curve is (x, y, CURVE).
Point = tuple[float, ...]
CURVE = 1


class Shape(NamedTuple):
    """A width, and one outline that stands on y = 0."""

    width: int
    outline: list[Point]

    def mirrored(self) -> "Shape":
        return Shape(self.width, [(self.width - x, *rest) for x, *rest in self.outline[::-1]])

    def flipped(self) -> "Shape":
        return Shape(self.width, [(x, self.height() - y, *c) for x, y, *c in self.outline[::-1]])

    def height(self) -> int:
        return round(max(point[1] for point in self.outline))


def stem(width: int, left: int, thickness: int, height: int = PART) -> Shape:
    right = left + thickness
    return Shape(width, [(left, 0), (left, height), (right, height), (right, 0)])


def parenthesis(height: int) -> Shape:
    width, thickness = min(230 + height // 7, 600), 62 + height // 70
    left, tip, bend = 80, width - 60, height // 5
    inner = left + thickness
    outside: list[Point] = [(tip, 0), (left, bend, CURVE), (left, height - bend, CURVE)]
    inside: list[Point] = [(inner, height - bend, CURVE), (inner, bend, CURVE), (tip + 22, 24)]
    return Shape(width, [*outside, (tip, height), (tip + 22, height - 24), *inside])


def hook() -> Shape:
    """The bottom of a tall parenthesis."""
    straight = PART - JOINT
    outside: list[Point] = [(520, 0), (90, 280, CURVE), (90, straight), (90, PART)]
    return Shape(600, [*outside, (190, PART), (190, straight), (190, 300, CURVE), (542, 26)])


def bracket(height: int, top: bool, bottom: bool, width: int = 0) -> Shape:
    width = width or 290 + height // 14
    left, inner, tip, lip = 110, 175, width - 30, height - RULE
    upper: list[Point] = [(tip, height), (tip, lip), (inner, lip)] if top else [(inner, height)]
    lower: list[Point] = [(inner, RULE), (tip, RULE), (tip, 0)] if bottom else [(inner, 0)]
    return Shape(width, [(left, 0), (left, height), *upper, *lower])


def root(height: int) -> Shape:
    width = 580 + height // 8
    tick, foot = min(height * 0.5, 750), width * 0.52
    rising: list[Point] = [(foot + 15, 150), (width - RULE, height), (width, height)]
    falling: list[Point] = [(foot, 0), (foot - 30, 0), (135, tick - 105), (60, tick - 150)]
    return Shape(width, [(40, tick - 115), (200, tick), *rising, (width, height - RULE), *falling])


def root_foot() -> Shape:
    rising: list[Point] = [(650, 140), (650, PART), (700, PART), (700, 0), (650, 0)]
    return Shape(700, [(40, 635), (200, 750), *rising, (140, 640), (60, 600)])


def scaled(width: int, height: int, outline: list[Point]) -> Shape:
    """Stretches an outline from a grid of 100 by 100."""
    return Shape(width, [(x * width / 100, y * height / 100, *c) for x, y, *c in outline])


def sigma(height: int) -> Shape:
    upper: list[Point] = [(6, 97), (6, 100), (86, 100), (92, 78), (89, 78), (84, 95, CURVE)]
    notch: list[Point] = [(68, 95), (24, 95), (56, 53), (19, 9), (68, 9), (86, 9, CURVE)]
    lower: list[Point] = [(91, 25), (94, 25), (86, 0), (6, 0), (6, 3), (45, 49)]
    return scaled(height * 19 // 20, height, upper + notch + lower)


def pi(height: int) -> Shape:
    outside: list[Point] = [(6, 0), (6, 3), (17, 6), (17, 94), (6, 97), (6, 100)]
    inside: list[Point] = [(30, 95), (30, 6), (41, 3), (41, 0)]
    right = [(100 - x, y) for x, y in (inside + outside)[::-1]]
    return scaled(height * 9 // 10, height, outside + right + inside)


def integral(height: int) -> Shape:
    up: list[Point] = [(26, 3), (34, 1, CURVE), (38, 25), (46, 75), (50, 100, CURVE)]
    half = [*up, (76, 100), (92, 100, CURVE), (92, 95), (80, 94)]
    return scaled(300 + height // 5, height, half + [(100 - x, 100 - y, *c) for x, y, *c in half])


# A browser sets these at the size of a superscript, where those of a text font are too faint.
ACCENTS = {
    "‾": Shape(700, [(90, 0), (90, 80), (700, 80), (700, 0)]),
    "^": Shape(700, [(120, 45), (395, 270), (670, 45), (635, 0), (395, 150), (155, 0)]),
    "˙": scaled(
        190, 190, [(50, 0), (0, 0, CURVE), (0, 100, CURVE), (100, 100, CURVE), (100, 0, CURVE)]
    ),
}
# It stands clear of an italic f.
PRIME = Shape(290, [(130, 15), (235, 330), (330, 295), (170, 0)])


class Font:
    def __init__(self) -> None:
        self.glyphs = {".notdef": TTGlyphPen(None).glyph(), "space": TTGlyphPen(None).glyph()}
        self.metrics = {".notdef": (500, 0), "space": (250, 0)}
        # A browser takes the MATH table from the first font that has a space.
        self.characters = {ord(" "): "space", ord("\N{NO-BREAK SPACE}"): "space"}
        self.sizes: dict[str, list[tuple[str, int]]] = {}
        self.assemblies: dict[str, tuple[list[tuple[str, int, int, int, int]], int]] = {}

    def draw(self, shape: Shape, bottom: int) -> str:
        name, pen = f"glyph{len(self.glyphs)}", TTGlyphPen(None)
        points = [((round(x), round(y) + bottom), bool(c)) for x, y, *c in shape.outline]
        pen.moveTo(points[0][0])
        pending = []
        for point, is_control in points[1:] + points[:1]:
            pending.append(point)
            if not is_control:
                pen.qCurveTo(*pending)
                pending = []
        pen.closePath()
        self.glyphs[name] = pen.glyph()
        self.metrics[name] = (shape.width, min(x for (x, _), _ in points))
        return name

    def add(self, character: str, sizes: list[Shape], parts: list[Shape]) -> None:
        """`parts` is empty, or has a bottom, a middle that repeats and a top."""
        drawn = [(self.draw(size, AXIS - size.height() // 2), size.height()) for size in sizes]
        name = self.characters[ord(character)] = drawn[0][0]
        self.sizes[name] = drawn
        if parts:
            bottom, middle, top = (self.draw(part, 0) for part in parts)
            self.assemblies[name] = (
                [
                    (bottom, 0, 0, JOINT, PART),
                    (middle, 1, PART, PART, PART),
                    (top, 0, JOINT, 0, PART),
                ],
                0,
            )

    def add_pair(self, pair: str, left: Callable[[int], Shape], parts: list[Shape]) -> None:
        sizes = [left(height) for height in HEIGHTS]
        self.add(pair[0], sizes, parts)
        self.add(pair[1], [size.mirrored() for size in sizes], [part.mirrored() for part in parts])

    def woff2(self) -> bytes:
        builder = FontBuilder(1000)
        builder.setupGlyphOrder(list(self.glyphs))
        builder.setupCharacterMap(self.characters)
        builder.setupGlyf(self.glyphs)
        builder.setupHorizontalMetrics(self.metrics)
        builder.setupHorizontalHeader(ascent=800, descent=-220)
        builder.setupOS2(
            sTypoAscender=800,
            sTypoDescender=-220,
            usWinAscent=800,
            usWinDescent=220,
            sxHeight=480,
            fsType=0,
        )
        builder.setupNameTable({"familyName": "Matchstick Maths", "styleName": "Regular"})
        builder.setupPost(keepGlyphNames=False)
        integrals = self.sizes[self.characters[ord("∫")]]
        buildMathTable(
            builder.font,
            constants=CONSTANTS,
            # Chromium drops a MATH table that says nothing about single glyphs.
            italicsCorrections={name: size // 8 for name, size in integrals},
            minConnectorOverlap=RULE,
            vertGlyphVariants=self.sizes,
            vertGlyphAssembly=self.assemblies,
        )
        # With a fixed date, each run gives the same bytes.
        builder.updateHead(created=3_000_000_000, modified=3_000_000_000)
        builder.font.recalcTimestamp = False
        builder.font.flavor = "woff2"
        file = io.BytesIO()
        builder.save(file)
        return file.getvalue()


def main() -> None:
    font = Font()
    font.add_pair("()", parenthesis, [hook(), stem(600, 90, 100), hook().flipped()])
    for pair, top, bottom in [("[]", True, True), ("⌊⌋", False, True), ("⌈⌉", True, False)]:
        ends = [(False, bottom), (False, False), (top, False)]
        parts = [bracket(PART, *end, width=500) for end in ends]
        font.add_pair(pair, partial(bracket, top=top, bottom=bottom), parts)
    upright = stem(700, 650, RULE)
    font.add("√", [root(height) for height in [780, *HEIGHTS]], [root_foot(), upright, upright])
    font.add("∑", [sigma(1000), sigma(1400)], [])
    font.add("∏", [pi(1000), pi(1400)], [])
    font.add("∫", [integral(1100), integral(2200)], [])
    for accent, shape in ACCENTS.items():
        font.characters[ord(accent)] = font.draw(shape, 600)
    font.characters[ord("′")] = font.draw(PRIME, 470)

    css = Path(__file__).with_name("book.css")
    data = "font/woff2;base64," + base64.b64encode(font.woff2()).decode()
    text, count = re.subn(r'font/woff2;base64,[^"]*', data, css.read_text(encoding="utf-8"))
    assert count == 1, "book.css must have one place for the font"
    css.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
