"""The objects that the tables act on, put back after each call that changes them."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tests.support import protos
from tests.support.access.outcomes import CALLERS, Outcomes, Refusal
from tests.support.client import SCHEMA, Message, identifier, new_table
from tests.support.governance import USE, Governor, named, privileges
from tests.support.mocks.aws import Aws
from tests.support.system import TIMEOUT_S, listening_port

_READS = ("SELECT_TABLE", "SELECT_VIEW", "READ_FILESET", "USE_MODEL")
_CREATES = ("CREATE_SCHEMA", "CREATE_TABLE", "CREATE_VIEW", "CREATE_FILESET", "REGISTER_MODEL")
_WRITES = ("MODIFY_TABLE", "WRITE_FILESET", "LINK_MODEL_VERSION", "APPLY_TAG", "APPLY_POLICY")
_ROLES = {
    "visitor": USE,
    "reader": (*USE, *_READS),
    "writer": (*USE, *_READS, *_CREATES, *_WRITES),
    "owner": ("CREATE_CATALOG", "CREATE_ROLE", "CREATE_TAG", "CREATE_POLICY"),
}

TABLE = named("table:c.db.t")
# It is no storage location, so it needs no right to one.
WEB_URI = "https://example.org/model"


def new_view(path: str) -> Message:
    query = {"type": "sql", "sql": "select 1", "dialect": "spark"}
    version = {"version_id": 1, "timestamp_ms": 1, "representations": [query]}
    return {"view": identifier(path), "definition": {"schema": SCHEMA, "version": version}}


def grant(on: Message, *allowed: str) -> Message:
    return {"object": on, "allow": privileges(allowed)}


@dataclass(frozen=True)
class Row:
    """One call, and what each caller is to get from it."""

    name: str  # As the server lists it.
    case: str  # Tells the rows of one call apart.
    outcomes: Outcomes
    request: Any  # Or a function of the world that returns it.
    send: Callable[["World", str, Any], Any]  # From the caller and the request to the outcome.
    changes: bool


class World:
    """Three metalakes with the same users and rights, each with a catalog `c`.

    `lake` is local, and is the only one that changes. `vended` and `signed` are in S3.
    """

    def __init__(self, root: Governor, aws: Aws) -> None:
        self.root, self.aws, self.growler = root, aws, root.growler
        self.keys = {name: root.CreateApiKey(principal=name).secret for name in CALLERS[1:]}
        self._owner = Governor(self.growler.acting_as(self.keys["owner"]))
        addresses = {
            "catalog": self.growler.grpc_address,
            "vendor": self.growler.vendor_address,
            "compactor": f"127.0.0.1:{listening_port(self.growler.pids()['compactor'])}",
        }
        anonymous = self.growler.acting_as(None)
        self.channels = {name: anonymous.channel(at) for name, at in addresses.items()}
        for metalake, provider in ("vended", "s3-token"), ("signed", "s3-remote-signing"):
            warehouse = f"s3://bucket/{metalake}"
            settings = {"credential-providers": provider, "s3-role-arn": aws.role_arn}
            self._build_metalake(metalake)
            self._build_catalog(metalake, {**settings, "warehouse": warehouse}, f"{warehouse}/m")
        self._build_metalake("lake")
        self._build_catalog("lake", {}, WEB_URI)

    def _build_metalake(self, metalake: str) -> None:
        def define(creator: Governor, name: str, **kind: Any) -> None:
            creator.CreateDefinition(metalake=metalake, definition={"name": name, **kind})

        self.root.CreateMetalake(name=metalake)
        for name, allowed in _ROLES.items():
            define(self.root, name, role={"grants": [grant(named("metalake"), *allowed)]})
        for name in CALLERS[2:-1]:
            define(self.root, name, user={"roles": [name] if name in _ROLES else []})
        self.root.SetOwner(metalake=metalake, object=named("metalake"), owner={"name": "steward"})
        define(self._owner, "spare", role={})
        define(self.root, "guest", user={"roles": ["spare"]})
        define(self.root, "team", group={"roles": ["spare"]})
        for name in "attached", "loose":
            define(self._owner, name, tag={})
            define(self._owner, name, policy={"custom_json": "{}"})

    def _build_catalog(self, metalake: str, settings: dict[str, str], model_uri: str) -> None:
        self.root.CreateCatalog(metalake=metalake, name="c", properties=settings)
        self.root.SetOwner(metalake=metalake, object=named("catalog:c"), owner={"name": "owner"})
        version = {"model": identifier("db.m"), "uris": {"unknown": model_uri}, "aliases": ["best"]}
        self._owner.commit(
            {"create_namespace": {"levels": ["db"]}},
            {"create_namespace": {"levels": ["empty"]}},
            {"create_table": new_table("db.t")},
            {"create_view": new_view("db.v")},
            {"create_fileset": {"identifier": identifier("db.f")}},
            {"create_model": {"identifier": identifier("db.m")}},
            {"create_model_version": version},
            catalog=f"{metalake}.c",
        )
        self._owner.UpdateAttachments(
            metalake=metalake, object=TABLE, add_tags=["attached"], add_policies=["attached"]
        )
        self._owner.UpdateGrants(
            metalake=metalake, role="spare", grant=grant(TABLE, "SELECT_TABLE")
        )

    def _restore(self, registry_too: bool) -> None:
        if registry_too:
            for each in self.root.ListMetalakes().metalakes:
                if each.name not in ("default", "signed", "vended"):
                    self.root.DropMetalake(metalake=each.name, force=True)
            self._build_metalake("lake")
        else:
            self.root.DropCatalog(catalog="lake.c", force=True)
        self._build_catalog("lake", {}, WEB_URI)

    def _positions(self) -> dict[str, int]:
        """Of each root's latest commit. The registry's name is empty."""
        stubs = protos.load("growler.v1.compactor_pb2_grpc")
        reply = stubs.CompactorServiceStub(self.channels["compactor"]).ListRoots(
            protos.messages().ListRootsRequest(),
            metadata=list(self.headers("root").items()),
            timeout=TIMEOUT_S,
        )
        return {each.catalog: each.position for each in reply.roots}

    def headers(self, caller: str) -> dict[str, str]:
        return {"authorization": f"Bearer {self.keys[caller]}"} if caller in self.keys else {}

    def play(self, row: Row) -> tuple[Outcomes, list[str]]:
        """What each caller got, and who stored something.

        Looking is slow, so successive callers that should store nothing are looked at as one.
        """
        outcomes: Outcomes = {}
        changers = []
        expected = expected_changers(row)
        before = request = None
        for _, group in itertools.groupby(CALLERS, lambda name: name in expected and name):
            callers = list(group)
            if before is None:
                request = row.request(self) if callable(row.request) else row.request
                before = self._positions()
            outcomes |= {caller: row.send(self, caller, request) for caller in callers}
            if (after := self._positions()) != before:
                changers.append(" or ".join(callers))
                self._restore(registry_too=after[""] != before[""])
                before = None
        return outcomes, changers

    def drop_table(self, owner: str) -> Any:
        """A DroppedTable of `lake.c` that belongs to that caller."""
        self.root.CreateTable(catalog="lake.c", **new_table("db.gone"))
        self.root.SetOwner(metalake="lake", object=named("table:c.db.gone"), owner={"name": owner})
        self.root.DropTable(catalog="lake.c", table=identifier("db.gone"))
        return self.root.ListDroppedTables(catalog="lake.c").tables[-1]

    def dropped_table(self) -> str:
        """A metadata file in the warehouse of `lake.c` that `writer` can register."""
        return str(self.drop_table("writer").metadata_location)

    def dropped_view(self) -> str:
        view = self.root.CreateView(catalog="lake.c", **new_view("db.gone")).view
        self.root.commit({"drop_view": identifier("db.gone")}, catalog="lake.c")
        return str(view.metadata_location)

    def reach_of(self, key_id: str) -> str:
        """What the policy of a vended key allows."""
        policy = self.aws.keys[key_id].form["Policy"]
        assert "s3:GetObject" in policy
        return "read-write" if "s3:PutObject" in policy else "read-only"


def expected_changers(row: Row) -> list[str]:
    allowed = [name for name, got in row.outcomes.items() if not isinstance(got, Refusal)]
    return allowed if row.changes else []
