"""The book's chart: a bar for each time over PyTorch's."""

from dataclasses import dataclass
from html import escape
from pathlib import Path

from programs import write

LEFT, TOP, ROW, WIDTH = 140, 58, 22, 440
INK, WIN, LOSS = "currentColor", "#3d85d1", "#d9662b"
STYLE = (
    "<style>svg{color:#1f2328}.paper{fill:#fff}"
    "@media(prefers-color-scheme:dark){svg{color:#e6edf3}.paper{fill:#1c2128}}</style>"
)


@dataclass(frozen=True)
class Bar:
    name: str
    ratio: float


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(words)}</text>'


def save(groups: list[list[Bar]], path: Path) -> None:
    rows = [bar for group in groups for bar in (*group, None)]
    unit = WIDTH / max(1.0, *(bar.ratio for bar in rows if bar))
    width, bottom, level = LEFT + WIDTH + 70, TOP + ROW * (len(rows) - 1), LEFT + unit
    size = f'width="{width}" height="{bottom + 16}" viewBox="0 0 {width} {bottom + 16}"'
    font = f'font-family="sans-serif" font-size="13" fill="{INK}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>',
        STYLE,
        '<rect width="100%" height="100%" class="paper"/>',
        text(16, 24, "Time, as a share of PyTorch's. Shorter is faster.", 'font-weight="bold"'),
        f'<path d="M{level:.1f} {TOP - 6}V{bottom}" stroke="{INK}" stroke-dasharray="4 3"/>',
        text(level, TOP - 12, "PyTorch", 'text-anchor="middle"'),
    ]
    for number, bar in enumerate(rows):
        if not bar:
            continue
        y, colour = TOP + ROW * number, WIN if bar.ratio <= 1 else LOSS
        parts += [
            text(LEFT - 8, y + 14, bar.name, 'text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y + 2}" width="{bar.ratio * unit:.1f}" height="16" fill="{colour}"/>',
            text(width - 16, y + 14, f"{bar.ratio:.2f}", 'text-anchor="end"'),
        ]
    write(path, "\n".join([*parts, "</svg>\n"]))
