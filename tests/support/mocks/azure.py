"""An Azure storage account with what Azurite lacks (a hierarchical namespace, renames, a SAS for a
directory), and Entra's token services, on one port. Azure's SDK checks Shared Key signatures."""

import base64
import hmac
import json
import re
import secrets
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote

from azure.core.pipeline import PipelineContext, PipelineRequest
from azure.core.pipeline.transport import HttpRequest
from azure.storage.blob._shared.authentication import SharedKeyCredentialPolicy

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

ACCOUNT = "lake"
KEY = base64.b64encode(b"a storage account's key, for tests").decode()
TENANT = "11111111-1111-1111-1111-111111111111"
CLIENT = "22222222-2222-2222-2222-222222222222"
CLIENT_SECRET = "a client+secret&more"
_AUDIENCE = "https://storage.azure.com/"
# What a SAS signs, from version 2020-12-06 until 2025-07-05.
_TAIL = "sip spr sv sr snapshot ses rscc rscd rsce rscl rsct"
_SERVICE_FIELDS = f"sp st se resource si {_TAIL}"
_DELEGATION_FIELDS = f"sp st se resource skoid sktid skt ske sks skv saoid suoid scid {_TAIL}"


def azure_url(container: str, path: str) -> str:
    return f"abfss://{container}@{ACCOUNT}.dfs.core.windows.net/{path}"


