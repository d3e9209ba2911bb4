"""Random schemas, partition specs and sort orders: mostly sound, and now and then not."""

import copy
import itertools
import random
from collections.abc import Iterator
from typing import Any

from tests.support.iceberg_rest import Json

# Each type, with a default that suits it and the transforms that take it.
_TYPES: dict[str, tuple[Any, list[str]]] = {
    "boolean": (True, []),
    "int": (-7, ["bucket[4]", "truncate[10]"]),
    "long": (2**63 - 1, ["bucket[16]", "truncate[100]"]),
    "float": (0.5, []),
    "double": (0.1, []),
    "decimal(9, 2)": ("14.20", ["bucket[4]", "truncate[10]"]),
    "date": ("2024-02-29", ["year", "month", "day", "bucket[4]"]),
    "time": ("22:31:08.123456", ["bucket[4]"]),
    "timestamp": ("2017-11-16T22:31:08.123456", ["year", "month", "day", "hour"]),
    "timestamptz": ("2017-11-16T22:31:08.123456+00:00", ["day", "hour", "bucket[4]"]),
    "string": ('é"\\\n🙂', ["bucket[4]", "truncate[3]"]),
    "uuid": ("f79c3e09-677c-4bbd-a479-3f349cb785e7", ["bucket[4]"]),
    "fixed[2]": ("00FF", ["bucket[4]"]),
    "binary": ("0A", ["bucket[4]", "truncate[2]"]),
}
_V3_TYPES = [
    "timestamp_ns",
    "timestamptz_ns",
    "unknown",
    "variant",
    "geometry(srid:3857)",
    "geography(srid:4269, karney)",
    "geometry",
    "geography",
]
_BAD_TYPES = ["varchar", "decimal(39, 0)", "fixed", "struct"]
_ANY_TRANSFORM = ["year", "hour", "bucket[2]", "truncate[1]", "void", "bucket[0]", "zorder", "Day"]
_NAMES = [*"abcdefghijkl", "ts", "Ts", "名前", "a b", "a.b"]


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def some(self, items: list[Any], most: int) -> list[Any]:
        return self.sample(items, self.randint(0, min(most, len(items))))


def _type(dice: Dice, ids: Iterator[int], version: int, depth: int) -> Any:
    if dice.chance(0.003):
        return dice.choice(_BAD_TYPES)
    if dice.chance(0.2 if version == 3 else 0.005):
        return dice.choice(_V3_TYPES)
    if depth > 2 or dice.chance(0.8):
        return dice.choice(list(_TYPES))
    kind = dice.choice(["struct", "list", "map"])
    if kind == "struct":
        return {"type": kind, "fields": _fields(dice, ids, version, depth + 1)}
    nested: Json = {"type": kind}
    for part in ["element"] if kind == "list" else ["key", "value"]:
        nested |= {f"{part}-id": next(ids), part: _type(dice, ids, version, depth + 1)}
        if part != "key":
            nested[f"{part}-required"] = dice.chance(0.3)
    return nested


def _field(dice: Dice, name: str, ids: Iterator[int], version: int, depth: int) -> Json:
    kind = _type(dice, ids, version, depth)
    required = dice.chance(0.05 if kind == "unknown" else 0.4)
    field = {"id": next(ids), "name": name, "required": required, "type": kind}
    if dice.chance(0.2):
        field["doc"] = dice.choice(["a doc", "док\t"])
    if isinstance(kind, str) and kind in _TYPES:
        for key, rate in (
            ("write-default", 0.1),
            ("initial-default", 0.1 if version == 3 else 0.005),
        ):
            if dice.chance(rate):
                field[key] = [1] if dice.chance(0.05) else _TYPES[kind][0]
    return field


def _fields(dice: Dice, ids: Iterator[int], version: int, depth: int) -> list[Json]:
    names = dice.sample(_NAMES, dice.randint(1, 3 if depth else 6))
    return [_field(dice, name, ids, version, depth) for name in names]


