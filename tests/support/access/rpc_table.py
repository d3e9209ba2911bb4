"""A row for every RPC, and for every kind of change that `Commit` takes."""

from functools import partial
from typing import Any

from tests.support.access import outcomes as o
from tests.support.access.rpcs import REFLECTION, rpc
from tests.support.access.world import TABLE, WEB_URI, Row, World, grant, new_view
from tests.support.client import Message, identifier, new_table, set_properties
from tests.support.governance import named
from tests.support.growler import SERVICES

T, V, F, M, NEW = (identifier(f"db.{name}") for name in ("t", "v", "f", "m", "new"))
VERSION = {"model": M, "version": "0"}
NEW_VERSION = {"model": M, "uris": {"unknown": WEB_URI}}
SET = {"properties": {"set": {"k": "v"}}}
LAKE = {"metalake": "lake"}
C = {"catalog": "lake.c"}
DB = {**C, "namespace": ["db"]}


def _on(process: str, service: str, method: str, *arguments: Any, **options: Any) -> Row:
    return rpc(f"{process} growler.v1.{service}Service/{method}", *arguments, **options)


catalog = partial(_on, "catalog", "Catalog")
governance = partial(_on, "catalog", "Governance")
maintenance = partial(_on, "catalog", "Maintenance")
vendor = partial(_on, "vendor", "Vendor")
compactor = partial(_on, "compactor", "Compactor")
alter = partial(catalog, changes=True)
govern = partial(governance, changes=True)


def _names(_: World, reply: Any) -> list[str]:
    return list(reply.names)


def _reach(world: World, granted: Any) -> str:
    [one] = granted
    return world.reach_of(one.config["s3.access-key-id"])


def _watched(_: World, reply: Any) -> list[str]:
    """The names of the members of `db` that the events mention."""
    return sorted({name for name in "tvfm" if f'"{name}"' in str(reply.events)})


def _after_a_drop(world: World) -> Message:
    world.drop_table("writer")
    return C


def _commit(kind: str, outcomes: o.Outcomes, change: Any) -> Row:
    def request(world: World) -> Message:
        return {**C, "changes": [{kind: change(world) if callable(change) else change}]}

    return alter("Commit", outcomes, request, case=kind)


_METALAKES_AND_CATALOGS = [
    alter("CreateMetalake", o.ADMINISTERING, {"name": "new"}),
    catalog("GetMetalake", o.SEEING_METALAKE, LAKE),
    catalog(
        "ListMetalakes",
        o.LISTING_METALAKES,
        {},
        shows=lambda _, reply: [each.name for each in reply.metalakes],
    ),
    alter("UpdateMetalake", o.OWNING_METALAKE, LAKE | SET),
    alter("DropMetalake", o.OWNING_METALAKE, {**LAKE, "force": True}),
    alter("CreateCatalog", o.CREATING_IN_METALAKE, {**LAKE, "name": "new"}),
    catalog("GetCatalog", o.SEEING_CATALOG, C),
    catalog("ListCatalogs", o.LISTING_CATALOGS, LAKE, shows=_names),
    alter("UpdateCatalog", o.OWNING_CATALOG, C | SET),
    alter("RenameCatalog", o.OWNING_CATALOG, {**C, "new_name": "new"}),
    alter("DropCatalog", o.OWNING_CATALOG, {**C, "force": True}),
    catalog(
        "Watch",
        o.in_catalog(visitor=[], reader=["f", "m", "t", "v"]),
        {**C, "after_position": 0},
        shows=_watched,
    ),
    catalog("ListEvents", o.in_catalog(visitor=[], reader=["f", "m", "t", "v"]), C, shows=_watched),
]

