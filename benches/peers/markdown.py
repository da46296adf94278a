"""Prints results in the form that docs/performance.md has them."""

from collections.abc import Iterable, Sequence


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def ratio(value: float) -> str:
    return f"{value:.2f}" if value < 2 else f"{value:.1f}"


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is a name, and the others are figures."""
    lines = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    print(f"### {title}\n")
    for name, *figures in lines:
        cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