def columns(holder: Json) -> Iterator[tuple[int, Any]]:
    """The id and type of everything in a schema or a nested type."""
    parts = [(field["id"], field["type"]) for field in holder.get("fields", [])]
    parts += [(holder[f"{p}-id"], holder[p]) for p in ("element", "key", "value") if p in holder]
    for column_id, kind in parts:
        yield column_id, kind
        if isinstance(kind, dict):
            yield from columns(kind)


def _with_identifiers(dice: Dice, fields: list[Json]) -> Json:
    schema: Json = {"type": "struct", "schema-id": dice.randint(0, 5), "fields": fields}
    if dice.chance(0.02):
        schema["identifier-field-ids"] = [dice.randint(1, 12)]
    elif dice.chance(0.3):
        fit = [f["id"] for f in fields if f["required"] and f["type"] in ("int", "long", "string")]
        schema["identifier-field-ids"] = dice.some(fit, 2)
    return schema


def new_schema(dice: Dice, version: int) -> Json:
    ids = itertools.count(dice.choice([0, 1, 1, 20]))
    return _with_identifiers(dice, _fields(dice, ids, version, 0))


def evolved_schema(dice: Dice, schema: Json, last_column_id: int, version: int) -> Json:
    fields = copy.deepcopy(schema["fields"])
    free = [name for name in _NAMES if name not in (field["name"] for field in fields)]
    name = dice.choice(_NAMES if dice.chance(0.05) or not free else free)
    match dice.choice(["add", "add", "drop", "rename", "move", "retype"]) if fields else "add":
        case "add":
            first_id = 1 if dice.chance(0.03) else last_column_id + 1
            fields.append(_field(dice, name, itertools.count(first_id), version, 0))
        case "drop":
            fields.remove(dice.choice(fields))
        case "rename":
            dice.choice(fields)["name"] = name
        case "move":
            dice.shuffle(fields)
        case "retype":
            dice.choice(fields)["type"] = dice.choice(["long", "double", "string"])
    return _with_identifiers(dice, fields)


def _sources(dice: Dice, schema: Json) -> Iterator[Json]:
    everything = list(columns(schema))
    plain = [(f["id"], f["type"]) for f in schema["fields"] if str(f["type"]) in _TYPES]
    for _ in range(dice.choices(range(4), [1, 4, 4, 2])[0]):
        source_id, kind = dice.choice([*everything, (99, "")])
        if plain and dice.chance(0.9):
            source_id, kind = dice.choice(plain)
        suitable = ["identity", *_TYPES.get(str(kind), (None, []))[1]]
        transform = dice.choice(_ANY_TRANSFORM if dice.chance(0.08) else suitable)
        yield {"source-id": source_id, "transform": transform}


def new_spec(dice: Dice, schema: Json, first_id: int) -> Json:
    names = {field["id"]: field["name"] for field in schema["fields"]}
    fields = list(_sources(dice, schema))
    numbered = dice.chance(0.9)
    for at, field in enumerate(fields):
        field["name"] = f"p{at}_{field['source-id']}"
        if dice.chance(0.7 if field["transform"] == "identity" else 0.05):
            field["name"] = names.get(field["source-id"], "")
        if dice.chance(0.03):
            field["name"] = dice.choice(_NAMES)
        if numbered:
            field["field-id"] = first_id + (0 if dice.chance(0.03) else at)
    return {"spec-id": dice.randint(0, 3), "fields": fields}


def new_order(dice: Dice, schema: Json) -> Json:
    fields = list(_sources(dice, schema))
    for field in fields:
        field["direction"] = dice.choice(["asc", "desc"])
        field["null-order"] = dice.choice(["nulls-first", "nulls-last"])
    is_unsorted = not fields if dice.chance(0.97) else bool(fields)
    return {"order-id": 0 if is_unsorted else dice.randint(1, 3), "fields": fields}
