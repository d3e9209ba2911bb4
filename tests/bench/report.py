"""What a benchmark measured, as plain-text tables and as JSON."""

import dataclasses
import json
import math
import statistics
from collections.abc import Sequence
from pathlib import Path


@dataclasses.dataclass(frozen=True)
class Figure:
    """One sample for each round."""

    label: str
    unit: str
    samples: list[float]
    charted: bool = False

    def __post_init__(self) -> None:
        if not self.samples or not all(map(math.isfinite, self.samples)):
            raise ValueError(f"{self.label} needs finite samples, and has {self.samples}")

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    @property
    def range(self) -> tuple[float, float]:
        return min(self.samples), max(self.samples)


def ratio(label: str, a: Figure, b: Figure) -> Figure:
    """`a` over `b`, round by round, so that a slow spell of the machine falls on both."""
    if len(a.samples) != len(b.samples):
        raise ValueError(f"{a.label} has {len(a.samples)} rounds, and {b.label} {len(b.samples)}")
    if 0 in b.samples:
        raise ValueError(f"{label} can't be given, since {b.label} was 0 in a round")
    return Figure(label, "×", [x / y for x, y in zip(a.samples, b.samples, strict=True)])


@dataclasses.dataclass(frozen=True)
class Target:
    label: str
    figure: Figure
    bound: float
    at_least: bool

    @property
    def holds(self) -> bool:
        median = self.figure.median
        return median >= self.bound if self.at_least else median <= self.bound


@dataclasses.dataclass
class Section:
    title: str
    figures: list[Figure] = dataclasses.field(default_factory=list)
    targets: list[Target] = dataclasses.field(default_factory=list)
    notes: list[str] = dataclasses.field(default_factory=list)


def number(value: float) -> str:
    """Three significant digits, or all those before the point."""
    if value == int(value):
        return f"{value:,.0f}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def _cells(label: str, figure: Figure) -> list[str]:
    spread = " to ".join(map(number, figure.range)) if len(figure.samples) > 1 else "one round"
    return [label, number(figure.median), figure.unit, f"({spread})"]


def _target_cells(target: Target) -> list[str]:
    bound = f"at {'least' if target.at_least else 'most'} {number(target.bound)}"
    return [*_cells(target.label, target.figure), bound, "holds" if target.holds else "MISSES"]


def print_section(section: Section) -> None:
    """Each row has the median, then the least and the most."""
    rows = [[*_cells(figure.label, figure), "", ""] for figure in section.figures]
    rows += map(_target_cells, section.targets)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [section.title]
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        cells[1] = row[1].rjust(widths[1])
        lines.append(f"  {'  '.join(cells)}".rstrip())
    lines += [f"  {note}" for note in section.notes]
    print(*lines, "", sep="\n", flush=True)


def _figure_json(figure: Figure) -> dict[str, object]:
    least, most = figure.range
    return {**dataclasses.asdict(figure), "median": figure.median, "least": least, "most": most}


def _target_json(target: Target) -> dict[str, object]:
    figure = _figure_json(target.figure)
    return {**dataclasses.asdict(target), "figure": figure, "holds": target.holds}


def write_json(sections: Sequence[Section], path: Path) -> None:
    document = [
        {
            "title": section.title,
            "figures": list(map(_figure_json, section.figures)),
            "targets": list(map(_target_json, section.targets)),
            "notes": section.notes,
        }
        for section in sections
    ]
    path.write_text(json.dumps(document, indent=2) + "\n")
