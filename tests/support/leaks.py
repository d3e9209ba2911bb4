"""Looks for a secret in everything that a Growler of the test's own holds or has written."""

import base64
import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from mmap import PAGESIZE
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, quote_plus

from tests.support.growler import Growler

# Only a sanitizer's shadow is larger, and that holds no data.
_MAPPING_BYTES_MAX = 1 << 36


def spellings(secret: bytes) -> set[bytes]:
    """Raw, escaped for a URL, in hex, and in base64 wherever it begins in a longer text."""
    assert len(secret) >= 16, "a short secret could turn up by chance"
    texts = (quote(secret, safe=""), quote_plus(secret), secret.hex(), secret.hex().upper())
    found = {secret, *(text.encode() for text in texts)}
    for skipped in range(3):
        whole_groups = secret[skipped:][: (len(secret) - skipped) // 3 * 3]
        found |= {base64.b64encode(whole_groups), base64.urlsafe_b64encode(whole_groups)}
    return found


def holds(contents: Iterable[bytes], secrets: Iterable[bytes]) -> bool:
    wanted = {spelling for secret in secrets for spelling in spellings(secret)}
    return any(spelling in content for content in contents for spelling in wanted)


def _unreadable(pid: int, part: str, error: OSError) -> AssertionError:
    return AssertionError(
        f"cannot read the {part} of process {pid} ({error}), so nothing is shown about it. "
        "This test needs root, with CAP_SYS_PTRACE"
    )


def process_file(pid: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError as error:
        raise _unreadable(pid, name, error) from error


def _runs_in_use(pagemap: BinaryIO, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Most of a stack or a heap has never been touched, and reading that is slow."""
    pagemap.seek(start // PAGESIZE * 8)
    # The top two bits of a page's entry say that it is in memory or in swap.
    tops = pagemap.read((end - start) // PAGESIZE * 8)[7 if sys.byteorder == "little" else 0 :: 8]
    for run in re.finditer(rb"[\x40-\xff]+", tops):
        yield start + run.start() * PAGESIZE, start + run.end() * PAGESIZE


def _writable_or_anonymous(pid: int) -> list[tuple[int, int]]:
    """The rest is code and constants, from files that are older than the secret."""
    found = []
    for line in process_file(pid, "maps").decode().splitlines():
        span, permissions, _, _, _, *name = line.split()
        start, end = (int(address, 16) for address in span.split("-"))
        if ("w" in permissions or not name) and end - start <= _MAPPING_BYTES_MAX:
            found.append((start, end))
    assert found, f"process {pid} has no memory: it has ended"
    return found


def memory_of(pid: int) -> Iterator[bytes]:
    """Every page that the process may have written, guarded ones too."""
    try:
        with (
            open(f"/proc/{pid}/mem", "rb", buffering=0) as memory,
            open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap,
        ):
            for mapping in _writable_or_anonymous(pid):
                for start, end in _runs_in_use(pagemap, *mapping):
                    try:
                        yield os.pread(memory.fileno(), end - start, start)
                    except OSError as error:
                        # A thread that ends takes its stack away.
                        if error.errno != errno.EIO or mapping in _writable_or_anonymous(pid):
                            raise
    except OSError as error:
        raise _unreadable(pid, "memory", error) from error


def places_of(
    growler: Growler, stored: Iterable[bytes], replies: Iterable[bytes]
) -> Mapping[str, Iterable[bytes]]:
    """Where no secret may be, by name. Each can be read once."""
    pids = growler.pids()
    places: dict[str, Iterable[bytes]] = {"stored objects": stored, "replies": replies}
    for service in ("catalog", "compactor"):
        places[f"{service}'s memory"] = memory_of(pids[service])
        places[f"{service}'s environment"] = [process_file(pids[service], "environ")]
    places["command lines"] = [process_file(p, "cmdline") for p in (growler.pid, *pids.values())]
    places["log"] = [growler.stdout.encode(), growler.log.encode()]
    return places


def leaks(places: Mapping[str, Iterable[bytes]], secrets: list[bytes]) -> list[str]:
    """The names of the places that hold any of the secrets."""
    return [name for name, contents in places.items() if holds(contents, secrets)]
