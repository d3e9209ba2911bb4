"""Sends the same requests to the reference server and to Growler, and compares what comes back."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field

import requests

from tests.interop.differential import tables, views
from tests.interop.differential.differences import Exchange, Outcome, explain
from tests.interop.differential.layouts import Dice
from tests.support.iceberg_rest import Json, Rest

# Lists whose order means nothing, and what identifies their elements.
_SETS = {
    "statistics": "snapshot-id",
    "partition-statistics": "snapshot-id",
    "encryption-keys": "key-id",
    "versions": "version-id",
    "sort-orders": "order-id",
}
_LOGS = {"snapshot-log": ("snapshots", "snapshot-id"), "version-log": ("versions", "version-id")}


def comparable(metadata: Json) -> Json:
    """Without what each server draws for itself: the UUID, file names and the time of a commit."""
    own = ("table-uuid", "view-uuid", "last-updated-ms", "metadata-log")
    text = re.sub(r"\(OGC:CRS84(, spherical)?\)", "", json.dumps(metadata))  # The default.
    kept = {key: value for key, value in json.loads(text).items() if key not in own}
    for schema in [*kept["schemas"], kept.get("schema", {})]:
        schema.get("identifier-field-ids", []).sort()
    for snapshot in kept.get("snapshots", []):
        snapshot.setdefault("sequence-number", 0)
    for member, key in _SETS.items():
        kept[member] = sorted(kept.get(member, []), key=lambda each: each[key])
    for log, (member, key) in _LOGS.items():
        times = {(each[key], each["timestamp-ms"]) for each in kept.get(member, [])}
        for entry in kept.get(log, []):  # Its time is that of what it names, or of a commit.
            entry["timestamp-ms"] = (entry[key], entry["timestamp-ms"]) in times
    for version in kept["versions"]:
        if "iceberg-version" in version["summary"]:  # The reference restamps a view's first.
            del version["summary"], version["timestamp-ms"]
    kept.setdefault("properties", {})
    return kept


def outcome_of(reply: requests.Response) -> Outcome:
    if reply.status_code == 200:
        return Outcome(200, metadata=comparable(reply.json()["metadata"]))
    return Outcome(reply.status_code, message=reply.text)


def _check_metadata_log(before: Json, after: Json) -> None:
    """The reference's log can't be the model, as it also grows with commits that change nothing."""
    old, new = before["metadata"], after["metadata"]
    if before["metadata-location"] == after["metadata-location"]:
        assert old == new
    elif "metadata-log" in new:
        most = max(1, int(new["properties"].get("write.metadata.previous-versions-max", 100)))
        entry = {
            "timestamp-ms": old["last-updated-ms"],
            "metadata-file": before["metadata-location"],
        }
        assert new["metadata-log"] == [*old["metadata-log"], entry][-most:]


def _uuid_of(loaded: Json) -> str:
    return str(loaded["metadata"].get("table-uuid") or loaded["metadata"]["view-uuid"])


@dataclass
class Servers:
    reference: Rest
    growlers: dict[str, Rest]  # By mode.
    folder: str
    # Of (format version or "view", update or requirement, status), where all agreed.
    agreed: set[tuple[int | str, str, int]] = field(default_factory=set)
    requests: int = 0
    tolerated: Counter[str] = field(default_factory=Counter)


class History:
    """One seed's table or view. Once the servers differ on purpose, it goes on with a new one."""

    def __init__(self, servers: Servers, kind: str, seed: int) -> None:
        self._servers = servers
        self._model = next(iter(servers.growlers.values()))  # Requests are made to suit it.
        self._kind = kind
        self._seed = seed
        self._dice = Dice(f"{kind} {seed}")
        self._steps = 0
        self._name = ""
        self._loaded: dict[Rest, Json] = {}  # Empty until it is created.

    def step(self) -> None:
        generator = tables if self._kind == "tables" else views
        self._steps += 1
        self._servers.requests += 1
        if self._loaded:
            metadata = self._loaded[self._model]["metadata"]
            self._compare(f"/{self._name}", generator.next_commit(self._dice, metadata))
        else:
            self._name = f"{self._kind}-{self._seed}-{self._steps}"
            location = f"{self._servers.folder}/{self._name}"
            self._compare(*generator.creation(self._dice, self._name, location))

    def _send(self, server: Rest, path: str, body: Json) -> requests.Response:
        if self._loaded:
            model = _uuid_of(self._loaded[self._model])
            body = json.loads(json.dumps(body).replace(model, _uuid_of(self._loaded[server])))
        return server.send("POST", f"namespaces/db/{self._kind}{path}", body)

    def _load(self, server: Rest) -> requests.Response:
        return server.send("GET", f"namespaces/db/{self._kind}/{self._name}")

    def _compare(self, path: str, body: Json) -> None:
        reference, growlers = self._servers.reference, list(self._servers.growlers.values())
        replies = {server: self._send(server, path, body) for server in [reference, *growlers]}
        theirs, ours, *other_modes = map(outcome_of, replies.values())
        context = f"seed {self._seed}, step {self._steps}: {json.dumps(body)}"
        for other in other_modes:
            assert (other.status, other.metadata) == (ours.status, ours.metadata), context
        before = comparable(self._loaded[self._model]["metadata"]) if self._loaded else None
        difference = explain(Exchange(body, theirs, ours, before == ours.metadata), context)
        if difference is None:
            self._note_agreement(body, before or ours.metadata, ours.status)
        else:
            self._servers.tolerated[difference] += 1

        if ours.status == 200 and self._loaded:
            for server in growlers:
                _check_metadata_log(self._loaded[server], replies[server].json())
        if ours.status == 200 and difference is None:
            self._loaded = {server: reply.json() for server, reply in replies.items()}
        elif 200 in (ours.status, theirs.status) or self._reference_has_moved():
            self._loaded = {}
        else:
            self.check_loads()

    def _reference_has_moved(self) -> bool:
        """It answers some commits with 500 after it has applied them."""
        reference = self._servers.reference
        was_at = self._loaded.get(reference, {}).get("metadata-location")
        return bool(self._load(reference).json().get("metadata-location") != was_at)

    def _note_agreement(self, body: Json, metadata: Json, status: int) -> None:
        where = "view" if self._kind == "views" else metadata.get("format-version", 0)
        for part in body.get("updates", []) + body.get("requirements", []):
            self._servers.agreed.add((where, part.get("action", part.get("type")), status))

    def check_loads(self) -> None:
        """Growler still shows exactly what its last commit did."""
        for mode, server in self._servers.growlers.items() if self._loaded else ():
            loaded = self._load(server).json()
            for member in "metadata-location", "metadata":
                assert loaded[member] == self._loaded[server][member], f"seed {self._seed}, {mode}"
