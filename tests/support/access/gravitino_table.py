"""A row for every one of Gravitino's routes."""

from functools import partial
from typing import Any

from tests.support.access import outcomes as o
from tests.support.access.routes import route
from tests.support.access.world import WEB_URI, Row, World
from tests.support.iceberg_rest import Json

METALAKE = "/api/metalakes/{metalake}"
CATALOG = METALAKE + "/catalogs/{catalog}"
SCHEMA = CATALOG + "/schemas/{schema}"
TABLE, FILESET, MODEL = (f"{SCHEMA}/{kind}/{{name}}" for kind in ("tables", "filesets", "models"))
OBJECT = METALAKE + "/objects/{type}/{fullName}"
OWNER = METALAKE + "/owners/{type}/{fullName}"
PRIVILEGES = METALAKE + "/permissions/roles/{name}/{type}/{fullName}"

AT = {"metalake": "lake", "catalog": "c", "schema": "db", "type": "table", "fullName": "c.db.t"}
T, F, M, SPARE = (AT | {"name": name} for name in ("t", "f", "m", "spare"))
NEW = {"name": "new"}
SET = {"updates": [{"@type": "setProperty", "property": "k", "value": "v"}]}

get = partial(route, "GET", at=AT)
post = partial(route, "POST", at=AT, changes=True)
put = partial(route, "PUT", at=AT, changes=True)
patch = partial(route, "PATCH", at=AT)


def delete(pattern: str, outcomes: o.Outcomes, hidden: o.Refusal, **options: Any) -> Row:
    """Dropping what is `hidden` is answered like dropping what does not exist."""
    shown = {name: o.NOT_DROPPED if got == hidden else got for name, got in outcomes.items()}
    return route("DELETE", pattern, shown, changes=True, **{"at": AT, **options})


def _identifiers(_: World, reply: Json) -> list[str]:
    return [each["name"] for each in reply["identifiers"]]


def _names(_: World, reply: Json) -> list[str]:
    return list(reply["names"])


def _credentials(pattern: str, hidden: o.Refusal, at: dict[str, str]) -> Row:
    def shows(world: World, reply: Json) -> str:
        [one] = reply["credentials"]
        return world.reach_of(one["credentialInfo"]["s3-access-key-id"])

    at = at | {"metalake": "vended"}
    return get(pattern + "/credentials", o.vending(hidden), at=at, shows=shows)


def _version(plural: str, version: str) -> list[Row]:
    path, at = f"{MODEL}/{plural}/{{version}}", M | {"version": version}
    return [
        get(path, o.reading(o.NO_MODEL), at=at),
        get(path + "/uri", o.reading(o.NO_MODEL), at=at),
        _credentials(path, o.NO_MODEL, at),
        put(path, o.owning(o.NO_MODEL), SET, at=at),
        delete(path, o.owning(o.NO_MODEL), o.NO_VERSION, at=at),
    ]


def _members(plural: str, name: str, listing: o.Outcomes) -> list[Row]:
    path, at = f"{METALAKE}/{plural}", AT | {"name": name}
    roles = f"{METALAKE}/permissions/{plural}/{{name}}"
    return [
        get(path, listing, shows=_names),
        post(path, o.OWNING_METALAKE, NEW),
        get(path + "/{name}", o.MANAGING_MEMBER, at=at),
        delete(path + "/{name}", o.MANAGING_MEMBER, o.NO_DEFINITION, at=at),
        put(roles + "/grant", o.MANAGING_MEMBER, {"roleNames": ["reader"]}, at=at),
        put(roles + "/revoke", o.MANAGING_MEMBER, {"roleNames": ["spare"]}, at=at),
    ]


def _labels(plural: str, new: Json) -> list[Row]:
    path, at = f"{METALAKE}/{plural}", AT | {"name": "attached"}
    comment = {"updates": [{"@type": "updateComment", "newComment": "new"}]}
    return [
        get(path, o.LISTING_LABELS, shows=_names),
        post(path, o.CREATING_IN_METALAKE, new),
        get(path + "/{name}", o.SEEING_LABEL, at=at),
        put(path + "/{name}", o.OWNING_LABEL, comment, at=at),
        delete(path + "/{name}", o.OWNING_LABEL, o.NO_DEFINITION, at=at),
        get(
            path + "/{name}/objects",
            o.FINDING,
            at=at,
            shows=lambda _, reply: [each["fullName"] for each in reply["metadataObjects"]],
        ),
        # Whoever sees an object sees what governs it.
        get(
            f"{OBJECT}/{plural}",
            o.in_catalog(visitor=o.NO_TABLE, reader=["attached"]),
            shows=_names,
        ),
        get(f"{OBJECT}/{plural}/{{name}}", o.reading(o.NO_TABLE), at=at),
        post(f"{OBJECT}/{plural}", o.ATTACHING, {f"{plural}ToAdd": ["loose"]}),
    ]


def _allowing(privilege: str) -> Json:
    return {"privileges": [{"name": privilege, "condition": "ALLOW"}]}


