"""Builds the Go program in generator/, which is both the load and the delaying store."""

import functools
import subprocess
import tempfile
from pathlib import Path

from tests.support.system import REPOSITORY, find_program


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="growler-bench-")
    source = REPOSITORY / "tests/bench/generator"
    subprocess.run([find_program("go"), "-C", source, "build", "-o", folder.name, "."], check=True)
    return folder


def program() -> Path:
    return Path(_folder().name) / "generator"
