"""Reads a root by docs/format.md alone, checking all that it says a reader checks."""

import fcntl
import hashlib
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support import protos

HEADER = struct.Struct("<8sHHI16s16sQQ8s8s")
FRAME_HEADER = struct.Struct("<IIQ8s8s8s")


@dataclass
class Root:
    generation: int
    checkpoint: Any
    frames: list[Any]
    offsets: list[int]  # Of each frame.
    size: int

    @property
    def records(self) -> list[Any]:
        return [record for frame in self.frames for record in frame.records]


def checksum(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()[:8]


def parse_root(data: bytes) -> Root:
    stored = protos.messages("growler.format.v1")
    magic, *_, generation, size, body_sum, last_sum = HEADER.unpack_from(data)
    offset = HEADER.size + size
    body = data[HEADER.size : offset]
    assert (magic, body_sum, last_sum) == (b"GROWLER\n", checksum(body), checksum(data[:72]))
    root = Root(generation, stored.Checkpoint.FromString(body), [], [], len(data))
    position = root.checkpoint.position
    while offset < len(data):
        size, *place, body_sum, own_sum = FRAME_HEADER.unpack_from(data, offset)
        start = offset + FRAME_HEADER.size
        body = data[start : start + size]
        assert place == [generation % 2**32, position, last_sum]
        assert (body_sum, own_sum) == (checksum(body), checksum(data[offset : start - 8]))
        root.frames.append(stored.Frame.FromString(body))
        root.offsets.append(offset)
        position += len(root.frames[-1].records)
        offset, last_sum = start + size, own_sum
    return root


def root_path(store: Path) -> Path:
    """Of the only catalog in a folder store."""
    [path] = store.glob("catalogs/*/root")
    return path


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Takes a turn at an object, which stalls every Growler that reads or writes it."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def read_root(store: Path) -> Root:
    with locked(root_path(store)):
        data = root_path(store).read_bytes()
    return parse_root(data)


def segments_folder(store: Path) -> Path:
    return root_path(store).parent / "segments"


def read_segment(store: Path, reference: Any) -> Any:
    data = (segments_folder(store) / reference.name).read_bytes()
    magic, _, _, kind, *_, size, body_sum, own_sum = HEADER.unpack_from(data)
    body = data[HEADER.size :]
    assert (magic, kind, size, body_sum) == (b"GROWLER\n", 3, len(body), checksum(body))
    assert (reference.size, reference.checksum) == (len(data), int.from_bytes(own_sum, "little"))
    return protos.messages("growler.format.v1").Segment.FromString(body)


def named_segments(store: Path, *kinds: str) -> list[Any]:
    """The references of a folder store's only root, and those of its directory segment."""
    named = list(read_root(store).checkpoint.segments)
    if named:
        named += read_segment(store, named[0]).directory.segments
    return [each for each in named if not kinds or each.WhichOneof("content") in kinds]


def flip(path: Path, offset: int) -> None:
    """Changes one bit of a file."""
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)
