"""The figures that many scenarios take from the rounds of a load."""

from collections.abc import Sequence

from tests.bench.load import Result
from tests.bench.report import Figure

Rounds = Sequence[Result]


def rate(label: str, rounds: Rounds, unit: str = "commits/s") -> Figure:
    return Figure(label, unit, [each.rate for each in rounds], charted=True)


def drained_rate(label: str, rounds: Rounds) -> Figure:
    samples = [each.drained_rate for each in rounds]
    return Figure(f"{label}, drained", "commits/s", samples, charted=True)


def latency(label: str, rounds: Rounds, percent: float) -> Figure:
    return Figure(label, "ms", [each.percentile_ms(percent) for each in rounds])


def cpu(label: str, rounds: Rounds, *processes: str) -> Figure:
    return Figure(label, "µs", [each.cpu_us(*processes) for each in rounds])


def failures(label: str, rounds: Rounds) -> str:
    """A note. Each round has already been checked for every commit that it acknowledged."""
    errors, conflicts = sum(r.errors for r in rounds), sum(r.conflicts for r in rounds)
    first = next((f"; the first: {each.first_error}" for each in rounds if each.errors), "")
    done = sum(each.count for each in rounds)
    return f"{label}: {done:,} done, {conflicts:,} conflicts, {errors:,} errors{first}"


def harness_load(label: str, rounds: Rounds) -> str:
    """A note, which shows whether the generator or the store held the rate down."""
    seconds = sum(each.seconds for each in rounds)
    load, store = (sum(r.cpu_s[name] for r in rounds) / seconds for name in ("load", "store"))
    return f"{label}: the generator used {load:.0%} of a core, and the store {store:.0%}"
