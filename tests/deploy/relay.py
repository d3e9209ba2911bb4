"""Passes TCP connections on, as a Service's address or a forwarded port does."""

import contextlib
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator

from tests.support.mocks.mesh import pump

Address = tuple[str, int]


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


@contextlib.contextmanager
def relay(
    at: Address, choose: Callable[[], Address | None], source: str = "127.0.0.1"
) -> Iterator[int]:
    """Gives its port. Each connection stays with the address that was chosen for it."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            if (chosen := choose()) is None:
                return
            with (
                contextlib.suppress(ConnectionError),
                socket.create_connection(chosen, source_address=(source, 0)) as far,
            ):
                for end in far, self.request:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=pump, args=[far, self.request], daemon=True).start()
                pump(self.request, far)

    with _Server(at, Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
