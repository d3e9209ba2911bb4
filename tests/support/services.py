"""Runs one service by itself, as a deployment does: with no `growler up`, and no shared token."""

import contextlib
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tests.support.growler import VENDOR_FLAGS, StartFailed, program_of
from tests.support.system import TIMEOUT_S


@contextlib.contextmanager
def service(
    name: str, home: Path, flags: Sequence[str], environment: Mapping[str, str] | None = None
) -> Iterator[None]:
    """Enters once it serves, or raises StartFailed. It must last until the end, and stop well."""
    program = program_of(name)
    log = home / f"{name}.log"
    reader, writer = os.pipe()
    with log.open("a") as errors:
        process = subprocess.Popen(
            [
                str(program),
                f"--ready-fd={writer}",
                *(VENDOR_FLAGS if name == "vendor" else []),
                *flags,
            ],
            cwd=home,
            env={**os.environ, "XDG_STATE_HOME": str(home / "state"), **(environment or {})},
            stdin=subprocess.DEVNULL,
            stderr=errors,
            pass_fds=[writer],
        )
    os.close(writer)
    try:
        with open(reader) as ready:
            if not ready.readline():
                raise StartFailed(process.wait(TIMEOUT_S), log.read_text())
        yield
    finally:
        process.terminate()
        process.wait(TIMEOUT_S)
    assert process.returncode == 0, log.read_text()
