"""Iceberg's reference REST server, on a free port of loopback."""

import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tests.support.java import JavaProject
from tests.support.system import REPOSITORY


@contextlib.contextmanager
def reference_server(folder: Path | None = None) -> Iterator[str]:
    """Gives its URL. Its database and its warehouse are in `folder`, or else in memory."""
    arguments = [] if folder is None else [str(folder)]
    project = JavaProject(REPOSITORY / "tests/interop/iceberg_java")
    with subprocess.Popen(
        project.command("ReferenceServer", *arguments),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as java:
        assert java.stdout is not None
        url = java.stdout.readline().strip().removesuffix("/")
        assert url, "the reference server did not start"
        yield url
