"""A job for `growler run`, one of several on a store.

With a name, it waits for a line, commits marks to a shared table, and prints those that were
acknowledged. Without one, it prints the marks that the table has.
"""

import os
import sys
from typing import Any

import requests

MARKS = 25
NAMESPACES = os.environ["PYICEBERG_CATALOG__GROWLER__URI"] + "/v1/main/namespaces"
TABLE = f"{NAMESPACES}/db/tables/shared"


def post(url: str, body: dict[str, Any]) -> int:
    return requests.post(url, json=body, timeout=60).status_code


def commit_marks(name: str) -> None:
    print("ready", flush=True)
    input()
    table = {"name": "shared", "schema": {"type": "struct", "fields": []}}
    assert post(NAMESPACES, {"namespace": ["db"]}) in (200, 409)
    assert post(f"{NAMESPACES}/db/tables", table) in (200, 409)
    marks = [f"mark-{name}-{number}" for number in range(MARKS)]
    for mark in marks:
        update = {"action": "set-properties", "updates": {mark: "x"}}
        assert post(TABLE, {"requirements": [], "updates": [update]}) == 200
    print(*marks)


if len(sys.argv) > 1:
    commit_marks(sys.argv[1])
else:
    keys = requests.get(TABLE, timeout=60).json()["metadata"]["properties"]
    print(*(key for key in keys if key.startswith("mark-")))
