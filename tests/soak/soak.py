"""Fails unless the memory, descriptors and threads of all three services stay flat."""

import argparse
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from tests.soak.workload import Workload
from tests.support.growler import Growler
from tests.support.mocks.oss import Oss
from tests.support.system import descriptor_count, isolate_environment, resident_mib, thread_count

ROUNDS_PER_S = 5
# Each with how far its median may rise from the second quarter of the run to the last.
MEASURES: dict[str, tuple[Callable[[int], float], float]] = {
    "RSS MiB": (resident_mib, 2),
    "descriptors": (descriptor_count, 3),
    "threads": (thread_count, 3),
}
Samples = dict[tuple[str, str], list[float]]


def soak(growler: Growler, workload: Workload, seconds: float) -> Samples:
    """A sample of each measure of each service, after every round."""
    pids = growler.pids()
    samples: Samples = defaultdict(list)
    end = time.monotonic() + seconds
    while (began := time.monotonic()) < end:
        workload.run_round()
        for service, pid in sorted(pids.items()):
            for name, (measure, _) in MEASURES.items():
                samples[service, name].append(measure(pid))
        time.sleep(max(0, began + 1 / ROUNDS_PER_S - time.monotonic()))
    assert growler.pids() == pids, growler.log
    return samples


def report(samples: Samples) -> bool:
    """Whether all are flat."""
    print("| Service | Median of | 1st quarter | 2nd | 3rd | 4th | |\n" + "|---" * 7 + "|")
    all_flat = True
    for (service, name), values in samples.items():
        size = len(values) // 4
        medians = [statistics.median(values[n * size : (n + 1) * size]) for n in range(4)]
        is_flat = medians[3] - medians[1] <= MEASURES[name][1]
        figures = " | ".join(f"{round(median, 1):g}" for median in medians)
        print(f"| {service} | {name} | {figures} | {'flat' if is_flat else 'GROWS'} |")
        all_flat &= is_flat
    return all_flat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float)
    minutes = parser.parse_args().minutes
    isolate_environment()
    with tempfile.TemporaryDirectory() as home, Oss() as oss:
        oss.buckets = {"lake": {}}
        with Growler(Path(home) / "store", Path(home), environment=oss.environment) as growler:
            workload = Workload(growler, oss)
            workload.fill_history()
            samples = soak(growler, workload, minutes * 60)
    print(f"{len(samples['catalog', 'threads']):,} rounds in {minutes:g} minutes")
    sys.exit(0 if report(samples) else "soak: something grows")


if __name__ == "__main__":
    main()
