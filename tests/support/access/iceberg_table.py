"""A row for every route of Iceberg REST, and for the probes."""

from functools import partial
from typing import Any

from tests.support.access import outcomes as o
from tests.support.access.routes import route
from tests.support.access.world import Row, World
from tests.support.client import identifier
from tests.support.governance import Governor
from tests.support.iceberg_rest import SCHEMA, Json, commit, set_properties, view_definition

ROOT = "/iceberg/v1"
CATALOG = ROOT + "/{prefix}"
NAMESPACE = CATALOG + "/namespaces/{namespace}"
TABLE = NAMESPACE + "/tables/{table}"
VIEW = NAMESPACE + "/views/{view}"

AT = {"prefix": "lake.c", "namespace": "db", "table": "t", "view": "v"}
VENDED = AT | {"prefix": "vended.c"}
UPDATE = commit(set_properties(k="v"))

get = partial(route, "GET", at=AT)
head = partial(route, "HEAD", at=AT, code=204)
post = partial(route, "POST", at=AT, changes=True)
delete = partial(route, "DELETE", at=AT, code=204, changes=True)


def _names(_: World, reply: Json) -> list[str]:
    return [each["name"] for each in reply["identifiers"]]


def _reach(world: World, holder: Json) -> str:
    return world.reach_of(holder["config"]["s3.access-key-id"])


def _renaming(source: str) -> Json:
    return {"source": identifier(source), "destination": identifier("db.new")}


def _signing(method: str, outcomes: o.Outcomes) -> Row:
    def request(world: World) -> Json:
        folder = world.root.table("db.t", catalog="signed.c").metadata.location
        uri = f"{world.aws.endpoint}/{folder.removeprefix('s3://')}/data/a"
        return {"method": method, "uri": uri, "region": world.aws.region, "headers": {}}

    def shows(_: World, reply: Json) -> Any:
        return o.OK if "authorization" in map(str.lower, reply["headers"]) else reply

    at = AT | {"prefix": "signed.c"}
    return post(TABLE + "/sign", outcomes, request, at=at, changes=False, case=method, shows=shows)


def _exchange_key(world: World, caller: str, _: None) -> Any:
    """The key is in the form, not in a header. The outcome is whom the token proves."""
    form = {"grant_type": "client_credentials", "client_secret": world.keys.get(caller)}
    reply = world.growler.acting_as(None).http("POST", ROOT + "/oauth/tokens", data=form)
    if reply.status_code == 401:
        return o.UNKNOWN
    holder = Governor(world.growler.acting_as(reply.json()["access_token"]))
    return [holder.GetCaller().principal]


# The HTTP server answers these itself, ahead of any routes.
PROBES = [
    route(method, path, o.OPEN, at={})
    for method in ("GET", "HEAD")
    for path in ("/healthz", "/readyz")
]

ROWS = [
    Row(f"POST {ROOT}/oauth/tokens", "", o.own_name(), None, _exchange_key, changes=False),
    get(ROOT + "/config", o.SEEING_CATALOG, query="warehouse=lake.c"),
    get(ROOT + "/routes", o.AUTHENTICATED),
    get(
        CATALOG + "/namespaces",
        o.LISTING_NAMESPACES,
        shows=lambda _, reply: [levels[0] for levels in reply["namespaces"]],
    ),
    post(CATALOG + "/namespaces", o.CREATING, {"namespace": ["new"]}),
    get(NAMESPACE, o.SEEING_CATALOG),
    head(NAMESPACE, o.SEEING_CATALOG),
    delete(NAMESPACE, o.OWNING_CATALOG, at=AT | {"namespace": "empty"}),
    post(NAMESPACE + "/properties", o.OWNING_CATALOG, {"updates": {"k": "v"}}),
    get(NAMESPACE + "/tables", o.listing("t"), shows=_names),
    post(NAMESPACE + "/tables", o.CREATING, {"name": "new", "schema": SCHEMA}),
    post(
        NAMESPACE + "/tables",
        o.CREATING,
        {"name": "new", "schema": SCHEMA, "stage-create": True},
        changes=False,
        case="stage",
    ),
    post(
        NAMESPACE + "/register",
        o.CREATING,
        lambda world: {"name": "new", "metadata-location": world.dropped_table()},
    ),
    get(TABLE, o.reading(o.NO_TABLE)),
    get(
        TABLE,
        o.vending(o.NO_TABLE),
        at=VENDED,
        headers={"X-Iceberg-Access-Delegation": "vended-credentials"},
        case="access",
        shows=_reach,
    ),
    head(TABLE, o.reading(o.NO_TABLE)),
    post(TABLE, o.writing(o.NO_TABLE), UPDATE),
    delete(TABLE, o.owning(o.NO_TABLE)),
    post(TABLE + "/unregister", o.owning(o.NO_TABLE)),
    post(
        TABLE + "/metrics",
        o.reading(o.NO_TABLE),
        {"report-type": "scan-report"},
        code=204,
        changes=False,
    ),
    get(
        TABLE + "/credentials",
        o.vending(o.NO_TABLE),
        at=VENDED,
        shows=lambda world, reply: _reach(world, *reply["storage-credentials"]),
    ),
    _signing("GET", o.reading(o.NO_TABLE)),
    _signing("PUT", o.writing(o.NO_TABLE)),
    post(CATALOG + "/tables/rename", o.owning(o.NO_TABLE), _renaming("db.t"), code=204),
    post(
        CATALOG + "/transactions/commit",
        o.writing(o.NO_TABLE),
        {"table-changes": [{"identifier": identifier("db.t"), **UPDATE}]},
        code=204,
    ),
    get(NAMESPACE + "/views", o.listing("v"), shows=_names),
    post(NAMESPACE + "/views", o.CREATING, view_definition("new")),
    post(
        NAMESPACE + "/register-view",
        o.CREATING,
        lambda world: {"name": "new", "metadata-location": world.dropped_view()},
    ),
    get(VIEW, o.reading(o.NO_VIEW)),
    head(VIEW, o.reading(o.NO_VIEW)),
    post(VIEW, o.owning(o.NO_VIEW), UPDATE),
    delete(VIEW, o.owning(o.NO_VIEW)),
    post(CATALOG + "/views/rename", o.owning(o.NO_VIEW), _renaming("db.v"), code=204),
]
