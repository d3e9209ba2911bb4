"""The Iceberg REST protocol with no client library in the way, and the catalog's storage modes."""

import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import requests

from tests.support.growler import Growler
from tests.support.system import TIMEOUT_S

Json = dict[str, Any]

_GENERATION = slice(48, 56)  # In a root's header.


def _mode(*, inline: bool, manifests: bool, codec: str = "structural") -> list[str]:
    return [
        f"fileio.catalog.inline={str(inline).lower()}",
        f"fileio.catalog.inline.manifests={str(manifests).lower()}",
        f"fileio.catalog.inline.tm.codec={codec}",
    ]


MODES = {
    "pointer": _mode(inline=False, manifests=False),
    "inline": _mode(inline=True, manifests=False),
    "inline-gzip": _mode(inline=True, manifests=False, codec="gzip"),
    "inline-manifests": _mode(inline=True, manifests=True),
    "inline-manifests-gzip": _mode(inline=True, manifests=True, codec="gzip"),
}

TABLES = "namespaces/db/tables"
TABLE = f"{TABLES}/t"
VIEW = "namespaces/db/views/v"
SCHEMA: Json = {
    "type": "struct",
    "fields": [{"id": 1, "name": "id", "required": False, "type": "long"}],
}


class Rest:
    """One catalog of any REST server, on a kept-alive connection. `url` ends with the prefix."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._session = requests.Session()
        self._session.trust_env = False

    def send(self, method: str, path: str, body: Any = None, **options: Any) -> requests.Response:
        """The options are those of `requests`."""
        url = f"{self.url}/{path}"
        return self._session.request(method, url, json=body, timeout=TIMEOUT_S, **options)

    def ok(self, method: str, path: str, body: Any = None, **options: Any) -> Json:
        """The body of a reply that must be 200."""
        reply = self.send(method, path, body, **options)
        assert reply.status_code == 200, f"{method} {path}: {reply.status_code} {reply.text}"
        parsed: Json = reply.json()
        return parsed


def new_catalog(growler: Growler, mode: str) -> Rest:
    """Creates a catalog in one of MODES, with the namespace `db`."""
    name = f"{mode}-{uuid.uuid4().hex[:8]}"
    done = growler.catalog_command("create", name, "credential-providers=none", *MODES[mode])
    assert done.returncode == 0, done.stderr
    rest = Rest(f"{growler.iceberg_url}/v1/{name}")
    rest.ok("POST", "namespaces", {"namespace": ["db"]})
    return rest


def compact(growler: Growler, *catalogs: Rest) -> None:
    """Has each catalog, which must be in a folder store, fold its log into a new checkpoint."""

    def generations() -> dict[Path, bytes]:
        roots = Path(str(growler.store)).glob("catalogs/*/root")
        return {root: root.read_bytes()[_GENERATION] for root in roots}

    before = generations()
    for rest in catalogs:
        # The first commit sets a limit that the log is past, and the second runs into it.
        for count in 1, 10000:
            setting = f"fileio.catalog.max.append.count={count}"
            done = growler.catalog_command("set", rest.url.rpartition("/")[2], setting)
            assert done.returncode == 0, done.stderr
    assert len(generations().items() - before.items()) >= len(catalogs)


def error_of(reply: requests.Response) -> tuple[int, str, str]:
    """The code, the type and the message."""
    assert not reply.ok, reply.text
    error = reply.json()["error"]
    assert error["code"] == reply.status_code
    return reply.status_code, error["type"], error["message"]


def local_path(url: str) -> Path:
    return Path(url.removeprefix("file://"))


def view_definition(name: str) -> Json:
    query = {"type": "sql", "sql": "select 1", "dialect": "spark"}
    version = {"version-id": 1, "timestamp-ms": 1, "schema-id": 0, "summary": {}}
    version |= {"default-namespace": ["db"], "representations": [query]}
    return {"name": name, "schema": SCHEMA, "view-version": version, "properties": {}}


def commit(*updates: Json, requirements: Sequence[Json] = ()) -> Json:
    return {"requirements": list(requirements), "updates": list(updates)}


def set_properties(**values: str) -> Json:
    return {"action": "set-properties", "updates": values}


def append(
    snapshot_id: int, sequence: int, parent: int | None = None, branch: str = "main"
) -> list[Json]:
    """The updates that put a new snapshot on a branch. Its manifest list doesn't exist."""
    snapshot = {
        "snapshot-id": snapshot_id,
        "sequence-number": sequence,
        "timestamp-ms": time.time_ns() // 1_000_000,
        "manifest-list": f"file:/nowhere/snap-{snapshot_id}.avro",
        "summary": {"operation": "append"},
        **({} if parent is None else {"parent-snapshot-id": parent}),
    }
    ref = {"ref-name": branch, "type": "branch", "snapshot-id": snapshot_id}
    return [{"action": "add-snapshot", "snapshot": snapshot}, {"action": "set-snapshot-ref", **ref}]


def wide_schema(columns: int) -> Json:
    column = {"required": False, "type": "long"}
    fields = [{"id": n, "name": f"c{n}", **column} for n in range(1, columns + 1)]
    return {"type": "struct", "fields": fields}
