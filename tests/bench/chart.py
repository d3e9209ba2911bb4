"""Draws a benchmark's figures as bars in one SVG file."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from tests.bench.report import Figure, Section, number

_GROWLER, _OTHER, _INK, _FAINT = "#2b7bba", "#b4bac1", "#1f2328", "#59636e"
_MARGIN = 20
_ROW = 24
_HEADING = 44
_LONGEST_BAR = 420
_VALUE_ROOM = 70
_CHARACTER = 7.5  # Generous for 13 px text, since the reader's font is unknown.


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'


def _row(figure: Figure, left: float, middle: float, scale: float) -> list[str]:
    colour = _GROWLER if figure.label.startswith("Growler") else _OTHER
    least, most = (left + value * scale for value in figure.range)
    shapes = [
        _text(left - 8, middle + 4.5, figure.label, 'text-anchor="end"'),
        f'<rect x="{left:.1f}" y="{middle - 8}" width="{figure.median * scale:.1f}" height="16"'
        f' fill="{colour}"/>',
        _text(most + 8, middle + 4.5, number(figure.median)),
    ]
    if least < most:
        whisker = f"M{least:.1f} {middle - 4}v8m0 -4H{most:.1f}m0 -4v8"
        shapes.append(f'<path d="{whisker}" fill="none" stroke="{_INK}"/>')
    return shapes


def _panels(sections: Sequence[Section]) -> list[tuple[str, list[Figure]]]:
    """A heading and its bars, for each unit in which a section has something to compare."""
    panels = []
    for section in sections:
        by_unit: dict[str, list[Figure]] = {}
        for figure in section.figures:
            if figure.charted:
                by_unit.setdefault(figure.unit, []).append(figure)
        panels += [(f"{section.title} ({u})", bars) for u, bars in by_unit.items() if len(bars) > 1]
    return panels


def write_svg(sections: Sequence[Section], path: Path) -> None:
    """Each panel has its own linear scale, which starts at zero."""
    panels = _panels(sections)
    labels = [figure.label for _, figures in panels for figure in figures]
    left = _MARGIN + max(map(len, labels), default=0) * _CHARACTER + 8
    width = left + _LONGEST_BAR + _VALUE_ROOM
    shapes = []
    y = 0
    for heading, figures in panels:
        width = max(width, 2 * _MARGIN + len(heading) * _CHARACTER * 1.15)
        y += _HEADING
        shapes.append(_text(_MARGIN, y - 10, heading, 'font-size="14" font-weight="bold"'))
        shapes.append(f'<path d="M{left:.1f} {y}v{len(figures) * _ROW}" stroke="{_FAINT}"/>')
        scale = _LONGEST_BAR / (max(figure.range[1] for figure in figures) or 1)
        for figure in figures:
            shapes += _row(figure, left, y + _ROW // 2, scale)
            y += _ROW
    key = "Bars are medians. Whiskers run from the least round to the most."
    shapes.append(_text(_MARGIN, y + 30, key, f'font-size="12" fill="{_FAINT}"'))
    height = y + 30 + _MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}"'
        f' viewBox="0 0 {width:.0f} {height}" font-family="Helvetica, Arial, sans-serif"'
        f' font-size="13" fill="{_INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        *shapes,
        "</svg>\n",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")
