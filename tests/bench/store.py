"""A model of S3 and GCS in memory, which delays each request and counts it: generator/store.go."""

import subprocess
from collections import Counter
from dataclasses import dataclass
from typing import Self

import requests

from tests.bench.program import program
from tests.support.system import TIMEOUT_S

ROLE = "arn:aws:iam::123456789012:role/bench"


@dataclass(frozen=True)
class Traffic:
    """By method and kind of object, as "PUT root". The kinds are root, segment, registry and file.

    A write that the store refused counts as a PUT, and as REFUSED too.
    """

    requests: Counter[str]
    bytes: Counter[str]

    def __sub__(self, earlier: "Traffic") -> "Traffic":
        return Traffic(self.requests - earlier.requests, self.bytes - earlier.bytes)

    @property
    def state_bytes_written(self) -> int:
        return self.bytes["PUT root"] + self.bytes["PUT segment"]


class Store:
    """Every bucket exists. Nothing appends, and on `gs://` an object takes one write a second."""

    def __enter__(self) -> Self:
        self._process = subprocess.Popen(
            [program(), "store"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert self._process.stdout is not None
        self.endpoint = self._process.stdout.readline().strip()
        self.pid = self._process.pid
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate(timeout=TIMEOUT_S)

    @property
    def environment(self) -> dict[str, str]:
        return {
            "AWS_ACCESS_KEY_ID": "bench",
            "AWS_SECRET_ACCESS_KEY": "bench-secret",
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": self.endpoint,
            "STORAGE_EMULATOR_HOST": self.endpoint,
        }

    def _control(self, query: dict[str, float]) -> Traffic:
        reply = requests.get(f"{self.endpoint}/_control", query, timeout=TIMEOUT_S)
        reply.raise_for_status()
        rows = reply.json().items()
        return Traffic(*(Counter({key: row[of] for key, row in rows}) for of in ("count", "bytes")))

    def set_delay(self, ms: float) -> None:
        self._control({"delay-ms": ms})

    def traffic(self) -> Traffic:
        """Since it started."""
        return self._control({})
