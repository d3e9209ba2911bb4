"""How soon `growler up` is ready on a folder, and how much memory it holds when idle."""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.growler import Growler
from tests.support.system import isolate_environment

SETTLE_S = 2.0


def start_ms(growler: Growler) -> float:
    """From before the fork until all three services are serving and /readyz has answered."""
    began = time.perf_counter()
    growler.start()
    growler.http("GET", "/readyz").raise_for_status()
    return (time.perf_counter() - began) * 1000


def kilobytes(pid: int, file: str, label: str) -> int:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(label))


def memory_mb(pid: int) -> tuple[float, float]:
    """RSS, and PSS, which splits each shared page among the processes that map it."""
    rss = kilobytes(pid, "status", "VmRSS:")
    try:
        pss = kilobytes(pid, "smaps_rollup", "Pss:")
    except PermissionError:  # The vendor hides its memory from all but root.
        pss = rss
    return rss * 1024 / 1e6, pss * 1024 / 1e6


def report_times(folder: Path, runs: int) -> None:
    times: dict[str, list[float]] = {"first start": [], "restart": []}
    for run in range(runs):
        growler = Growler(folder / f"store-{run}", folder / f"home-{run}")
        for samples in times.values():
            try:
                samples.append(start_ms(growler))
            finally:
                growler.close()
    print(f"{f'ms to ready, {runs} runs':<24}{'median':>8}{'least':>8}{'most':>8}")
    for name, samples in times.items():
        figures = (statistics.median(samples), min(samples), max(samples))
        print(f"{name:<24}" + "".join(f"{figure:8.0f}" for figure in figures))


def report_memory(folder: Path) -> None:
    with Growler(folder / "store", folder / "home") as growler:
        time.sleep(SETTLE_S)
        rows = {name: memory_mb(pid) for name, pid in {"up": growler.pid, **growler.pids()}.items()}
    rows["together"] = (sum(rss for rss, _ in rows.values()), sum(pss for _, pss in rows.values()))
    print(f"{'MB when idle':<24}{'RSS':>8}{'PSS':>8}")
    for name, (rss, pss) in rows.items():
        print(f"{name:<24}{rss:8.1f}{pss:8.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench startup", description=__doc__)
    parser.add_argument("--runs", type=int, default=11)
    runs = parser.parse_args().runs
    if runs < 1:
        parser.error("--runs must be at least 1")
    isolate_environment()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}\n")
    with tempfile.TemporaryDirectory() as folder:
        report_times(Path(folder), runs)
        print()
        report_memory(Path(folder))


if __name__ == "__main__":
    main()
