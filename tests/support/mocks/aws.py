"""S3 with what MinIO lacks (S3 Express, web identity), and the services that give a machine its
key, on one port. botocore checks every signature."""

import base64
import hashlib
import json
import re
import secrets
import time
import zlib
from dataclasses import dataclass, field
from urllib.parse import quote_plus

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.utils import percent_encode

from tests.support.mocks.objects import (
    Bucket,
    ObjectServer,
    Stored,
    download,
    element,
    instant,
    page,
    require,
)
from tests.support.mocks.server import Request, Response

EXPRESS = "--use1-az4--x-s3"
_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=([^/]+)/\d{8}/[^,]+, ?SignedHeaders=([^,]+), ?Signature=(\w+)"
)


@dataclass(frozen=True)
class Key:
    principal: str
    token: str | None = None
    form: dict[str, str] = field(default_factory=dict)  # What STS was asked.
    bucket: str | None = None  # Of an S3 Express session.
    id: str = field(default_factory=lambda: f"ASIA{secrets.token_hex(8).upper()}")
    secret: str = field(default_factory=secrets.token_urlsafe)


class Aws(ObjectServer):
    """Policies are recorded, not enforced: MinIO does that."""

    region = "us-east-1"
    role_arn = "arn:aws:iam::123456789012:role/lake"
    web_token = "a-token-from-the-platform"

    def __init__(self) -> None:
        super().__init__()
        self.keys: dict[str, Key] = {}
        self.root = self.add_key(Key("root"))
        self.life_s = 3600
        self.parts_max = 10_000
        self.ignores_conditions = False

    def add_key(self, key: Key) -> Key:
        self.keys[key.id] = key
        return key

    @property
    def site(self) -> dict[str, str]:
        """The vendor's environment, without an identity."""
        return {"AWS_REGION": self.region, "AWS_ENDPOINT_URL": self.endpoint}

    @property
    def environment(self) -> dict[str, str]:
        key = {"AWS_ACCESS_KEY_ID": self.root.id, "AWS_SECRET_ACCESS_KEY": self.root.secret}
        return {**self.site, **key}

    def signer_of(self, request: Request) -> Key:
        found = _AUTHORIZATION.fullmatch(request.headers.get("authorization", ""))
        require(found and found[1] in self.keys, 403, "InvalidAccessKeyId")
        assert found is not None
        return self.keys[found[1]]

    def _verify(self, request: Request, service: str) -> Key:
        key = self.signer_of(request)
        _, names, signature = _AUTHORIZATION.findall(request.headers["authorization"])[0]
        header = "x-amz-security-token" if key.bucket is None else "x-amz-s3session-token"
        require(request.headers.get(header) == key.token, 403, "InvalidToken")
        signed = {name: request.headers[name] for name in names.split(";")}
        unsigned = request.headers.keys() - signed.keys()
        require(not any(name.startswith("x-amz-") for name in unsigned), 403, "AccessDenied")
        digest = hashlib.sha256(request.body).hexdigest()
        require(signed.get("x-amz-content-sha256", digest) == digest, 400, "BadDigest")
        url = self.endpoint + percent_encode(request.path, safe="/~")
        copy = AWSRequest(request.method, url, signed, request.body, request.query)
        copy.context["timestamp"] = request.headers["x-amz-date"]
        auth = S3SigV4Auth(Credentials(key.id, key.secret), service, self.region)
        text = auth.string_to_sign(copy, auth.canonical_request(copy))
        require(auth.signature(text, copy) == signature, 403, "SignatureDoesNotMatch")
        return key

    def route(self, request: Request) -> Response:
        if request.path == "/":
            return self._assume_role(request)
        if request.path.startswith(("/latest/", "/container")):
            return self._machine_key(request)
        name, _, key = request.path[1:].partition("/")
        is_express = name.endswith(EXPRESS)
        signer = self._verify(request, "s3express" if is_express else "s3")
        require(name in self.buckets, 404, "NoSuchBucket")
        if "session" in request.query:
            require(is_express and signer.bucket is None, 403, "AccessDenied")
            return self._session(Key(signer.principal, secrets.token_urlsafe(), bucket=name))
        require(signer.bucket == (name if is_express else None), 403, "AccessDenied")
        bucket = self.buckets[name]
        if not key:
            return _list(request, bucket)
        if request.method == "PUT":
            return self._put(request, bucket, key, is_express)
        if request.method == "DELETE":
            bucket.pop(key, None)
            return Response(204)
        require(key in bucket, 404, "NoSuchKey")
        return download(request, bucket[key])

    def _put(self, request: Request, bucket: Bucket, key: str, is_express: bool) -> Response:
        headers, old = request.headers, bucket.get(key)
        if not self.ignores_conditions:
            require("if-none-match" not in headers or not old, 412, "PreconditionFailed")
            require("if-match" not in headers or old, 404, "NoSuchKey")
            require(
                not old or headers.get("if-match", old.etag) == old.etag, 412, "PreconditionFailed"
            )
        checksum = base64.b64encode(zlib.crc32(request.body).to_bytes(4)).decode()
        require(headers.get("x-amz-checksum-crc32", checksum) == checksum, 400, "BadDigest")
        new = Stored(request.body)
        if "x-amz-write-offset-bytes" in headers:
            require(is_express, 501, "NotImplemented")
            assert old is not None
            offset = int(headers["x-amz-write-offset-bytes"])
            require(offset == len(old.data), 400, "InvalidWriteOffset")
            require(old.parts < self.parts_max, 400, "TooManyParts")
            new = Stored(old.data + request.body, parts=old.parts + 1)
        bucket[key] = new
        return Response(200, b"", {"etag": new.etag})

    def _session(self, key: Key) -> Response:
        self.add_key(key)
        fields = {"AccessKeyId": key.id, "SecretAccessKey": key.secret, "SessionToken": key.token}
        expiry = instant(time.time() + self.life_s)
        return Response(200, element("Result", element("Credentials", Expiration=expiry, **fields)))

    def _assume_role(self, request: Request) -> Response:
        form = request.form
        if form["Action"] == "AssumeRole":
            caller = self._verify(request, "sts").principal
        else:
            require(form["Action"] == "AssumeRoleWithWebIdentity", 400, "InvalidAction")
            require(form["WebIdentityToken"] == self.web_token, 400, "InvalidIdentityToken")
            caller = "the-workload"
        require(re.fullmatch(r"[\w+=,.@-]{2,64}", form["RoleSessionName"]), 400, "ValidationError")
        return self._session(Key(caller, secrets.token_urlsafe(), form))

    def _machine_key(self, request: Request) -> Response:
        if request.path == "/latest/api/token":
            require(request.method == "PUT", 405, "MethodNotAllowed")
            return Response(200, "a-pass")
        in_container = request.path == "/container"
        proof = request.headers.get("authorization" if in_container else "x-aws-ec2-metadata-token")
        require(proof == "a-pass", 401, "Unauthorized")
        if request.path.endswith("/security-credentials/"):
            return Response(200, "the-role\n")
        principal = "the-container" if in_container else "the-instance"
        key = self.add_key(Key(principal, secrets.token_urlsafe()))
        fields = {"AccessKeyId": key.id, "SecretAccessKey": key.secret, "Token": key.token}
        return Response(200, json.dumps({**fields, "Expiration": instant(time.time() + 3600)}))


def _list(request: Request, bucket: Bucket) -> Response:
    query = request.query
    after = bytes.fromhex(query.get("continuation-token", "")).decode()
    keys, last = page(bucket, query.get("prefix", ""), after, query.get("max-keys"))
    contents = (element("Contents", Key=quote_plus(key, safe="/")) for key in keys)
    more = {"IsTruncated": str(bool(last)).lower(), "NextContinuationToken": last.encode().hex()}
    return Response(200, element("ListBucketResult", *contents, EncodingType="url", **more))
