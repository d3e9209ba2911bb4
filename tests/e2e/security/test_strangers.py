"""What a caller with no identity can use up."""

import contextlib
import socket

from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.client import refused
from tests.support.system import TIMEOUT_S, wait_for

BODY_BYTES_MAX = 32 << 20


def watch_health(growler, service=""):
    stub = health_pb2_grpc.HealthStub(growler.acting_as(None).channel(growler.grpc_address))
    return lambda: stub.Watch(health_pb2.HealthCheckRequest(service=service), timeout=TIMEOUT_S)


def test_health_streams_are_small_and_take_no_place_from_a_watch(root):
    with refused("LIMIT_EXCEEDED", "4096"):
        next(watch_health(root.growler, "x" * 5000)())
    watch = watch_health(root.growler)
    streams = [watch() for _ in range(256)]
    for stream in streams:
        next(stream)
    with refused("OVERLOADED"):
        next(watch())
    assert not next(root.Watch()).events


def test_unfinished_uploads_hold_up_no_small_request(root):
    head = "POST /iceberg/v1/namespaces HTTP/1.1\r\nHost: localhost\r\n"
    head += f"Content-Length: {BODY_BYTES_MAX}"
    body = bytes(BODY_BYTES_MAX - 1)
    with contextlib.ExitStack() as stack:
        for _ in range(8):
            address = ("127.0.0.1", root.growler.http_port)
            upload = stack.enter_context(socket.create_connection(address, TIMEOUT_S))
            upload.sendall(f"{head}\r\n\r\n".encode() + body)
        assert root.growler.rest("POST", "namespaces", json={"namespace": ["a"] * 20}).ok


def test_a_denial_is_a_short_line_however_long_the_request(root):
    long = "x" * 12_000
    root.growler.acting_as(None).http("GET", f"/iceberg/v1/{long}", headers={"x-request-id": long})
    wait_for(lambda: root.audit(event="denial"), "an audit line")
    assert len(root.growler.log) < 2000
