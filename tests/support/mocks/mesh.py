"""A mesh's proxy, as Growler sees it: plain text from a known address, with an identity header."""

import contextlib
import socket
import socketserver
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc

HEADER = "x-forwarded-client-cert"


def hop(workload: str) -> str:
    """One element of Envoy's header."""
    return f'By=spiffe://growler.test/proxy;Hash=00ff;Subject="";URI={workload}'


def pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def relay(port: int, source: str) -> Iterator[int]:
    """Gives a port whose connections reach `port` from the loopback address `source`.

    gRPC's clients can't choose their own address.
    """

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with (
                contextlib.suppress(ConnectionError),
                socket.create_connection(("127.0.0.1", port), source_address=(source, 0)) as far,
            ):
                for end in (far, self.request):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=pump, args=[far, self.request], daemon=True).start()
                pump(self.request, far)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


class _Forwarder(grpc.GenericRpcHandler):  # type: ignore[misc]
    def __init__(self, port: int, workload: str) -> None:
        self.address = f"127.0.0.1:{port}"
        self.workload = workload

    def service(self, details: Any) -> Any:
        def forward(request: bytes, context: Any) -> Iterator[bytes]:
            metadata = [*details.invocation_metadata, (HEADER, hop(self.workload))]
            options = [("grpc.use_local_subchannel_pool", 1)]
            with grpc.insecure_channel(self.address, options) as channel:
                try:
                    yield from channel.unary_stream(details.method)(request, metadata=metadata)
                except grpc.RpcError as error:
                    context.set_trailing_metadata(error.trailing_metadata())
                    context.abort(error.code(), error.details())

        # On the wire, a unary reply is a stream of one.
        return grpc.unary_stream_rpc_method_handler(forward)


@contextlib.contextmanager
def sidecar(port: int, source: str, workload: str) -> Iterator[int]:
    """Gives a port whose gRPC calls reach `port` from `source`, marked as the workload's."""
    with relay(port, source) as relayed, ThreadPoolExecutor(8) as pool:
        server = grpc.server(pool, [_Forwarder(relayed, workload)])
        own_port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield own_port
        finally:
            server.stop(0).wait()
