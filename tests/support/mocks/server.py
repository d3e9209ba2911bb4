"""The base of every mock: a threaded HTTP server on loopback, with a request log and faults."""

import contextlib
import socket
import threading
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, unquote

from tests.support.system import TIMEOUT_S


@dataclass(frozen=True)
class Request:
    method: str
    target: str  # As it was sent: encoded, and with its query.
    headers: Mapping[str, str]  # Under lower-case names.
    body: bytes

    @property
    def path(self) -> str:
        return unquote(self.target.partition("?")[0])

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))


@dataclass(frozen=True)
class Response:
    status: int = 200
    body: bytes | str = b""
    headers: Mapping[str, str] = field(default_factory=dict)


HANG_UP = Response(0)  # Closes the connection without an answer.
STALL = Response(1)  # The same, but only when the server stops.


@dataclass
class _Fault:
    response: Response
    when: Callable[[Request], bool]
    times: int
    applied: bool


class MockServer:
    """Subclass it and write `handle`. Requests are handled one at a time, under `lock`.

    An exception in `handle` is answered 500, and raised by `stop`, so that it fails the test.
    """

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.lock = threading.RLock()
        self.port = 0
        self._faults: list[_Fault] = []
        self._errors: list[str] = []
        self._connections: set[socket.socket] = set()
        self._stopping = threading.Event()

    def handle(self, request: Request) -> Response:
        raise NotImplementedError

    def inject(
        self,
        response: Response,
        *,
        when: Callable[[Request], bool] = lambda _: True,
        times: int = 1,
        applied: bool = False,
    ) -> None:
        """Answers the next matching requests so. With `applied`, they take effect all the same."""
        with self.lock:
            self._faults.append(_Fault(response, when, times, applied))

    @property
    def faults_left(self) -> int:
        """For showing that the faults were met."""
        return sum(fault.times for fault in self._faults)

    def clear_faults(self) -> None:
        with self.lock:
            self._faults.clear()

    @property
    def endpoint(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> Self:
        """After `stop`, it serves on the same port again."""
        self._stopping = threading.Event()
        self._server = _Listener(self)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def stop(self) -> None:
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in self._connections.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self._errors:
            raise RuntimeError(f"{type(self).__name__} failed:\n{self._errors[0]}")

    def _answer(self, request: Request) -> Response:
        with self.lock:
            self.requests.append(request)
            fault = next((f for f in self._faults if f.times > 0 and f.when(request)), None)
            if fault is None:
                return self._handle_or_record(request)
            fault.times -= 1
            if fault.applied:
                self._handle_or_record(request)
        if fault.response is STALL:
            self._stopping.wait(TIMEOUT_S)
            return HANG_UP
        return fault.response

    def _handle_or_record(self, request: Request) -> Response:
        try:
            return self.handle(request)
        except Exception:
            self._errors.append(traceback.format_exc())
            return Response(500)


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, mock: MockServer) -> None:
        self.mock = mock
        super().__init__(("127.0.0.1", mock.port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Listener

    def handle(self) -> None:
        self.server.mock._connections.add(self.connection)
        with contextlib.suppress(ConnectionError):
            super().handle()
        self.server.mock._connections.discard(self.connection)

    def _read_body(self) -> bytes:
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        body = b""
        while size := int(self.rfile.readline().partition(b";")[0], 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        # `self.path` has lost the slashes that a target may begin with.
        target = self.requestline.split()[1]
        response = self.server.mock._answer(
            Request(self.command, target, headers, self._read_body())
        )
        if response is HANG_UP:
            self.close_connection = True
            return
        body = response.body.encode() if isinstance(response.body, str) else response.body
        self.send_response(response.status)
        given = {name.lower(): value for name, value in response.headers.items()}
        for name, value in {"content-length": str(len(body)), **given}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD" and response.status not in (204, 304):
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = _serve

    def log_message(self, *_: Any, **__: Any) -> None:
        pass
