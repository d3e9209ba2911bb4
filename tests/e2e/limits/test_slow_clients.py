"""Clients that are idle, or slow to send or to read, block nobody and hold bounded memory."""

import contextlib
import resource
import select
import socket
import threading
import time

import grpc
import pytest

from tests.support.client import Client, identifier, new_table
from tests.support.pressure import MIB, REQUEST_BYTES_MAX, check_peak, with_open_files
from tests.support.system import TIMEOUT_S, descriptor_count, wait_for

PATIENCE_S = 2.1  # Until then, a client is not taken for slow.
HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + b"\0\0\0\4\0\0\0\0\0"
OWN_CONNECTION = ("grpc.use_local_subchannel_pool", 1)


@pytest.fixture
def connect():
    """Opens a connection that lasts as long as the test, and sends something."""
    with contextlib.ExitStack() as stack:

        def open_one(port, data=b""):
            connection = stack.enter_context(
                socket.create_connection(("127.0.0.1", port), TIMEOUT_S)
            )
            connection.sendall(data)
            return connection

        yield open_one


def is_closed(connection):
    watcher = select.poll()
    watcher.register(connection, select.POLLRDHUP)
    return bool(watcher.poll(0))


def check_serving(growler):
    """On new connections."""
    assert growler.rest("GET", "namespaces").ok
    with grpc.insecure_channel(growler.grpc_address, [OWN_CONNECTION]) as channel:
        channel.unary_unary("/growler.v1.CatalogService/GetCatalog")(b"", timeout=TIMEOUT_S)


@pytest.mark.parametrize(
    ("port", "greeting"),
    [
        ("http_port", b""),
        ("http_port", b"GET / HTTP/1.1\r\nHo"),
        ("grpc_port", b""),
        ("grpc_port", HTTP2_PREFACE),
    ],
    ids=["silent-http", "half-a-header", "silent-grpc", "idle-grpc"],
)
def test_idle_connections_make_way(start_growler, tmp_path, connect, port, greeting):
    growler = start_growler(program=with_open_files(400, tmp_path))
    idle = [connect(getattr(growler, port), greeting) for _ in range(250)]
    check_serving(growler)
    # The limit is 100, which HTTP lets a burst exceed by an eighth.
    assert (
        wait_for(
            lambda: (left := sum(not is_closed(each) for each in idle)) <= 112 and left, "evictions"
        )
        >= 90
    )
    assert "restarting" not in growler.log


def test_service_resumes_after_descriptors_run_out(growler, connect):
    catalog = growler.pids()["catalog"]
    usual = resource.prlimit(catalog, resource.RLIMIT_NOFILE)
    resource.prlimit(catalog, resource.RLIMIT_NOFILE, (descriptor_count(catalog), usual[1]))
    for _ in range(20):
        connect(growler.grpc_port)
    wait_for(lambda: "stopped accepting connections" in growler.log, "the catalog to notice")
    wait_for(lambda: growler.pids().get("catalog", catalog) != catalog, "another catalog")
    wait_for(growler.is_ready, "/readyz")
    Client(growler).CreateNamespace(namespace=["db"])


def test_stalled_uploads_make_way_for_a_large_request(growler, connect):
    head = "POST /iceberg/v1/main/namespaces HTTP/1.1\r\nHost: localhost\r\n"
    upload = f"{head}Content-Length: {REQUEST_BYTES_MAX}\r\n\r\n".encode()
    upload += bytes(REQUEST_BYTES_MAX - 1)
    stalled = [connect(growler.http_port, upload) for _ in range(14)]
    time.sleep(PATIENCE_S)
    body = {"namespace": ["db"], "properties": {"long": "x" * MIB}}
    assert growler.rest("POST", "namespaces", json=body).ok
    stalled[0].sendall(b"\0")
    assert stalled[0].recv(12) == b"HTTP/1.1 503"
    check_peak(growler, 400)


def test_calls_that_never_send_their_request_take_no_worker(growler):
    over = threading.Event()
    channel = growler.channel(growler.grpc_address)
    call = channel.stream_unary("/growler.v1.CatalogService/GetCatalog")
    silent = [call.future(iter(over.wait, True), timeout=TIMEOUT_S) for _ in range(1100)]
    try:
        channel.unary_unary("/growler.v1.CatalogService/GetCatalog")(b"", timeout=TIMEOUT_S)
        check_serving(growler)
        assert not any(each.done() for each in silent)
        check_peak(growler, 100)
    finally:
        over.set()
    assert {each.code() for each in silent} == {grpc.StatusCode.INVALID_ARGUMENT}


@pytest.fixture
def large_table(client):
    """A load of `db.t` is 16 MiB."""
    client.CreateNamespace(namespace=["db"])
    request = new_table("db.t", properties={"long": "x" * 16 * MIB})
    with contextlib.suppress(grpc.RpcError):  # The reply is more than this client takes.
        client.CreateTable(**request)


def test_unread_rest_replies_make_way(growler, large_table, connect):
    load = b"GET /iceberg/v1/main/namespaces/db/tables/t HTTP/1.1\r\nHost: localhost\r\n\r\n"
    readers = []
    for _ in range(2):
        for _ in range(5):
            readers.append(connect(growler.http_port, load))
            assert readers[-1].recv(12) == b"HTTP/1.1 200"
        time.sleep(PATIENCE_S)
    reply = growler.rest("GET", "namespaces/db/tables/t")
    assert len(reply.json()["metadata"]["properties"]["long"]) == 16 * MIB
    assert len(readers[0].makefile("rb").read()) < 16 * MIB
    check_peak(growler, 540)


def test_unread_grpc_replies_make_way(growler, client, large_table):
    options = [OWN_CONNECTION, ("grpc.http2.bdp_probe", 0), ("grpc.max_receive_message_length", -1)]
    request = client.request("GetTable", table=identifier("db.t")).SerializeToString()
    with grpc.insecure_channel(growler.grpc_address, options) as channel:
        # As a stream, whose messages are taken only when they are asked for.
        load = channel.unary_stream("/growler.v1.CatalogService/GetTable")
        readers = []
        for _ in range(15):
            readers.append(load(request, timeout=5 * TIMEOUT_S))
            readers[-1].initial_metadata()
        time.sleep(PATIENCE_S)
        assert len(next(load(request, timeout=TIMEOUT_S))) > 16 * MIB
        with pytest.raises(grpc.RpcError, match="too slow"):
            next(readers[0])
    check_peak(growler, 450)
