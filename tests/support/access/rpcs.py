"""Finds every RPC, and makes any of them as any caller."""

from collections.abc import Callable
from typing import Any

import grpc
from google.protobuf import descriptor_pb2
from grpc_health.v1 import health_pb2  # type: ignore[import-untyped]
from grpc_reflection.v1alpha import reflection_pb2  # type: ignore[import-untyped]

from tests.support import protos
from tests.support.access.outcomes import OK, Outcomes, Refusal
from tests.support.access.world import Row, World
from tests.support.client import reason_of
from tests.support.system import TIMEOUT_S

# The two versions have the same messages.
REFLECTION = [f"grpc.reflection.{version}.ServerReflection" for version in ("v1", "v1alpha")]
_CODES = {
    "UNAUTHENTICATED": grpc.StatusCode.UNAUTHENTICATED,
    "PERMISSION_DENIED": grpc.StatusCode.PERMISSION_DENIED,
}


def _types(service: str, method: str) -> tuple[Any, Any]:
    if service in REFLECTION:
        return reflection_pb2.ServerReflectionRequest, reflection_pb2.ServerReflectionResponse
    if service.startswith("grpc.health."):
        return health_pb2.HealthCheckRequest, health_pb2.HealthCheckResponse
    api = protos.messages()
    return getattr(api, f"{method}Request"), getattr(api, f"{method}Response")


def _call(world: World, caller: str, name: str, fields: dict[str, Any]) -> Any:
    """The first reply. On the wire every kind of call is a stream each way."""
    process, _, path = name.partition(" ")
    request, response = _types(*path.split("/"))
    call = world.channels[process].stream_stream(
        f"/{path}", request.SerializeToString, response.FromString
    )
    metadata = list(world.headers(caller).items())
    replies = call(iter([request(**fields)]), metadata=metadata, timeout=TIMEOUT_S)
    first = next(replies)
    if path.endswith("/Watch"):
        replies.cancel()
    else:
        assert list(replies) == []
    return first


def rpc(
    name: str,
    outcomes: Outcomes,
    request: Any,
    *,
    changes: bool = False,
    case: str = "",
    shows: Callable[[World, Any], Any] = lambda world, reply: OK,
) -> Row:
    """`name` is "PROCESS SERVICE/METHOD". `shows` makes an outcome of a reply."""

    def send(world: World, caller: str, fields: dict[str, Any]) -> Any:
        try:
            return shows(world, _call(world, caller, name, fields))
        except grpc.RpcError as error:
            reason = reason_of(error) or ""
            is_usual = error.code() == _CODES.get(reason, grpc.StatusCode.NOT_FOUND)
            return Refusal(reason if is_usual else f"{error.code()} {reason}: {error.details()}")

    return Row(name, case, outcomes, request, send, changes)


def served_rpcs(world: World) -> set[str]:
    """What each process says by reflection that it serves."""
    found = set()
    for process in world.channels:
        ask = f"{process} {REFLECTION[0]}/ServerReflectionInfo"
        listed = _call(world, "root", ask, {"list_services": ""}).list_services_response.service
        for service in {each.name for each in listed} | set(REFLECTION):
            symbol = REFLECTION[0] if service in REFLECTION else service
            reply = _call(world, "root", ask, {"file_containing_symbol": symbol})
            encoded = reply.file_descriptor_response.file_descriptor_proto[0]
            file = descriptor_pb2.FileDescriptorProto.FromString(encoded)
            [methods] = [s.method for s in file.service if f"{file.package}.{s.name}" == symbol]
            found |= {f"{process} {service}/{method.name}" for method in methods}
    return found


def declared_rpcs() -> set[str]:
    """The "SERVICE/METHOD" of everything in protos/growler/v1."""
    kinds = vars(protos.messages()).values()
    files = {kind.DESCRIPTOR.file for kind in kinds if hasattr(kind, "FromString")}
    services = [service for file in files for service in file.services_by_name.values()]
    return {f"{each.full_name}/{method.name}" for each in services for method in each.methods}