_OBJECTS = [
    alter("CreateNamespace", o.CREATING, {**C, "namespace": ["new"]}),
    catalog("GetNamespace", o.SEEING_CATALOG, DB),
    catalog(
        "ListNamespaces",
        o.LISTING_NAMESPACES,
        C,
        shows=lambda _, reply: [each.levels[0] for each in reply.namespaces],
    ),
    alter("UpdateNamespace", o.OWNING_CATALOG, DB | SET),
    alter("DropNamespace", o.OWNING_CATALOG, {**C, "namespace": ["empty"]}),
    alter("CreateTable", o.CREATING, C | new_table("db.new")),
    catalog("CreateTable", o.CREATING, {**C, **new_table("db.new"), "stage": True}, case="stage"),
    catalog("GetTable", o.reading(o.NO_TABLE), {**C, "table": T}),
    catalog(
        "GetTable",
        o.vending(o.NO_TABLE),
        {"catalog": "vended.c", "table": T, "include_access": True},
        case="access",
        shows=lambda world, reply: _reach(world, [reply.access]),
    ),
    catalog("ListTables", o.listing("t"), DB, shows=_names),
    alter(
        "RegisterTable",
        o.CREATING,
        lambda world: {**C, "table": NEW, "metadata_location": world.dropped_table()},
    ),
    alter("RenameTable", o.owning(o.NO_TABLE), {**C, "source": T, "destination": NEW}),
    alter("DropTable", o.owning(o.NO_TABLE), {**C, "table": T}),
    catalog(
        "ListDroppedTables",
        o.in_catalog(visitor=[], writer=["gone"]),
        _after_a_drop,
        shows=lambda _, reply: sorted({each.table.name for each in reply.tables}),
    ),
    alter("CreateView", o.CREATING, C | new_view("db.new")),
    catalog("GetView", o.reading(o.NO_VIEW), {**C, "view": V}),
    catalog("ListViews", o.listing("v"), DB, shows=_names),
    alter("CreateFileset", o.CREATING, {**C, "fileset": {"identifier": NEW}}),
    catalog("GetFileset", o.reading(o.NO_FILESET), {**C, "fileset": F}),
    catalog("ListFilesets", o.listing("f"), DB, shows=_names),
    alter("CreateModel", o.CREATING, {**C, "model": {"identifier": NEW}}),
    catalog("GetModel", o.reading(o.NO_MODEL), {**C, "model": M}),
    catalog("ListModels", o.listing("m"), DB, shows=_names),
    alter("CreateModelVersion", o.writing(o.NO_MODEL), {**C, "model_version": NEW_VERSION}),
    catalog("GetModelVersion", o.reading(o.NO_MODEL), {**C, "name": VERSION}),
    catalog("ListModelVersions", o.reading(o.NO_MODEL), {**C, "model": M}),
    *(
        catalog(
            "GetStorageAccess",
            o.vending(hidden),
            {"catalog": "vended.c", kind: name},
            case=kind,
            shows=lambda world, reply: _reach(world, reply.access),
        )
        for kind, name, hidden in [
            ("table", T, o.NO_TABLE),
            ("fileset", F, o.NO_FILESET),
            ("model_version", VERSION, o.NO_MODEL),
        ]
    ),
]

CHANGES = [
    _commit("create_namespace", o.CREATING, {"levels": ["db", "new"]}),
    _commit("update_namespace", o.OWNING_CATALOG, {"namespace": ["db"], **SET}),
    _commit("rename_namespace", o.OWNING_CATALOG, {"source": ["db"], "destination": ["new"]}),
    _commit("drop_namespace", o.OWNING_CATALOG, {"namespace": ["empty"]}),
    _commit("create_table", o.CREATING, new_table("db.new")),
    _commit(
        "register_table",
        o.CREATING,
        lambda world: {"identifier": NEW, "metadata_location": world.dropped_table()},
    ),
    _commit(
        "update_table", o.writing(o.NO_TABLE), {"table": T, "updates": [set_properties(k="v")]}
    ),
    _commit("rename_table", o.owning(o.NO_TABLE), {"source": T, "destination": NEW}),
    _commit("drop_table", o.owning(o.NO_TABLE), {"table": T, "purge": True}),
    _commit(
        "undrop_table",
        o.in_catalog(visitor=o.DENIED, writer=o.NO_TABLE, owner=o.OK),
        lambda world: {"id": world.drop_table("owner").id, "table": NEW},
    ),
    _commit("create_view", o.CREATING, new_view("db.new")),
    _commit(
        "register_view",
        o.CREATING,
        lambda world: {"identifier": NEW, "metadata_location": world.dropped_view()},
    ),
    _commit("update_view", o.owning(o.NO_VIEW), {"view": V, "updates": [set_properties(k="v")]}),
    _commit("rename_view", o.owning(o.NO_VIEW), {"source": V, "destination": NEW}),
    _commit("drop_view", o.owning(o.NO_VIEW), V),
    _commit("create_fileset", o.CREATING, {"identifier": NEW}),
    _commit("update_fileset", o.writing(o.NO_FILESET), {"identifier": F, **SET}),
    _commit("drop_fileset", o.owning(o.NO_FILESET), F),
    _commit("create_model", o.CREATING, {"identifier": NEW}),
    _commit("update_model", o.owning(o.NO_MODEL), {"identifier": M, **SET}),
    _commit("drop_model", o.owning(o.NO_MODEL), M),
    _commit("create_model_version", o.writing(o.NO_MODEL), NEW_VERSION),
    _commit("update_model_version", o.owning(o.NO_MODEL), {"name": VERSION, **SET}),
    _commit("drop_model_version", o.owning(o.NO_MODEL), VERSION),
]

