"""The arithmetic, tables and chart that benchmarks report with."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.bench.chart import write_svg
from tests.bench.report import Figure, Section, Target, number, print_section, ratio, write_json

RATE = Figure("Growler", "commits/s", [900, 4000, 1000], charted=True)
PEER = Figure('<Peer> & "co"', "commits/s", [300, 500, 100], charted=True)
TIMES = ratio("times", RATE, PEER)


def test_a_ratio_pairs_samples_by_round() -> None:
    assert TIMES.samples == [3, 8, 10]
    assert (TIMES.median, TIMES.range) == (8, (3, 10))


@pytest.mark.parametrize(
    ("samples", "cause"),
    [([1, 2], "3 rounds"), ([1, 0, 2], "was 0"), ([], "finite"), ([float("nan")], "finite")],
)
def test_samples_that_give_no_ratio_are_refused(samples: list[float], cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        ratio("times", RATE, Figure("peer", "commits/s", samples))


def test_a_target_is_judged_on_the_median() -> None:
    assert [Target("", TIMES, bound, True).holds for bound in (7, 8, 9)] == [True, True, False]
    assert [Target("", TIMES, bound, False).holds for bound in (7, 8, 9)] == [False, True, True]


def test_numbers_keep_three_digits() -> None:
    shown = [number(value) for value in (0, 5, 0.012345, 61.27, 12345.6)]
    assert shown == ["0", "5", "0.0123", "61.3", "12,346"]


def test_the_table_and_the_json_show_a_miss(
    capsys: pytest.CaptureFixture[str], tmp_path: Path
) -> None:
    targets = [Target("low", TIMES, 5, True), Target("high", TIMES, 20, True)]
    section = Section("Commits", [RATE], targets, ["A note."])
    print_section(section)
    assert capsys.readouterr().out.splitlines() == [
        "Commits",
        "  Growler  1,000  commits/s  (900 to 4,000)",
        "  low          8  ×          (3 to 10)       at least 5   holds",
        "  high         8  ×          (3 to 10)       at least 20  MISSES",
        "  A note.",
        "",
    ]
    write_json([section], tmp_path / "figures.json")
    [written] = json.loads((tmp_path / "figures.json").read_text())
    assert [target["holds"] for target in written["targets"]] == [True, False]
    assert written["figures"][0]["samples"] == RATE.samples


def test_the_chart_draws_comparable_figures_to_scale(tmp_path: Path) -> None:
    others = [Figure("other unit", "ms", [1], charted=True), Figure("unmarked", "commits/s", [1])]
    sections = [Section("a < b", [RATE, PEER, *others]), Section("alone", [RATE])]
    write_svg(sections, tmp_path / "chart.svg")
    chart = ElementTree.parse(tmp_path / "chart.svg")
    *texts, _key = [text.text for text in chart.findall("{*}text")]
    assert texts == ["a < b (commits/s)", "Growler", "1,000", PEER.label, "300"]
    _page, ours, theirs = chart.findall("{*}rect")
    assert float(theirs.attrib["width"]) / float(ours.attrib["width"]) == pytest.approx(0.3)
    assert ours.attrib["fill"] != theirs.attrib["fill"]
