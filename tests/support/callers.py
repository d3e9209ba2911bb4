"""One caller at each of Growler's doors: gRPC, the two REST dialects and the vendor."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import grpc
import requests

from tests.support import protos
from tests.support.certificates import Identity
from tests.support.client import identifier, reason_of
from tests.support.growler import Growler
from tests.support.system import TIMEOUT_S

# What `reads_table` gives. From a known caller who has no rights, even the metalake is hidden.
ADMITTED = {"grpc": "OK", "iceberg": 200, "gravitino": 200, "vendor": "OK"}
UNKNOWN = {**dict.fromkeys(ADMITTED, "UNAUTHENTICATED"), "iceberg": 401, "gravitino": 401}
HIDDEN = {**dict.fromkeys(ADMITTED, "METALAKE_NOT_FOUND"), "iceberg": 404, "gravitino": 404}
# Each call that is for Growler's own services, as (service, method).
INTERNAL_CALLS = [
    *(("Vendor", name) for name in ("VendCredential", "SignStorageRequest")),
    *(("Vendor", name) for name in ("GetStoreCredential", "Reseal")),
    *(("Maintenance", name) for name in ("ResolveScope", "OfferCheckpoint", "ApplyRetention")),
    *(("Maintenance", name) for name in ("CheckAdministrator", "CreateAdministrator")),
    *(("Maintenance", name) for name in ("RetireDroppedTable", "IdentifyReplica", "Forward")),
]
_ICEBERG_TABLE = "/iceberg/v1/main/namespaces/db/tables/t"
_GRAVITINO_TABLE = "/api/metalakes/default/catalogs/main/schemas/db/tables/t"


@dataclass(frozen=True)
class Caller:
    """Each call has a new connection, so it meets the server's present certificate."""

    http_port: int
    grpc_port: int
    vendor_port: int
    compactor_port: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)
    trusts: Path | None = None  # With it, the caller speaks TLS.
    identity: Identity | None = None

    @classmethod
    def of(cls, growler: Growler, trusts: Path | None = None) -> Self:
        """An anonymous one."""
        return cls(growler.http_port, growler.grpc_port, growler.vendor_port, trusts=trusts)

    def sending(self, name: str, value: str) -> Self:
        return replace(self, headers={**self.headers, name: value})

    def bearing(self, token: str) -> Self:
        return self.sending("authorization", f"Bearer {token}")

    def showing(self, identity: Identity) -> Self:
        return replace(self, identity=identity)

    def channel(self, port: int) -> grpc.Channel:
        address, options = f"127.0.0.1:{port}", [("grpc.use_local_subchannel_pool", 1)]
        if self.trusts is None:
            return grpc.insecure_channel(address, options)
        own = [self.identity.key, self.identity.certificate] if self.identity else []
        files = [path.read_bytes() for path in (self.trusts, *own)]
        return grpc.secure_channel(address, grpc.ssl_channel_credentials(*files), options)

    def call(self, service: str, method: str, **fields: Any) -> Any:
        """call("Governance", "GetCaller")"""
        ports = {"Vendor": self.vendor_port, "Compactor": self.compactor_port}
        stub = getattr(
            protos.load(f"growler.v1.{service.lower()}_pb2_grpc"), f"{service}ServiceStub"
        )
        request = getattr(protos.messages(), f"{method}Request")(**fields)
        with self.channel(ports.get(service, self.grpc_port)) as channel:
            metadata = list(self.headers.items())
            return getattr(stub(channel), method)(request, timeout=TIMEOUT_S, metadata=metadata)

    def outcome(self, service: str, method: str, **fields: Any) -> str:
        """Either "OK", Growler's reason, or gRPC's own code if the call never reached Growler."""
        try:
            self.call(service, method, **fields)
        except grpc.RpcError as error:
            return reason_of(error) or str(error.code().name)
        return "OK"

    def http(self, method: str, path: str, **options: Any) -> requests.Response:
        if self.trusts is not None:
            options["verify"] = str(self.trusts)
        if self.identity is not None:
            options["cert"] = (str(self.identity.certificate), str(self.identity.key))
        url = f"{'https' if self.trusts else 'http'}://127.0.0.1:{self.http_port}{path}"
        return requests.request(method, url, headers=self.headers, timeout=TIMEOUT_S, **options)

    def whoami(self) -> Any:
        return self.call("Governance", "GetCaller")

    def reads_table(self) -> dict[str, str | int]:
        """The outcome, at each door, of asking for the table `db.t`."""
        return {
            "grpc": self.outcome("Catalog", "GetTable", table=identifier("db.t")),
            "iceberg": self.http("GET", _ICEBERG_TABLE).status_code,
            "gravitino": self.http("GET", _GRAVITINO_TABLE).status_code,
            "vendor": self.outcome("Vendor", "GetCredentials", namespace=["db"], table="t"),
        }

    def internal_outcomes(self) -> set[str]:
        return {self.outcome(*call) for call in INTERNAL_CALLS}

    def add_reader(self, name: str, kind: str = "user") -> None:
        """Lets a user or a group read every table of the catalog `main`."""
        role = f"reader-{uuid.uuid4().hex}"
        allowed = [f"PRIVILEGE_{each}" for each in ("USE_CATALOG", "USE_SCHEMA", "SELECT_TABLE")]
        grant = {"object": {"type": "OBJECT_TYPE_CATALOG", "catalog": "main"}, "allow": allowed}
        self.call("Governance", "CreateDefinition", definition={"name": role, "role": {}})
        self.call("Governance", "UpdateGrants", role=role, grant=grant)
        member = {"name": name, kind: {"roles": [role]}}
        self.call("Governance", "CreateDefinition", definition=member)
