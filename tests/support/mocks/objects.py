"""What the mocks of S3, Azure and OSS share: objects, conditions, ranges, pages and XML."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from xml.sax.saxutils import escape

from tests.support.mocks.server import MockServer, Request, Response

PAGE_MAX = 1000


@dataclass
class Stored:
    data: bytes
    etag: str = field(default_factory=lambda: f'"{uuid.uuid4().hex}"')
    parts: int = 1
    appendable: bool = False


Bucket = dict[str, Stored]


class Refusal(Exception):
    def __init__(self, status: int, code: str) -> None:
        self.status, self.code = status, code


def require(condition: object, status: int, code: str) -> None:
    if not condition:
        raise Refusal(status, code)


def element(name: str, *children: str, **leaves: object) -> str:
    texts = (f"<{key}>{escape(str(value))}</{key}>" for key, value in leaves.items())
    return f"<{name}>{''.join(texts)}{''.join(children)}</{name}>"


def xml_error(status: int, code: str) -> Response:
    return Response(status, element("Error", Code=code, Message=code), {"x-ms-error-code": code})


def instant(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def download(request: Request, stored: Stored, range_header: str = "range") -> Response:
    headers = {"etag": stored.etag}
    if request.headers.get("if-none-match") == stored.etag:
        return Response(304, b"", headers)
    if range_header not in request.headers:
        return Response(200, stored.data, headers)
    first = int(request.headers[range_header].removeprefix("bytes=").removesuffix("-"))
    size = len(stored.data)
    require(first < size, 416, "InvalidRange")
    span = f"bytes {first}-{size - 1}/{size}"
    return Response(206, stored.data[first:], {**headers, "content-range": span})


def page(keys: Iterable[str], prefix: str, after: str, size: str | None) -> tuple[list[str], str]:
    """Some keys, and the last of them if more follow."""
    found = sorted(key for key in keys if key.startswith(prefix) and key > after)
    shown = found[: min(int(size or PAGE_MAX), PAGE_MAX)]
    return shown, shown[-1] if len(found) > len(shown) else ""


class ObjectServer(MockServer):
    """Subclass it and write `route`, which may raise Refusal."""

    def __init__(self) -> None:
        super().__init__()
        self.buckets: dict[str, Bucket] = {}

    def route(self, request: Request) -> Response:
        raise NotImplementedError

    def new_bucket(self, suffix: str = "") -> str:
        name = f"test-{uuid.uuid4().hex[:12]}{suffix}"
        self.buckets[name] = {}
        return name

    def handle(self, request: Request) -> Response:
        try:
            return self.route(request)
        except Refusal as refusal:
            return xml_error(refusal.status, refusal.code)
