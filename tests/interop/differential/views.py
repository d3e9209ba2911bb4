"""Random requests about a view."""

import time

from tests.interop.differential.layouts import Dice, new_schema
from tests.interop.differential.tables import damaged, random_uuid, update
from tests.support.iceberg_rest import Json, commit

_PROPERTIES = {
    "comment": ["a", "б"],
    "replace.drop-dialect.allowed": ["true", "true", "false"],
    "version.history.num-entries": ["1", "2", "4", "0"],
}


def _version(dice: Dice, schema_id: int) -> Json:
    dialects = dice.choice([["spark"]] * 6 + [["spark", "trino"], ["Trino"], ["spark", "Spark"]])
    version = {
        "version-id": dice.choice([1, 1, 2, 3, 30]),
        "timestamp-ms": time.time_ns() // 1_000_000 - dice.randint(1000, 9000),
        "schema-id": schema_id,
        "summary": dice.choice([{}, {"engine-name": "x"}]),
        "default-namespace": dice.choice([["db"], ["db"], [], ["a", "б"]]),
        "representations": [
            {"type": "sql", "sql": f"select {dice.randint(1, 3)}", "dialect": dialect}
            for dialect in dialects
        ],
    }
    return version | ({"default-catalog": "other"} if dice.chance(0.2) else {})


def _properties(dice: Dice) -> dict[str, str]:
    return {key: dice.choice(_PROPERTIES[key]) for key in dice.some(list(_PROPERTIES), 2)}


def creation(dice: Dice, name: str, location: str) -> tuple[str, Json]:
    schema = new_schema(dice, 2)
    body = {"name": name, "location": location, "schema": schema, "properties": _properties(dice)}
    version = _version(dice, schema["schema-id"]) | {"summary": {"iceberg-version": "any"}}
    return "", body | {"view-version": version}


def next_commit(dice: Dice, view: Json) -> Json:
    schema_id = dice.choice([*(schema["schema-id"] for schema in view["schemas"] * 8), -1, 77])
    version_id = dice.choice([*(each["version-id"] for each in view["versions"] * 4), -1, 77])
    own_uuid = view["view-uuid"] if dice.chance(0.9) else random_uuid(dice)
    add_schema = update("add-schema", schema=new_schema(dice, 2))
    add_version = update("add-view-version", view_version=_version(dice, schema_id))
    select_added = update("set-current-view-version", view_version_id=-1)
    changes = [
        [add_schema, update("add-view-version", view_version=_version(dice, -1)), select_added],
        [add_version, select_added],
        [add_version],
        [add_schema],
        [update("set-current-view-version", view_version_id=version_id)],
        [update("set-properties", updates=_properties(dice))],
        [update("remove-properties", removals=list(_properties(dice)))],
        [update("set-location", location=view["location"] + dice.choice(["", "/moved"]))],
        [update("assign-uuid", uuid=own_uuid)],
        [update("upgrade-format-version", format_version=dice.choice([1, 1, 1, 0, 2]))],
    ]
    updates = [each for change in dice.sample(changes, dice.randint(1, 2)) for each in change]
    requirements = dice.some([{"type": "assert-view-uuid", "uuid": own_uuid}], 1)
    body = commit(*updates, requirements=requirements)
    return damaged(dice, body) if dice.chance(0.03) else body
