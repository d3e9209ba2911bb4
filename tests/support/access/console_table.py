"""A row for every one of the console's routes."""

from typing import Any

from tests.support.access import outcomes as o
from tests.support.access.routes import route
from tests.support.access.world import Row, World
from tests.support.iceberg_rest import Json


def _ask(name: str, outcomes: o.Outcomes, query: str = "", **options: Any) -> Row:
    query = f"metalake=lake&catalog=c&{query}"
    return route("GET", f"/ui/data/{name}", outcomes, at={}, query=query, **options)


def _object(kind: str, path: str, outcomes: o.Outcomes) -> Row:
    return _ask("object", outcomes, f"type={kind}&path={path}", case=kind)


def _children(_: World, reply: Json) -> list[str]:
    return sorted(name for group in reply.values() for name in group["names"])


def _members_in_events(_: World, reply: Json) -> list[str]:
    paths = [each.get("path", []) for event in reply["events"] for each in event["objects"]]
    return sorted({path[1] for path in paths if len(path) > 1})


_MEMBERS = o.in_catalog(visitor=[], reader=["f", "m", "t", "v"])

ROWS = [
    _ask("routes", o.AUTHENTICATED),
    _ask("caller", o.own_name(), shows=lambda _, reply: [reply["principal"]]),
    _ask("children", o.LISTING_NAMESPACES, case="catalog", shows=_children),
    _ask("children", _MEMBERS, "path=db", case="namespace", shows=_children),
    _object("catalog", "", o.SEEING_CATALOG),
    _object("namespace", "db", o.SEEING_CATALOG),
    _object("table", "db%1Ft", o.reading(o.NO_TABLE)),
    _object("view", "db%1Fv", o.reading(o.NO_VIEW)),
    _object("fileset", "db%1Ff", o.reading(o.NO_FILESET)),
    _object("model", "db%1Fm", o.reading(o.NO_MODEL)),
    _ask("events", _MEMBERS, shows=_members_in_events),
    _ask("root", o.ADMINISTERING),
]
