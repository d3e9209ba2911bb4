"""Google's token services on one port: OAuth, STS, IAM credentials and the metadata server."""

import json
import re
import secrets
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt

from tests.support.mocks.server import MockServer, Request, Response

SCOPE = "https://www.googleapis.com/auth/cloud-platform"
ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token"
POOL = "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/q"
_ROLES = {
    "inRole:roles/storage.objectViewer": {"get", "list"},
    "inRole:roles/storage.objectUser": {"get", "list", "create", "delete"},
}
_BUCKETS = "//storage.googleapis.com/projects/_/buckets/"
# The part of the Common Expression Language that a boundary may use here.
_TEXT = r"""'((?:[^'\\]|\\['"\\])*)'"""
_TERM = re.compile(
    rf"(?:resource\.name == {_TEXT}|resource\.name\.startsWith\({_TEXT}\)"
    r"|api\.getAttribute\('storage\.googleapis\.com/objectListPrefix', ''\)"
    rf"\.startsWith\({_TEXT}\))"
    r"(?: \|\| (?=.)|$)"
)


@cache
def key_pair(name: str) -> tuple[str, str]:
    """A private and a public key in PEM, the same for the same name."""
    key = rsa.generate_private_key(65537, 2048)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    return private.decode(), public.decode()


def _holds(expression: str, name: str, prefix: str) -> bool:
    """ValueError if the expression is not understood."""
    held, position = False, 0
    while position < len(expression):
        term = _TERM.match(expression, position)
        if term is None or term.lastindex is None:
            raise ValueError(f"cannot read {expression[position:]}")
        text = re.sub(r"\\(.)", r"\1", term[term.lastindex])
        held |= (name == text, name.startswith(text), prefix.startswith(text))[term.lastindex - 1]
        position = term.end()
    return held


@dataclass(frozen=True)
class Token:
    principal: str
    expires_at: float
    boundary: Any = None  # As it was sent. None for a token that was never narrowed.

    def allows(self, permission: str, bucket: str, key: str) -> bool:
        """For a listing, `key` is its prefix."""
        if self.boundary is None:
            return True
        name, prefix = f"projects/_/buckets/{bucket}", key
        if permission != "list":
            name, prefix = f"{name}/objects/{key}", ""
        return any(
            _holds(rule["availabilityCondition"]["expression"], name, prefix)
            & any(permission in _ROLES[role] for role in rule["availablePermissions"])
            & (rule["availableResource"] == _BUCKETS + bucket)
            for rule in self.boundary["accessBoundary"]["accessBoundaryRules"]
        )


class GoogleTokens(MockServer):
    """Every principal may do everything, but for what a boundary takes away."""

    account = "lake@project.iam.gserviceaccount.com"
    refresh_token = "a-refresh-token"
    subject_token = "a-token-from-the-platform"

    def __init__(self) -> None:
        super().__init__()
        self.issued: dict[str, Token] = {}
        self.life_s = 3600

    def key_file(self, path: Path, account: str = account) -> Path:
        """Writes a service account's key, which names this server."""
        key = {
            "type": "service_account",
            "client_email": account,
            "private_key_id": "first",
            "private_key": key_pair(account)[0],
            "token_uri": f"{self.endpoint}/token",
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(key))
        return path

    def environment(self, storage_endpoint: str, key_file: Path | None = None) -> dict[str, str]:
        """The vendor's. Without a key file it has no identity of its own."""
        identity = {} if key_file is None else {"GOOGLE_APPLICATION_CREDENTIALS": str(key_file)}
        return {
            **identity,
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE": f"{storage_endpoint}/storage/v1/",
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_STS": self.endpoint,
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_IAMCREDENTIALS": self.endpoint,
        }

    def find(self, token: str) -> Token | None:
        found = self.issued.get(token.removeprefix("Bearer "))
        return found if found is not None and found.expires_at > time.time() else None

    def handle(self, request: Request) -> Response:
        try:
            return Response(200, json.dumps(self._serve(request)))
        except (KeyError, ValueError) as error:
            refusal = {"error": "invalid_grant", "error_description": str(error)}
            return Response(400, json.dumps(refusal))

    def _serve(self, request: Request) -> dict[str, Any]:
        if request.path == "/computeMetadata/v1/instance/service-accounts/default/token":
            _require(request.headers["metadata-flavor"] == "Google", "flavor")
            return self._grant("the-instance")
        if request.path == "/subject":
            _require(request.headers["metadata"] == "True", "header")
            return {"id_token": self.subject_token}
        if found := re.fullmatch(
            r"/v1/projects/-/serviceAccounts/(.*):generateAccessToken", request.path
        ):
            return self._impersonate(request, found[1])
        return {"/token": self._log_in, "/v1/token": self._exchange}[request.path](request.form)

    def _issue(self, token: Token) -> str:
        text = f"ya29.{secrets.token_urlsafe()}"
        self.issued[text] = token
        return text

    def _grant(self, principal: str) -> dict[str, Any]:
        token = self._issue(Token(principal, time.time() + self.life_s))
        return {"access_token": token, "expires_in": self.life_s, "token_type": "Bearer"}

    def _unnarrowed(self, text: str) -> Token:
        token = self.find(text)
        if token is None or token.boundary is not None:
            raise ValueError("the token is unknown, has expired or already has a boundary")
        return token

    def _log_in(self, form: dict[str, str]) -> dict[str, Any]:
        if form["grant_type"] == "refresh_token":
            given = (form["client_id"], form["client_secret"], form["refresh_token"])
            _require(given == ("id", "secret", self.refresh_token), "refresh token")
            return self._grant("the-user")
        _require(form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer", "grant")
        decode: Any = jwt.decode
        account = decode(form["assertion"], verify=False)["iss"]
        certs = {"first": key_pair(account)[1]}
        claims = decode(form["assertion"], certs, audience="https://oauth2.googleapis.com/token")
        _require(claims["scope"] == SCOPE and claims["exp"] - claims["iat"] <= 3600, "claims")
        return self._grant(account)

    def _exchange(self, form: dict[str, str]) -> dict[str, Any]:
        _require(form["grant_type"] == "urn:ietf:params:oauth:grant-type:token-exchange", "grant")
        _require(form["requested_token_type"] == ACCESS_TOKEN, "requested type")
        if form["subject_token_type"] != ACCESS_TOKEN:
            given = (form["audience"], form["scope"], form["subject_token"])
            _require(given == (POOL, SCOPE, self.subject_token), "subject token")
            return self._grant("the-workload")
        boundary = json.loads(form["options"])
        _require(1 <= len(boundary["accessBoundary"]["accessBoundaryRules"]) <= 10, "rule count")
        token = replace(self._unnarrowed(form["subject_token"]), boundary=boundary)
        token.allows("get", "", "")  # Reads every expression.
        reply: dict[str, Any] = {"access_token": self._issue(token)}
        if "@" in token.principal:  # Google tells the expiry for service accounts only.
            reply["expires_in"] = int(token.expires_at - time.time())
        return reply

    def _impersonate(self, request: Request, account: str) -> dict[str, Any]:
        self._unnarrowed(request.headers["authorization"])
        _require(json.loads(request.body)["scope"] == [SCOPE], "scope")
        token = Token(account, int(time.time()) + self.life_s)
        expiry = datetime.fromtimestamp(token.expires_at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return {"accessToken": self._issue(token), "expireTime": expiry}


def _require(condition: bool, what: str) -> None:
    if not condition:
        raise ValueError(f"wrong {what}")
