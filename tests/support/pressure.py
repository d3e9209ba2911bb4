"""For tests that press on a Growler's limits."""

import os
from pathlib import Path

from tests.support.growler import PROGRAM, Growler
from tests.support.system import peak_mib

MIB = 1 << 20
REQUEST_BYTES_MAX = 32 * MIB
# Sanitizers keep shadow memory, and hold on to what is freed.
_OVERHEAD = 10 if "ASAN_OPTIONS" in os.environ else 1


def check_peak(growler: Growler, cap_mib: int) -> None:
    """The catalog has never held more, and is the one that was started first."""
    assert "restarting" not in growler.log
    peak = peak_mib(growler.pids()["catalog"])
    print(f"peak: {peak:.0f} MiB, of {cap_mib}")
    assert peak < cap_mib * _OVERHEAD, f"{peak:.0f} MiB"


def with_open_files(count: int, folder: Path) -> Path:
    """A `growler` that may open only so many files, and so keeps a quarter as many connections."""
    script = folder / "limited-growler"
    script.write_text(f'#!/bin/sh\nulimit -n {count}\nexec "{PROGRAM}" "$@"\n')
    script.chmod(0o755)
    return script
