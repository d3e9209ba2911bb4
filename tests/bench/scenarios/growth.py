"""The catalog's CPU time and peak memory for one large input, and for four times as much."""

from collections.abc import Callable

from tests.bench.report import Figure, Section
from tests.bench.rig import Rig
from tests.support.client import Client, new_table, update_table
from tests.support.iceberg_rest import (
    SCHEMA,
    TABLE,
    TABLES,
    Json,
    Rest,
    append,
    commit,
    new_catalog,
    set_properties,
    wide_schema,
)
from tests.support.system import cpu_seconds, peak_mib

BY_DEFAULT = False


def columns(rest: Rest, _: Client, count: int) -> None:
    rest.ok("POST", TABLES, {"name": "wide", "schema": wide_schema(count)})
    wider = {"action": "add-schema", "schema": wide_schema(count + 1)}
    current = {"action": "set-current-schema", "schema-id": -1}
    rest.ok("POST", f"{TABLES}/wide", commit(wider, current))


def properties(rest: Rest, _: Client, count: int) -> None:
    values = {f"key-{number}": "x" for number in range(count)}
    rest.ok("POST", TABLE, commit(set_properties(**values)))
    rest.ok("POST", TABLE, commit({"action": "remove-properties", "removals": list(values)}))
    rest.ok("POST", "namespaces/db/properties", {"updates": values})
    rest.ok("POST", "namespaces/db/properties", {"removals": list(values)})


def snapshots(rest: Rest, _: Client, count: int) -> None:
    line = [update for n in range(1, count + 1) for update in append(n, n, n - 1 or None)]
    rest.ok("POST", TABLE, commit(*line))
    expiry = {"action": "remove-snapshots", "snapshot-ids": list(range(1, count))}
    rest.ok("POST", TABLE, commit(expiry))


def retention(rest: Rest, client: Client, count: int) -> None:
    """Expiry by age, on N snapshots of which every tenth is the head of a branch."""
    line = [u for n in range(1, count + 1) for u in append(n, n, n - 1 or None, f"b{n // 10}")]
    rest.ok("POST", TABLE, commit(*line))
    client.commit(update_table("db.t", {"expire_snapshots": {"max_age_ms": 3_600_000}}))


def updates(*makers: Callable[[int], list[Json]]) -> Callable[[Rest, Client, int], None]:
    """A commit for each maker, of the updates that it makes for 1 to N."""

    def run(rest: Rest, _: Client, count: int) -> None:
        for make in makers:
            rest.ok("POST", TABLE, commit(*(u for n in range(1, count + 1) for u in make(n))))

    return run


def new_schema(number: int) -> list[Json]:
    field = {"id": number + 1, "name": f"c{number}", "required": False, "type": "int"}
    return [{"action": "add-schema", "schema": {"type": "struct", "fields": [field]}}]


def new_spec(number: int) -> list[Json]:
    field = {"source-id": 1, "name": f"p{number}", "transform": f"bucket[{number}]"}
    return [{"action": "add-spec", "spec": {"fields": [field | {"field-id": 999 + number}]}}]


def changes(_: Rest, client: Client, count: int) -> None:
    for turn in range(4):
        client.commit(*({"create_table": new_table(f"db.t{turn}-{n}")} for n in range(count)))


def namespaces(rest: Rest, client: Client, count: int) -> None:
    for first in range(0, count, 500):
        names = range(first, first + 500)
        client.commit(*({"create_namespace": {"levels": [f"n{n}"]}} for n in names))
    rest.ok("GET", "namespaces")


CASES = {
    "columns": (columns, 10_000),
    "properties": (properties, 20_000),
    "snapshots": (snapshots, 10_000),
    "property-updates": (updates(lambda n: [set_properties(**{f"key-{n}": "x"})]), 5_000),
    "branches": (
        updates(
            lambda n: append(n, n, branch=f"b{n}"),
            lambda n: [{"action": "remove-snapshot-ref", "ref-name": f"b{n}"}],
        ),
        5_000,
    ),
    "expiries": (
        updates(
            lambda n: append(n, n, n - 1 or None),
            lambda n: [{"action": "remove-snapshots", "snapshot-ids": [n]}],
        ),
        2_000,
    ),
    "retention": (retention, 2_000),
    "schemas": (updates(new_schema), 2_000),
    "specs": (updates(new_spec), 2_000),
    "changes": (changes, 250),
    "namespaces": (namespaces, 10_000),
}


def run_case(
    rig: Rig, case: Callable[[Rest, Client, int], None], count: int
) -> tuple[float, float]:
    with rig.growler("folder") as growler, growler.without("compactor"):
        rest = new_catalog(growler, "inline")
        rest.ok("POST", TABLES, {"name": "t", "schema": SCHEMA})
        pid = growler.pids()["catalog"]
        before = cpu_seconds(pid)
        case(rest, Client(growler, rest.url.rpartition("/")[2]), count)
        return cpu_seconds(pid) - before, peak_mib(pid)


def measure(rig: Rig) -> list[Section]:
    section = Section("Growth with the size of one input, local store")
    for name, (case, count) in CASES.items():
        for size in (count, 4 * count):
            runs = [run_case(rig, case, size) for _ in range(rig.rounds)]
            section.figures += [
                Figure(f"{size:,} {name}: CPU", "s", [seconds for seconds, _ in runs]),
                Figure(f"{size:,} {name}: peak memory", "MiB", [mib for _, mib in runs]),
            ]
    return [section]
