"""Alibaba Cloud OSS and its token services, on one port. OSS's own SDK checks its signatures."""

import base64
import hmac
import json
import secrets
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from urllib.parse import quote, urlencode

from alibabacloud_oss_v2.signer import SignerV4
from alibabacloud_oss_v2.types import Credentials, HttpRequest, SigningContext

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

_ACTIONS = {"GET": "oss:GetObject", "PUT": "oss:PutObject", "DELETE": "oss:DeleteObject"}


@dataclass(frozen=True)
class Key:
    principal: str
    token: str | None = None
    policy: str | None = None
    id: str = field(default_factory=lambda: f"LTAI{secrets.token_hex(8)}")
    secret: str = field(default_factory=secrets.token_urlsafe)

    def allows(self, action: str, bucket: str, key: str) -> bool:
        """For a listing, `key` is its prefix."""
        lists = action == "oss:ListObjects"
        resource = f"acs:oss:*:*:{bucket}" + ("" if lists else f"/{key}")
        return self.policy is None or any(
            action in rule["Action"]
            and any(fnmatchcase(resource, pattern) for pattern in rule["Resource"])
            and (not lists or fnmatchcase(key, rule["Condition"]["StringLike"]["oss:Prefix"]))
            for rule in json.loads(self.policy)["Statement"]
        )


class Oss(ObjectServer):
    region = "cn-hangzhou"
    role_arn = "acs:ram::1234567890123456:role/lake"
    web_token = "a-token-from-the-platform"

    def __init__(self) -> None:
        super().__init__()
        self.root = Key("root")
        self.keys = {self.root.id: self.root}

    @property
    def site(self) -> dict[str, str]:
        """The vendor's environment, without an identity."""
        endpoints = dict.fromkeys(["OSS_ENDPOINT", "ALIBABA_CLOUD_STS_ENDPOINT"], self.endpoint)
        return {**endpoints, "OSS_REGION": self.region}

    @property
    def environment(self) -> dict[str, str]:
        return {
            **self.site,
            "ALIBABA_CLOUD_ACCESS_KEY_ID": self.root.id,
            "ALIBABA_CLOUD_ACCESS_KEY_SECRET": self.root.secret,
        }

    def _verify(self, request: Request, bucket: str, key: str) -> Key:
        given = request.headers.get("authorization", "")
        signer = self.keys.get(given.partition("Credential=")[2].partition("/")[0])
        require(signer, 403, "InvalidAccessKeyId")
        assert signer is not None
        require(request.headers.get("x-oss-security-token") == signer.token, 403, "AccessDenied")
        headers = {k: v for k, v in request.headers.items() if k != "authorization"}
        copy = HttpRequest(request.method, self.endpoint + request.target, headers=headers)
        stamp = datetime.strptime(headers["x-oss-date"], "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
        credentials = Credentials(signer.id, signer.secret, signer.token)
        SignerV4().sign(
            SigningContext("oss", self.region, bucket, key or None, copy, credentials, stamp)
        )
        require(copy.headers["Authorization"] == given, 403, "SignatureDoesNotMatch")
        return signer

    def route(self, request: Request) -> Response:
        if request.path == "/":
            return self._assume_role(request.form)
        if request.path.startswith("/latest/"):
            return self._instance_key(request)
        name, _, key = request.path[1:].partition("/")
        signer = self._verify(request, name, key)
        action = _ACTIONS[request.method] if key else "oss:ListObjects"
        allowed = signer.allows(action, name, key or request.query.get("prefix", ""))
        require(allowed, 403, "AccessDenied")
        require(name in self.buckets, 404, "NoSuchBucket")
        bucket = self.buckets[name]
        if not key:
            return _list(request, bucket)
        if request.method == "PUT":
            require("if-match" not in request.headers, 400, "NotImplemented")
            may_overwrite = request.headers.get("x-oss-forbid-overwrite") != "true"
            require(may_overwrite or key not in bucket, 409, "FileAlreadyExists")
            bucket[key] = Stored(request.body)
            return Response(200, b"", {"etag": bucket[key].etag})
        if request.method == "DELETE":
            bucket.pop(key, None)
            return Response(204)
        require(key in bucket, 404, "NoSuchKey")
        return download(request, bucket[key])

    def _issue(self, principal: str, policy: str | None = None) -> dict[str, str | None]:
        key = Key(principal, secrets.token_urlsafe(), policy)
        self.keys[key.id] = key
        fields = {"AccessKeyId": key.id, "AccessKeySecret": key.secret, "SecurityToken": key.token}
        return {**fields, "Expiration": instant(time.time() + 3600)}

    def _assume_role(self, form: dict[str, str]) -> Response:
        if form["Action"] == "AssumeRoleWithOIDC":
            principal, proven = "the-workload", form["OIDCToken"] == self.web_token
        else:
            caller, given = self.keys[form["AccessKeyId"]], form.pop("Signature")
            fields = urlencode(sorted(form.items()), quote_via=quote)
            text = f"POST&%2F&{quote(fields, safe='')}"
            signature = hmac.digest(f"{caller.secret}&".encode(), text.encode(), "sha1")
            principal = caller.principal
            proven = base64.b64decode(given) == signature
            proven &= form.get("SecurityToken") == caller.token
        if not proven:
            return Response(400, json.dumps({"Code": "SignatureDoesNotMatch"}))
        return Response(
            200, json.dumps({"Credentials": self._issue(principal, form.get("Policy"))})
        )

    def _instance_key(self, request: Request) -> Response:
        if request.path == "/latest/api/token":
            return Response(200, "a-pass")
        require(request.headers["x-aliyun-ecs-metadata-token"] == "a-pass", 403, "Forbidden")
        is_listing = request.path.endswith("/")
        return Response(200, "the-role" if is_listing else json.dumps(self._issue("the-instance")))


def _list(request: Request, bucket: Bucket) -> Response:
    query = request.query
    after = query.get("continuation-token", "")
    keys, last = page(bucket, query.get("prefix", ""), after, query.get("max-keys"))
    contents = (element("Contents", Key=quote(key, safe="")) for key in keys)
    more = {"IsTruncated": str(bool(last)).lower(), "NextContinuationToken": quote(last, safe="")}
    return Response(200, element("ListBucketResult", *contents, EncodingType="url", **more))
