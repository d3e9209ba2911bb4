"""Stands between Growler and MinIO, to make the faults that MinIO won't make on demand."""

import http.client
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, Self

from tests.support.system import TIMEOUT_S

Fault = Literal["throttle", "lose the request", "lose the reply", "fail after writing"]


class S3Proxy(ThreadingHTTPServer):
    """Each write of a root meets the next of `faults`, and its time is added to `writes`."""

    def __init__(self, upstream_port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream_port = upstream_port
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.faults: deque[Fault] = deque()
        self.writes: list[float] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: S3Proxy

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = None
        if self.command == "PUT" and self.path.endswith("/root"):
            self.server.writes.append(time.monotonic())
            fault = self.server.faults.popleft() if self.server.faults else None
        if fault == "throttle":
            self.reply(503, {}, b"<Error><Code>SlowDown</Code></Error>")
            return
        answer = None if fault == "lose the request" else self.forward(body)
        if answer is None or fault == "lose the reply":
            self.close_connection = True
        elif fault == "fail after writing":
            self.reply(500, {}, b"<Error><Code>InternalError</Code></Error>")
        else:
            self.reply(*answer)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def forward(self, body: bytes) -> tuple[int, dict[str, str], bytes]:
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream_port, TIMEOUT_S)
        try:
            upstream.request(self.command, self.path, body, dict(self.headers))
            response = upstream.getresponse()
            headers = {name.lower(): value for name, value in response.getheaders()}
            headers.pop("transfer-encoding", None)
            return response.status, headers, response.read()
        finally:
            upstream.close()

    def reply(self, status: int, headers: dict[str, str], body: bytes) -> None:
        self.send_response_only(status)
        for name, value in {"content-length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass
