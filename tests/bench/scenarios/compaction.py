"""Folds under full load: the commits that overlap one should be little slower than the others."""

import contextlib
import dataclasses
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from tests.bench.figures import drained_rate, failures, latency, rate
from tests.bench.filling import fill, open_catalog
from tests.bench.load import Result, table_names
from tests.bench.report import Figure, Section, Target, ratio
from tests.bench.rig import L_MS, Rig
from tests.support.growler import Growler

WRITERS = 256
RESTING_TABLES = 10_000
SECONDS = 12
PAUSE_S = 2  # Too short for the log to become due a fold that this scenario does not see.

Span = tuple[float, float]


@contextlib.contextmanager
def folding(growler: Growler, pause_s: float, spans: list[Span]) -> Iterator[None]:
    """Asks for one fold after another. Each span includes the collection of old segments."""
    began, over = time.monotonic(), threading.Event()

    def fold_repeatedly() -> None:
        while not over.wait(pause_s):
            start = time.monotonic() - began
            growler.compact()
            spans.append((start, time.monotonic() - began))

    with ThreadPoolExecutor(1) as pool:
        folder = pool.submit(fold_repeatedly)
        try:
            yield
        finally:
            over.set()
        folder.result()


def part(load: Result, spans: list[Span], *, overlapping: bool) -> Result:
    took_ms = [
        took
        for ended, took in zip(load.ended, load.took_ms, strict=True)
        if any(start < ended and ended - took / 1000 < end for start, end in spans) == overlapping
    ]
    return dataclasses.replace(load, took_ms=took_ms)


def run_round(rig: Rig, growler: Growler) -> tuple[Result, list[Span]]:
    spans: list[Span] = []
    load = rig.drive(
        growler,
        work="append-grpc",
        writers=WRITERS,
        seconds=SECONDS,
        meanwhile=lambda: folding(growler, PAUSE_S * min(rig.length, 1), spans),
    )
    return load, spans


def measure(rig: Rig) -> list[Section]:
    with rig.growler() as growler:
        fill(open_catalog(growler), table_names(RESTING_TABLES), 10)
        growler.compact()
        rounds = [run_round(rig, growler) for _ in range(rig.rounds)]
    loads = [load for load, _ in rounds]
    during = [part(*each, overlapping=True) for each in rounds]
    between = [part(*each, overlapping=False) for each in rounds]
    slow, usual = latency("during a fold, p99", during, 99), latency("otherwise, p99", between, 99)
    longest = [max(end - start for start, end in spans) for _, spans in rounds]
    return [
        Section(
            f"Folds under {WRITERS} writers, beside {RESTING_TABLES:,} tables, L = {L_MS} ms",
            [
                rate("acknowledged", loads),
                drained_rate("the same", loads),
                Figure("folds", "", [len(spans) for _, spans in rounds]),
                Figure("the longest", "s", longest),
                latency("during a fold, median", during, 50),
                latency("otherwise, median", between, 50),
                slow,
                usual,
            ],
            [
                Target(
                    "p99 during a fold, over otherwise", ratio("", slow, usual), 2, at_least=False
                )
            ],
            ["The root is rolled throughout, several times a second.", failures("gRPC", loads)],
        )
    ]
