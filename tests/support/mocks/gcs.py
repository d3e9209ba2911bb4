"""Google Cloud Storage's JSON API, with what fake-gcs-server lacks: tokens and their boundaries,
conditional reads, and the limit of one write a second to an object."""

import json
import re
import time
import uuid
from dataclasses import dataclass
from typing import Any

from tests.support.mocks.google_tokens import GoogleTokens, Token
from tests.support.mocks.server import MockServer, Request, Response

_PAGE_MAX = 1000


@dataclass(frozen=True)
class Blob:
    data: bytes
    generation: int
    written_at: float


class _Refusal(Exception):
    def __init__(self, status: int, reason: str, message: str) -> None:
        self.status, self.reason, self.message = status, reason, message


def gcs_error(status: int, reason: str, message: str = "") -> Response:
    error = {"code": status, "message": message, "errors": [{"reason": reason}]}
    return Response(status, json.dumps({"error": error}))


class Gcs(MockServer):
    def __init__(self, tokens: GoogleTokens, *, write_interval_s: float = 0) -> None:
        super().__init__()
        self.tokens = tokens
        self.write_interval_s = write_interval_s
        self.buckets: dict[str, dict[str, Blob]] = {}
        self.throttled = 0
        self._uploads: dict[str, tuple[str, str, bytearray]] = {}

    def new_bucket(self) -> str:
        name = f"test-{uuid.uuid4().hex[:12]}"
        self.buckets[name] = {}
        return name

    def handle(self, request: Request) -> Response:
        try:
            return self._route(request)
        except _Refusal as refusal:
            if request.query.get("alt") == "media":  # A download's errors are plain text.
                return Response(refusal.status, refusal.message)
            return gcs_error(refusal.status, refusal.reason, refusal.message)

    def _route(self, request: Request) -> Response:
        if "upload_id" in request.query:
            return self._continue_upload(request)
        found = re.fullmatch(
            r"(?:(/upload)|/download)?/storage/v1/b/([^/]+)/o(?:/(.+))?", request.path
        )
        assert found is not None, request.target
        uploads, bucket, key = found.groups()
        token = self.tokens.find(request.headers.get("authorization", ""))
        if token is None:
            raise _Refusal(401, "authError", "Invalid Credentials")
        if bucket not in self.buckets:
            raise _Refusal(404, "notFound", "The specified bucket does not exist.")
        if uploads:
            return self._upload(request, token, bucket)
        if key is None:
            _authorize(token, "list", bucket, request.query.get("prefix", ""))
            return self._list(request.query, bucket)
        _authorize(token, {"GET": "get", "DELETE": "delete"}[request.method], bucket, key)
        if key not in self.buckets[bucket]:
            raise _Refusal(404, "notFound", f"No such object: {bucket}/{key}")
        if request.method == "DELETE":
            del self.buckets[bucket][key]
            return Response(204)
        if request.query.get("alt") == "media":
            return _download(request, self.buckets[bucket][key])
        return _json(self._describe(bucket, key))

    def _describe(self, bucket: str, key: str) -> dict[str, str]:
        blob = self.buckets[bucket][key]
        size, generation = str(len(blob.data)), str(blob.generation)
        return {"bucket": bucket, "name": key, "size": size, "generation": generation}

    def _list(self, query: dict[str, str], bucket: str) -> Response:
        prefix, after = query.get("prefix", ""), query.get("pageToken", "")
        keys = sorted(k for k in self.buckets[bucket] if k.startswith(prefix) and k > after)
        page = keys[: min(int(query.get("maxResults", _PAGE_MAX)), _PAGE_MAX)]
        reply: dict[str, Any] = {"kind": "storage#objects"}
        if page:
            reply["items"] = [self._describe(bucket, key) for key in page]
        if len(keys) > len(page):
            reply["nextPageToken"] = page[-1]
        return _json(reply)

    def _upload(self, request: Request, token: Token, bucket: str) -> Response:
        key = request.query.get("name") or json.loads(request.body)["name"]
        old = self.buckets[bucket].get(key)
        for permission in ("create", "delete") if old else ("create",):
            _authorize(token, permission, bucket, key)
        # The stricter reading: a write is throttled before its condition is looked at.
        if old and time.monotonic() - old.written_at < self.write_interval_s:
            self.throttled += 1
            raise _Refusal(429, "rateLimitExceeded", f"The object {key} exceeded the rate limit")
        if request.query.get("ifGenerationMatch") not in (None, str(old.generation if old else 0)):
            raise _Refusal(412, "conditionNotMet", "A precondition did not hold.")
        if request.query["uploadType"] == "media":
            return self._store(bucket, key, request.body)
        upload = uuid.uuid4().hex
        self._uploads[upload] = (bucket, key, bytearray())
        return Response(200, "", {"location": f"{self.endpoint}/upload?upload_id={upload}"})

    def _continue_upload(self, request: Request) -> Response:
        bucket, key, data = self._uploads[request.query["upload_id"]]
        data += request.body
        if request.headers["content-range"].endswith("/*"):
            return Response(308, "", {"range": f"bytes=0-{len(data) - 1}"} if data else {})
        return self._store(bucket, key, bytes(data))

    def _store(self, bucket: str, key: str, data: bytes) -> Response:
        self.buckets[bucket][key] = Blob(data, time.time_ns() // 1000, time.monotonic())
        return _json(self._describe(bucket, key))


def _json(body: object) -> Response:
    return Response(200, json.dumps(body), {"content-type": "application/json"})


def _authorize(token: Token, permission: str, bucket: str, key: str) -> None:
    if not token.allows(permission, bucket, key):
        message = f"{token.principal} does not have storage.objects.{permission} access"
        raise _Refusal(403, "forbidden", message)


def _download(request: Request, blob: Blob) -> Response:
    if request.query.get("ifGenerationNotMatch") == str(blob.generation):
        return Response(304)
    headers = {"x-goog-generation": str(blob.generation)}
    if "range" not in request.headers:
        return Response(200, blob.data, headers)
    first, _, last = request.headers["range"].removeprefix("bytes=").partition("-")
    part = blob.data[int(first) : int(last) + 1 if last else None]
    if not part:
        return Response(416, "Request range not satisfiable")
    span = f"bytes {first}-{int(first) + len(part) - 1}/{len(blob.data)}"
    return Response(206, part, {**headers, "content-range": span})
