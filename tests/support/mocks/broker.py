"""An operator's broker, as the provider `webhook` calls it."""

import json
import time
from typing import Any

from tests.support.mocks.server import MockServer, Request, Response


class Broker(MockServer):
    token = "what-only-the-vendor-knows"
    life_ms = 3_600_000

    def handle(self, request: Request) -> Response:
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return Response(401)
        config = {"key": f"key-{len(self.requests)}", "asked": request.body.decode()}
        expiry = time.time_ns() // 10**6 + self.life_ms
        return Response(200, json.dumps({"config": config, "expires-at-ms": expiry}))

    def options(self, schemes: str | None = None) -> dict[str, Any]:
        """For `start_growler`."""
        flags = [f"--webhook-url={self.endpoint}/vend"]
        if schemes is not None:
            flags.append(f"--webhook-schemes={schemes}")
        return {"flags": flags, "environment": {"GROWLER_WEBHOOK_TOKEN": self.token}}


def asked_for(credential: Any) -> dict[str, Any]:
    """The request that the broker made a credential for."""
    asked: dict[str, Any] = json.loads(credential.config["asked"])
    return asked