class Azure(ObjectServer):
    assertion = "a-token-from-the-platform"

    def __init__(self, *, hierarchical: bool = True) -> None:
        super().__init__()
        self.hierarchical = hierarchical
        self.principals: dict[str, str] = {}  # By bearer token.
        self._delegation_keys: dict[tuple[str, str], bytes] = {}

    @property
    def account_endpoint(self) -> str:
        return f"{self.endpoint}/{ACCOUNT}"

    @property
    def site(self) -> dict[str, str]:
        """The vendor's environment, without an identity."""
        return {
            "AZURE_STORAGE_ACCOUNT": ACCOUNT,
            "AZURE_STORAGE_SERVICE_ENDPOINT": self.account_endpoint,
            "AZURE_AUTHORITY_HOST": self.endpoint,
        }

    @property
    def environment(self) -> dict[str, str]:
        client = {"AZURE_TENANT_ID": TENANT, "AZURE_CLIENT_ID": CLIENT}
        return {**self.site, **client, "AZURE_CLIENT_SECRET": CLIENT_SECRET}

    def token_for(self, principal: str) -> str:
        return secrets.token_urlsafe()

    def _log_in(self, request: Request) -> Response:
        form, principal = request.form, None
        if request.path == f"/{TENANT}/oauth2/v2.0/token":
            if (form["client_id"], form["scope"]) == (CLIENT, f"{_AUDIENCE}.default"):
                proofs = {CLIENT_SECRET: "the-client", self.assertion: "the-workload"}
                principal = proofs.get(form.get("client_secret") or form["client_assertion"])
        elif request.query.get("resource") == _AUDIENCE:
            if request.headers.get("x-identity-header") == "a-pass":
                principal = "the-app"
            elif request.headers.get("metadata") == "true":
                principal = "the-instance"
        if principal is None:
            return Response(401, json.dumps({"error": "invalid_client"}))
        token = self.token_for(principal)
        self.principals[token] = principal
        return Response(200, json.dumps({"access_token": token, "expires_in": "3600"}))

    def _principal(self, request: Request) -> str | None:
        return self.principals.get(request.headers.get("authorization", "").removeprefix("Bearer "))

    def _check_shared_key(self, request: Request) -> None:
        headers = {k: v for k, v in request.headers.items() if k != "authorization"}
        copy: Any = HttpRequest(request.method, self.endpoint + request.target, headers)
        policy: Any = SharedKeyCredentialPolicy
        policy(ACCOUNT, KEY).on_request(PipelineRequest(copy, PipelineContext(None)))
        agrees = copy.headers["Authorization"] == request.headers.get("authorization")
        require(agrees, 403, "AuthenticationFailed")

    def _check_sas(self, sas: Mapping[str, str], container: str, key: str, needs: str) -> None:
        require(self.hierarchical or sas["sr"] != "d", 403, "AuthenticationFailed")
        segments = key.split("/")
        depth = {"c": 0, "b": len(segments), "d": int(sas.get("sdd", 0))}[sas["sr"]]
        resource = "/".join(["/blob", ACCOUNT, container, *segments[:depth]])
        fields, secret = _SERVICE_FIELDS, base64.b64decode(KEY)
        if "skoid" in sas:
            fields, secret = _DELEGATION_FIELDS, self._delegation_keys[sas["skoid"], sas["ske"]]
        text = "\n".join({**sas, "resource": resource}.get(name, "") for name in fields.split())
        signature = base64.b64encode(hmac.digest(secret, text.encode(), "sha256")).decode()
        is_live = sas["st"] <= instant(time.time()) < sas["se"]
        require(signature == sas["sig"] and is_live, 403, "AuthenticationFailed")
        require("spr" not in sas, 403, "AuthorizationProtocolMismatch")
        require(set(needs) & set(sas["sp"]), 403, "AuthorizationPermissionMismatch")

    def _authorize(self, request: Request, container: str, key: str, needs: str) -> None:
        if "sig" in request.query:
            self._check_sas(request.query, container, key, needs)
        elif self._principal(request) is None:
            self._check_shared_key(request)

    def _delegation_key(self, request: Request) -> Response:
        principal = self._principal(request)
        require(principal, 403, "AuthenticationFailed")
        start, expiry = re.findall(r"<(?:Start|Expiry)>([^<]+)<", request.body.decode())
        secret = self._delegation_keys.setdefault((str(principal), expiry), secrets.token_bytes())
        fields = {"SignedOid": principal, "SignedTid": TENANT, "SignedService": "b"}
        fields |= {"SignedStart": start, "SignedExpiry": expiry, "SignedVersion": "2020-12-06"}
        value = base64.b64encode(secret).decode()
        return Response(200, element("UserDelegationKey", Value=value, **fields))

    def route(self, request: Request) -> Response:
        if not request.path.startswith(f"/{ACCOUNT}/"):
            return self._log_in(request)
        query = request.query
        if query.get("comp") == "userdelegationkey":
            return self._delegation_key(request)
        name, _, key = request.path.removeprefix(f"/{ACCOUNT}/").partition("/")
        lists, appends = query.get("comp") == "list", query.get("comp") == "appendblock"
        needs = {"GET": "r", "HEAD": "e", "PUT": "aw" if appends else "w", "DELETE": "d"}
        place = (query.get("prefix", ""), "l") if lists else (key, needs[request.method])
        self._authorize(request, name, *place)
        require(name in self.buckets, 404, "ContainerNotFound")
        bucket = self.buckets[name]
        if query.get("action") == "getAccessControl":
            require(self.hierarchical, 400, "HierarchicalNamespaceNotEnabled")
            return Response(200, b"", {"x-ms-acl": "user::rwx"})
        if lists:
            return self._list(query, bucket)
        if request.method == "PUT":
            return self._put(request, name, key)
        require(key in bucket, 404, "BlobNotFound")
        if request.method == "DELETE":
            del bucket[key]
            return Response(202)
        return download(request, bucket[key], "x-ms-range")

    def _list(self, query: Mapping[str, str], bucket: Bucket) -> Response:
        folders = {key.rpartition("/")[0] for key in bucket if self.hierarchical} - {""}
        after = bytes.fromhex(query.get("marker", "")).decode()
        keys, last = page({*bucket, *folders}, query.get("prefix", ""), after, query["maxresults"])
        kinds = {key: "file" if key in bucket else "directory" for key in keys}
        blobs = (
            element("Blob", element("Properties", ResourceType=kinds[k]), Name=k) for k in keys
        )
        listing = element("Blobs", *blobs)
        return Response(200, element("EnumerationResults", listing, NextMarker=last.encode().hex()))

    def _put(self, request: Request, container: str, key: str) -> Response:
        headers, bucket = request.headers, self.buckets[container]
        old = bucket.get(key)
        require("if-none-match" not in headers or not old, 409, "BlobAlreadyExists")
        if "if-match" in headers:
            require(old and old.etag == headers["if-match"], 412, "ConditionNotMet")
        if "x-ms-rename-source" in headers:
            new = self._take_source(request, container)
        elif request.query.get("comp") == "appendblock":
            require(old and old.appendable, 409, "InvalidBlobType")
            assert old is not None
            position = int(headers["x-ms-blob-condition-appendpos"])
            require(position == len(old.data), 412, "AppendPositionConditionNotMet")
            new = Stored(old.data + request.body, appendable=True)
        else:
            new = Stored(request.body, appendable=headers["x-ms-blob-type"] == "AppendBlob")
            require(not (new.appendable and new.data), 400, "InvalidHeaderValue")
            require(not old or old.appendable == new.appendable, 409, "InvalidBlobType")
        bucket[key] = new
        return Response(201, b"", {"etag": new.etag})

    def _take_source(self, request: Request, container: str) -> Stored:
        assert self.hierarchical, "a flat account's rename is not atomic"
        path, _, sas = request.headers["x-ms-rename-source"].partition("?")
        key = unquote(path).removeprefix(f"/{container}/")
        if "sig" in request.query:
            self._check_sas(dict(parse_qsl(sas)), container, key, "m")
        bucket = self.buckets[container]
        require(key in bucket, 404, "SourcePathNotFound")
        unchanged = bucket[key].etag == request.headers["x-ms-source-if-match"]
        require(unchanged, 412, "SourceConditionNotMet")
        return bucket.pop(key)
