"""Builds and runs the small Java programs that drive Java libraries in tests and benchmarks."""

import fcntl
import hashlib
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tests.support.system import REPOSITORY, find_program

_CACHE = REPOSITORY / ".cache/java"
_LIST_CLASSPATH = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
_BUILD_TIMEOUT_S = 900
_LINT = ("-Xlint:all,-path,-classfile", "-Werror")  # Those two find fault with the libraries.
# For programs that end before the optimising compiler would pay for itself. Not for benchmarks.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def _run(*command: str | Path) -> None:
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=_BUILD_TIMEOUT_S,
    )
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} exited with {done.returncode}:\n{done.stdout}")


def _digest(files: Sequence[Path]) -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()[:16]


def _resolve(pom: Path) -> str:
    listing = _CACHE / f"{_digest([pom])}.classpath"
    if not listing.exists() or not all(map(os.path.exists, listing.read_text().split(os.pathsep))):
        _run(
            find_program("mvn"),
            "--batch-mode",
            "--quiet",
            f"--file={pom}",
            f"-Dmaven.repo.local={_CACHE / 'repository'}",
            f"-Dmdep.outputFile={listing}",
            _LIST_CLASSPATH,
        )
    return listing.read_text()


def _compile(pom: Path, libraries: str) -> Path:
    sources = sorted(pom.parent.rglob("*.java"))
    classes = _CACHE / f"{_digest([pom, *sources])}.classes"
    if sources and not classes.exists():
        partial = classes.with_suffix(".partial")
        options = ["-encoding", "UTF-8", "-proc:none", *_LINT, "-cp", libraries]
        _run(find_program("javac"), *options, "-d", partial, *sources)
        partial.rename(classes)
    return classes


class JavaProject:
    """A folder with a pom.xml, which only lists dependencies, and any .java files and resources.

    Making one downloads and compiles whatever .cache/java doesn't have yet.
    """

    def __init__(self, folder: Path) -> None:
        _CACHE.mkdir(parents=True, exist_ok=True)
        with (_CACHE / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            libraries = _resolve(folder / "pom.xml")
            classes = _compile(folder / "pom.xml", libraries)
        self.classpath = os.pathsep.join([str(classes), str(folder), libraries])

    def command(
        self, main_class: str, *arguments: str, options: Sequence[str] = QUICK_START
    ) -> list[str]:
        """For `subprocess`. The options go to the JVM."""
        return [find_program("java"), *options, "-cp", self.classpath, main_class, *arguments]
