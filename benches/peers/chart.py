"""Speed-ups as bars on a logarithmic scale, in SVG."""

import math
from collections.abc import Mapping
from html import escape
from statistics import geometric_mean

from .markdown import ratio

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 120, 50, 84, 17
WIN, LOSS, INK, FAINT = "#2b6cb0", "#c05621", "#1a202c", "#e2e8f0"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" fill="{INK}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def draw(speed_ups: Mapping[str, float], caption: str) -> str:
    lowest = math.floor(math.log2(min(1, *speed_ups.values())))
    highest = math.ceil(math.log2(max(2, *speed_ups.values())))
    bottom = TOP + ROW * len(speed_ups)

    def place(value: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (math.log2(value) - lowest) / (highest - lowest)

    mean = ratio(geometric_mean(speed_ups.values()))
    title = f"Kiln's code runs {mean} times as fast, as a geometric mean"
    parts = [
        box(0, 0, WIDTH, bottom + 12, "white"),
        text(16, 26, title, 'font-size="16" font-weight="bold"'),
        text(16, 46, caption),
    ]
    for tick in (2.0**power for power in range(lowest, highest + 1)):
        parts.append(box(place(tick) - 0.5, TOP - 4, 1, bottom - TOP + 4, FAINT))
        parts.append(text(place(tick), TOP - 10, f"{tick:g}x", 'text-anchor="middle"'))
    for at, (name, value) in enumerate(sorted(speed_ups.items(), key=lambda bar: -bar[1])):
        y = TOP + ROW * at
        start, end = sorted((place(1), place(value)))
        parts.append(text(LEFT - 10, y + 11, name, 'text-anchor="end"'))
        parts.append(box(start, y + 1, end - start, ROW - 5, WIN if value >= 1 else LOSS))
        parts.append(text(end + 5, y + 11, ratio(value)))
    parts.append(box(place(1) - 0.5, TOP - 4, 1, bottom - TOP + 4, INK))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 12}"'
        f' viewBox="0 0 {WIDTH} {bottom + 12}" font-family="sans-serif" font-size="12" role="img">'
    )
    return "\n".join([opening, f"<title>{escape(title)}</title>", *parts, "</svg>\n"])