_TAG = {**LAKE, "name": named("tag:attached")}
_ON_TABLE = {**LAKE, "object": TABLE}
_GOVERNANCE = [
    governance("GetCaller", o.own_name(), {}, shows=lambda _, reply: [reply.principal]),
    govern("UpdateAdministrators", o.ADMINISTERING, {"add": ["deputy"]}),
    govern("CreateApiKey", o.ADMINISTERING, {"principal": "reader"}),
    governance(
        "ListApiKeys",
        o.own_name(root=sorted(o.CALLERS[1:])),
        {},
        shows=lambda _, reply: sorted({key.principal for key in reply.keys}),
    ),
    govern(
        "DropApiKey",
        o.ladder(stranger=o.NO_KEY, owner=o.OK, steward=o.NO_KEY, root=o.OK),
        lambda world: {"id": world.root.CreateApiKey(principal="owner").key.id},
    ),
    govern(
        "CreateDefinition",
        o.CREATING_IN_METALAKE,
        {**LAKE, "definition": {"name": "new", "tag": {}}},
    ),
    governance("GetDefinition", o.SEEING_LABEL, _TAG),
    governance(
        "ListDefinitions",
        o.LISTING_ROLES,
        {**LAKE, "type": "OBJECT_TYPE_ROLE"},
        shows=lambda _, reply: [each.name for each in reply.definitions],
    ),
    govern("UpdateDefinition", o.OWNING_LABEL, _TAG | SET),
    govern("DropDefinition", o.OWNING_LABEL, _TAG),
    govern(
        "UpdateGrants",
        o.owning(o.NO_TABLE),
        {**LAKE, "role": "spare", "grant": grant(TABLE, "MODIFY_TABLE")},
    ),
    governance(
        "GetGovernance", o.LISTING_GRANTEES, _ON_TABLE, shows=lambda _, reply: list(reply.roles)
    ),
    govern("SetOwner", o.owning(o.NO_TABLE), {**_ON_TABLE, "owner": {"name": "guest"}}),
    govern("UpdateAttachments", o.ATTACHING, {**_ON_TABLE, "add_tags": ["loose"]}),
    governance(
        "FindObjects",
        o.FINDING,
        _TAG,
        shows=lambda _, reply: [".".join([each.catalog, *each.path]) for each in reply.objects],
    ),
]

_SERVICES = [
    maintenance("OfferCheckpoint", o.CLOSED, {}),
    maintenance("ResolveScope", o.CLOSED, {"wanted": {**C, "table": T}}),
    maintenance("CheckAdministrator", o.CLOSED, {}),
    maintenance("ApplyRetention", o.CLOSED, {**C, "table": T}),
    maintenance("RetireDroppedTable", o.CLOSED, {**C, "id": 1}),
    maintenance("CreateAdministrator", o.CLOSED, {"principal": "reader"}),
    maintenance("IdentifyReplica", o.CLOSED, {}),
    maintenance("Forward", o.CLOSED, {}),
    *(
        vendor(
            "GetCredentials",
            o.vending(hidden),
            {"catalog": "vended.c", "namespace": ["db"], **name},
            case=next(iter(name)),
            shows=lambda world, reply: _reach(world, reply.credentials),
        )
        for name, hidden in [
            ({"table": "t"}, o.NO_TABLE),
            ({"fileset": "f"}, o.NO_FILESET),
            ({"model": "m", "version": "0"}, o.NO_MODEL),
        ]
    ),
    # A public key, which can only seal.
    vendor("GetSealingKey", o.ladder(anonymous=32), {}, shows=lambda _, r: len(r.public_key)),
    vendor("VendCredential", o.CLOSED, {"locations": ["s3://bucket/vended"]}),
    vendor("SignStorageRequest", o.CLOSED, {"method": "GET", "location": "s3://bucket/signed/a"}),
    vendor("GetStoreCredential", o.CLOSED, {}),
    vendor("Reseal", o.CLOSED, {}),
    compactor("ListRoots", o.ADMINISTERING, {}),
    compactor("Compact", o.ADMINISTERING, C),
]

# Probes need no identity, and reflection shows nothing but the published API.
_STANDARD = [
    rpc(f"{process} {path}", o.OPEN, request)
    for process in SERVICES
    for path, request in [
        ("grpc.health.v1.Health/Check", {"service": ""}),
        ("grpc.health.v1.Health/Watch", {"service": ""}),
        *((f"{service}/ServerReflectionInfo", {"list_services": ""}) for service in REFLECTION),
    ]
]

ROWS = [*_METALAKES_AND_CATALOGS, *_OBJECTS, *CHANGES, *_GOVERNANCE, *_SERVICES, *_STANDARD]
