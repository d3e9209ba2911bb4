"""An OpenID Connect issuer: its discovery document, its keys, and the tokens that it signs."""

import base64
import functools
import json
import time
from typing import Any

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils

from tests.support.mocks.server import MockServer, Request, Response

AUDIENCE = "growler"
# Each allowed algorithm, and the key that signs with it.
ALGORITHMS = {
    **dict.fromkeys(("RS256", "RS384", "RS512", "PS256"), "rsa"),
    "ES256": "P-256",
    "ES384": "P-384",
}
_CURVES = {"P-256": ec.SECP256R1(), "P-384": ec.SECP384R1()}
_DIGESTS = {"256": hashes.SHA256(), "384": hashes.SHA384(), "512": hashes.SHA512()}


def encode(value: bytes | dict[str, Any]) -> str:
    raw = value if isinstance(value, bytes) else json.dumps(value).encode()
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


@functools.cache
def _key(name: str) -> rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey:
    """A curve's name gives a key on it, "short" a weak RSA key, and any other a sound one."""
    if name in _CURVES:
        return ec.generate_private_key(_CURVES[name])
    return rsa.generate_private_key(65537, 1024 if name == "short" else 2048)


def public_pem(name: str) -> bytes:
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    return _key(name).public_key().public_bytes(serialization.Encoding.PEM, form)


def _jwk(name: str) -> dict[str, str]:
    key = _key(name)
    size = key.key_size // 8
    if isinstance(key, rsa.RSAPrivateKey):
        modulus = key.public_key().public_numbers().n.to_bytes(size)
        return {"kid": name, "kty": "RSA", "n": encode(modulus), "e": "AQAB"}
    point = key.public_key().public_numbers()
    x, y = encode(point.x.to_bytes(size)), encode(point.y.to_bytes(size))
    return {"kid": name, "kty": "EC", "crv": name, "x": x, "y": y}


def _sign(name: str, algorithm: str, text: bytes) -> bytes:
    key, digest = _key(name), _DIGESTS[algorithm[2:]]
    if isinstance(key, ec.EllipticCurvePrivateKey):
        numbers = utils.decode_dss_signature(key.sign(text, ec.ECDSA(digest)))
        return b"".join(number.to_bytes(key.key_size // 8) for number in numbers)
    if algorithm.startswith("PS"):
        return key.sign(text, padding.PSS(padding.MGF1(digest), digest.digest_size), digest)
    return key.sign(text, padding.PKCS1v15(), digest)


class Issuer(MockServer):
    def __init__(self) -> None:
        super().__init__()
        self.published = ["rsa", "P-256", "P-384"]

    @property
    def flags(self) -> list[str]:
        return [f"--oidc-issuer={self.endpoint}", f"--oidc-audience={AUDIENCE}"]

    @property
    def key_fetches(self) -> int:
        return sum(request.path == "/keys" for request in self.requests)

    def handle(self, request: Request) -> Response:
        if request.path == "/.well-known/openid-configuration":
            document = {"issuer": self.endpoint, "jwks_uri": f"{self.endpoint}/keys"}
            return Response(body=json.dumps(document))
        if request.path == "/keys":
            return Response(body=json.dumps({"keys": [_jwk(name) for name in self.published]}))
        return Response(404)

    def claims(self, **changes: Any) -> dict[str, Any]:
        """Those of a good token for `ada`. A change to None removes one."""
        usual = {"iss": self.endpoint, "aud": AUDIENCE, "sub": "ada", "exp": int(time.time()) + 600}
        return {name: value for name, value in {**usual, **changes}.items() if value is not None}

    def token(
        self,
        algorithm: str = "RS256",
        *,
        key: str = "",
        header: dict[str, Any] | None = None,
        **changes: Any,
    ) -> str:
        key = key or ALGORITHMS[algorithm]
        head = {"alg": algorithm, "kid": key, **(header or {})}
        text = f"{encode(head)}.{encode(self.claims(**changes))}"
        return f"{text}.{encode(_sign(key, algorithm, text.encode()))}"
