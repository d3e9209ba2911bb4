"""The read side of an Iceberg REST catalog, with the habits in which real ones differ."""

import json
from typing import Any
from urllib.parse import unquote

from tests.support.mocks.server import MockServer, Request, Response

Levels = tuple[str, ...]
PAGE_SIZE = 2


def error(status: int, message: str) -> Response:
    body = {"error": {"message": message, "type": "Exception", "code": status}}
    return Response(status, json.dumps(body))


class RestCatalogMock(MockServer):
    """`relations` maps (levels, "tables" or "views", name) to the reply to a load."""

    def __init__(self) -> None:
        super().__init__()
        self.namespaces: dict[Levels, dict[str, str]] = {}
        self.relations: dict[tuple[Levels, str, str], dict[str, Any]] = {}
        self.config: dict[str, Any] = {"defaults": {}, "overrides": {}}
        self.base = "/v1"
        self.separator = "%1F"
        self.ignores_parent = False
        self.credential: dict[str, str] | None = None  # The form that buys a token.
        self.token: str | None = None
        self.token_uses = 1000  # After which it expires.
        self.tokens_issued = 0
        self._uses = 0

    def handle(self, request: Request) -> Response:
        if request.method == "POST":
            return self._issue_token(request)
        assert request.method == "GET"
        shown = request.headers.get("authorization")
        self._uses += 1
        if self.token is not None and (
            shown != f"Bearer {self.token}" or self._uses > self.token_uses
        ):
            return error(401, f"not valid: {shown}")
        path = request.target.partition("?")[0]
        if path == "/v1/config":
            return Response(200, json.dumps(self.config))
        if not path.startswith(f"{self.base}/namespaces"):
            return error(404, "no such route")
        return self._read(request, *path.removeprefix(self.base).split("/")[2:])

    def _issue_token(self, request: Request) -> Response:
        if request.form != self.credential:
            refusal = {"error": "invalid_client", "error_description": request.body.decode()}
            return Response(401, json.dumps(refusal))
        self.tokens_issued += 1
        self.token, self._uses = f"issued-{self.tokens_issued}", 0
        return Response(200, json.dumps({"access_token": self.token, "token_type": "bearer"}))

    def _read(
        self, request: Request, namespace: str = "", kind: str = "", name: str = ""
    ) -> Response:
        if not namespace:
            parent = "" if self.ignores_parent else request.query.get("parent", "")
            above = tuple(parent.split(unquote(self.separator))) if parent else ()
            return _page(request, "namespaces", [n for n in self.namespaces if n[:-1] == above])
        levels = tuple(map(unquote, namespace.split(self.separator)))
        if not kind:
            loaded = {"namespace": levels, "properties": self.namespaces[levels]}
            return Response(200, json.dumps(loaded))
        if not name:
            names = [key[2] for key in self.relations if key[:2] == (levels, kind)]
            return _page(request, "identifiers", [{"namespace": levels, "name": n} for n in names])
        return Response(200, json.dumps(self.relations[levels, kind, unquote(name)]))


def _page(request: Request, member: str, entries: list[Any]) -> Response:
    start = int(request.query["pageToken"].removeprefix("a+b/&=") or 0)
    end = start + PAGE_SIZE
    token = f"a+b/&={end}" if end < len(entries) else None
    return Response(200, json.dumps({member: entries[start:end], "next-page-token": token}))
