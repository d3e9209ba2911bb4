"""Runs `growler inspect`, and writes objects for it by docs/format.md alone."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tests.support import protos
from tests.support.growler import run_growler
from tests.support.roots import FRAME_HEADER, HEADER, checksum, parse_root

FORMAT1 = Path(__file__).parent.parent / "e2e" / "format1" / "store"
# The one with no segments, whose checkpoint and frames hold every kind of change.
FULL_ROOT = max(FORMAT1.glob("catalogs/*/root"), key=lambda path: path.stat().st_size)


def inspect(path: Path, *flags: str, damaged: bool = False) -> str:
    result = run_growler("inspect", *flags, str(path))
    assert result.returncode == (1 if damaged else 0), result.stderr
    assert ("is damaged at offset" in result.stderr) == damaged, result.stderr
    return result.stdout


def report(path: Path, *, damaged: bool = False) -> Any:
    return json.loads(inspect(path, "--json", damaged=damaged))


def every_field(holder: Any) -> Iterator[Any]:
    for field in holder.get("fields", []):
        yield field
        yield from every_field(field)


def page_bytes(page: str) -> bytes:
    [encoded] = re.findall(r'"bytes":"([^"]*)"', page)
    return base64.b64decode(encoded)


def encode(message: str, **fields: Any) -> bytes:
    return bytes(
        getattr(protos.messages("growler.format.v1"), message)(**fields).SerializeToString()
    )


def make_object(
    body: bytes, frames: Sequence[bytes] = (), *, kind: int = 2, version: int = 1
) -> bytes:
    """The checkpoint is at position 0, and each frame has one record."""
    ids = (bytes(16), bytes(16))
    head = HEADER.pack(
        b"GROWLER\n", version, version, kind, *ids, 0, len(body), checksum(body), b""
    )
    last = checksum(head[:-8])
    parts = [head[:-8], last, body]
    for position, frame in enumerate(frames):
        head = FRAME_HEADER.pack(len(frame), 0, position, last, checksum(frame), b"")
        last = checksum(head[:-8])
        parts += [head[:-8], last, frame]
    return b"".join(parts)


def put_entry(**entry: Any) -> bytes:
    """A frame's body."""
    return encode("Frame", records=[{"directory": [{"put": entry}]}])


def large_root(size: int) -> bytes:
    """FULL_ROOT's frames over and over, and then one that makes the entry `the last`."""
    frames = [frame.SerializeToString() for frame in parse_root(FULL_ROOT.read_bytes()).frames]
    rounds = size // len(make_object(b"", frames))
    return make_object(b"", [*frames * rounds, put_entry(id=999, name="the last")])
