"""lib/store from Python, through driver.c and a vendor of its own."""

import contextlib
import json
import os
import re
import subprocess
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tests.support.growler import PROGRAM, VENDOR_FLAGS, program_of
from tests.support.system import TIMEOUT_S

DRIVER = PROGRAM.parents[1] / "tests/contract/driver"
VENDOR = program_of("vendor")
_SERVICE_TOKEN = "contract-test-token"


class StoreError(Exception):
    """A failed status, as `REASON: message`."""


@dataclass(frozen=True)
class Read:
    outcome: str  # found, unchanged or missing
    version: str
    data: bytes


@dataclass(frozen=True)
class Written:
    outcome: str  # applied, refused, failed or unknown
    version: str
    cause: str | None
    needs_replace: bool


@dataclass(frozen=True)
class Write:
    kind: str  # create, replace or append
    key: str
    data: bytes
    version: str = ""
    offset: int = 0
    appendable: bool = False


@dataclass(frozen=True)
class Findings:
    appends: bool
    append_count_max: int
    write_interval_ms: int
    why_no_appends: str | None


class Store:
    """The objects below `url`."""

    def __init__(self, driver: "subprocess.Popen[str]", url: str) -> None:
        self._driver = driver
        self.url = url

    def fresh(self) -> Self:
        """An empty folder within it."""
        return type(self)(self._driver, f"{self.url}/{uuid.uuid4().hex[:12]}")

    def _run(self, *operations: dict[str, Any]) -> list[dict[str, Any]]:
        assert self._driver.stdin is not None and self._driver.stdout is not None
        print(json.dumps(operations), file=self._driver.stdin, flush=True)
        line = self._driver.stdout.readline()
        if not line:
            raise RuntimeError(f"the driver exited with {self._driver.wait(TIMEOUT_S)}")
        results: list[dict[str, Any]] = json.loads(line)
        for result in results:
            if "error" in result:
                raise StoreError(f"{result['reason']}: {result['error']}")
        return results

    def _one(self, verb: str, key: str, **arguments: Any) -> dict[str, Any]:
        return self._run({"do": verb, "url": f"{self.url}/{key}", **arguments})[0]

    def read(self, key: str, *, offset: int = 0, unless: str = "", limit: int = 0) -> Read:
        got = self._one("read", key, offset=offset, version=unless, limit=limit)
        return Read(got["outcome"], got["version"], bytes.fromhex(got["bytes"]))

    def race(self, writes: Sequence[Write]) -> list[Written]:
        """Sends them at the same time, up to 16 at once."""
        operations = (
            {
                "do": write.kind,
                "url": f"{self.url}/{write.key}",
                "bytes": write.data.hex(),
                "version": write.version,
                "offset": write.offset,
                "appendable": write.appendable,
            }
            for write in writes
        )
        return [Written(**result) for result in self._run(*operations)]

    def create(self, key: str, data: bytes, *, appendable: bool = False) -> Written:
        return self.race([Write("create", key, data, appendable=appendable)])[0]

    def replace(self, key: str, data: bytes, version: str, *, appendable: bool = False) -> Written:
        return self.race([Write("replace", key, data, version, appendable=appendable)])[0]

    def append(self, key: str, data: bytes, version: str, offset: int) -> Written:
        return self.race([Write("append", key, data, version, offset)])[0]

    def ensure(self, key: str, data: bytes) -> None:
        self._one("ensure", key, bytes=data.hex())

    def exists(self, key: str) -> bool:
        return bool(self._one("exists", key)["exists"])

    def delete(self, key: str) -> None:
        self._one("delete", key)

    def names(self, folder: str = "", *, limit: int = 100_000) -> list[str]:
        return sorted(self._one("list", folder, limit=limit)["names"])

    def probe(self) -> Findings:
        return Findings(**self._one("probe", ""))


@contextlib.contextmanager
def _running(command: list[str], **options: Any) -> Iterator["subprocess.Popen[str]"]:
    if not Path(command[0]).exists():
        raise FileNotFoundError(f"no {command[0]}: bazel build -c opt //tests/contract:driver")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def open_store(
    url: str,
    home: Path,
    *,
    environment: Mapping[str, str] | None = None,
    flags: Sequence[str] = (),
    catalog: Mapping[str, str] | None = None,
) -> Iterator[Store]:
    """`url` as the state store or, given a catalog's properties, as a place for its table files.

    `environment` and `flags` are the vendor's, and `home` holds its sealing key.
    """
    state = url if catalog is None else str(home / "state")
    own = [f"--store={state}", f"--sealing-key={home / 'sealing.key'}", "--grpc-port=0"]
    variables = {**os.environ, **(environment or {}), "GROWLER_SERVICE_TOKEN": _SERVICE_TOKEN}
    with _running(
        [str(VENDOR), *own, "--ready-fd=1", *VENDOR_FLAGS, *flags], env=variables
    ) as vendor:
        assert vendor.stdout is not None
        ready = re.search(r"grpc=(\d+)", vendor.stdout.readline())
        if ready is None:
            raise RuntimeError(f"the vendor exited with {vendor.wait(TIMEOUT_S)}")
        command = [str(DRIVER), f"127.0.0.1:{ready[1]}", _SERVICE_TOKEN]
        properties = [] if catalog is None else [json.dumps(dict(catalog))]
        with _running([*command, *properties], stdin=subprocess.PIPE) as driver:
            yield Store(driver, url)