ROWS = [
    get("/api/version", o.AUTHENTICATED),
    get("/api/routes", o.AUTHENTICATED),
    get(
        "/api/metalakes",
        o.LISTING_METALAKES,
        shows=lambda _, reply: [each["name"] for each in reply["metalakes"]],
    ),
    post("/api/metalakes", o.ADMINISTERING, NEW),
    get(METALAKE, o.SEEING_METALAKE),
    put(METALAKE, o.OWNING_METALAKE, SET),
    delete(METALAKE, o.OWNING_METALAKE, o.NO_METALAKE, query="force=true"),
    # Nothing can be disabled, so enabling only says that the object is there.
    patch(METALAKE, o.SEEING_METALAKE, {"inUse": True}),
    patch(CATALOG, o.SEEING_CATALOG, {"inUse": True}),
    get(METALAKE + "/catalogs", o.LISTING_CATALOGS, shows=_identifiers),
    get(
        METALAKE + "/catalogs",
        o.LISTING_CATALOGS,
        query="details=true",
        case="details",
        shows=lambda _, reply: [each["name"] for each in reply["catalogs"]],
    ),
    post(METALAKE + "/catalogs", o.CREATING_IN_METALAKE, NEW),
    get(CATALOG, o.SEEING_CATALOG),
    put(CATALOG, o.OWNING_CATALOG, SET),
    delete(CATALOG, o.OWNING_CATALOG, o.NO_CATALOG, query="force=true"),
    get(CATALOG + "/schemas", o.LISTING_NAMESPACES, shows=_identifiers),
    post(CATALOG + "/schemas", o.CREATING, NEW),
    get(SCHEMA, o.SEEING_CATALOG),
    put(SCHEMA, o.OWNING_CATALOG, SET),
    delete(SCHEMA, o.OWNING_CATALOG, o.Refusal("NAMESPACE_NOT_FOUND"), query="cascade=true"),
    get(SCHEMA + "/tables", o.listing("t"), shows=_identifiers),
    get(TABLE, o.reading(o.NO_TABLE), at=T),
    _credentials(TABLE, o.NO_TABLE, T),
    _credentials(OBJECT, o.NO_TABLE, AT),
    get(SCHEMA + "/filesets", o.listing("f"), shows=_identifiers),
    post(SCHEMA + "/filesets", o.CREATING, NEW),
    get(FILESET, o.reading(o.NO_FILESET), at=F),
    put(FILESET, o.writing(o.NO_FILESET), SET, at=F),
    put(
        FILESET,
        o.owning(o.NO_FILESET),
        {"updates": [{"@type": "rename", "newName": "new"}]},
        at=F,
        case="rename",
    ),
    delete(FILESET, o.owning(o.NO_FILESET), o.NO_FILESET, at=F),
    get(FILESET + "/location", o.reading(o.NO_FILESET), at=F),
    _credentials(FILESET, o.NO_FILESET, F),
    get(SCHEMA + "/models", o.listing("m"), shows=_identifiers),
    post(SCHEMA + "/models", o.CREATING, NEW),
    get(MODEL, o.reading(o.NO_MODEL), at=M),
    put(MODEL, o.owning(o.NO_MODEL), SET, at=M),
    delete(MODEL, o.owning(o.NO_MODEL), o.NO_MODEL, at=M),
    get(MODEL + "/versions", o.reading(o.NO_MODEL), at=M),
    post(MODEL + "/versions", o.writing(o.NO_MODEL), {"uri": WEB_URI}, at=M),
    *_version("versions", "0"),
    *_version("aliases", "best"),
    *_members("users", "guest", o.LISTING_USERS),
    *_members("groups", "team", o.LISTING_GROUPS),
    get(METALAKE + "/roles", o.LISTING_ROLES, shows=_names),
    post(METALAKE + "/roles", o.CREATING_IN_METALAKE, NEW),
    get(METALAKE + "/roles/{name}", o.OWNING_ROLE, at=SPARE),
    delete(METALAKE + "/roles/{name}", o.OWNING_ROLE, o.NO_DEFINITION, at=SPARE),
    put(PRIVILEGES + "/grant", o.owning(o.NO_TABLE), _allowing("MODIFY_TABLE"), at=SPARE),
    put(PRIVILEGES + "/revoke", o.owning(o.NO_TABLE), _allowing("SELECT_TABLE"), at=SPARE),
    get(OBJECT + "/roles", o.LISTING_GRANTEES, shows=_names),
    get(OWNER, o.reading(o.NO_TABLE)),
    put(OWNER, o.owning(o.NO_TABLE), {"name": "guest", "type": "USER"}),
    *_labels("tags", NEW),
    *_labels("policies", {**NEW, "policyType": "custom", "content": {}}),
    patch(
        METALAKE + "/policies/{name}",
        o.OWNING_LABEL,
        {"enable": False},
        at=AT | {"name": "attached"},
        changes=True,
    ),
]
