"""Sets up users, roles, tags and policies on a Growler that authenticates."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tests.support.client import Client, Message
from tests.support.growler import Growler, run_growler

USE = ("USE_CATALOG", "USE_SCHEMA")


def create_admin(store: Path | str, name: str = "root") -> str:
    """Returns the administrator's API key."""
    result = run_growler("create-admin", name, f"--store={store}")
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def named(text: str) -> Message:
    """An ObjectName from "metalake", "role:readers", "catalog:main" or "table:main.a.b"."""
    kind, _, name = text.partition(":")
    message: Message = {"type": f"OBJECT_TYPE_{kind.upper()}"}
    if kind in ("user", "group", "role", "tag", "policy"):
        message["path"] = [name]
    elif name:
        message["catalog"], *message["path"] = name.split(".")
    return message


def privileges(names: Sequence[str]) -> list[str]:
    return [f"PRIVILEGE_{name}" for name in names]


class Governor(Client):
    """A client with the shorthands of someone who manages access."""

    def __init__(self, growler: Growler, catalog: str = "") -> None:
        super().__init__(growler, catalog)
        self.growler = growler

    def define(self, name: str, **kind: Any) -> Any:
        return self.CreateDefinition(definition={"name": name, **kind}).definition

    def new_user(self, name: str, on: str = "", *allowed: str) -> "Governor":
        """A user with an API key and a role of the same name, which is `allowed` on `on`."""
        self.define(name, role={})
        self.define(name, user={"roles": [name]})
        if allowed:
            self.allow(name, on, *allowed)
        return Governor(self.growler.acting_as(self.CreateApiKey(principal=name).secret))

    def allow(self, role: str, on: str, *names: str, revoke: bool = False) -> None:
        grant = {"object": named(on), "allow": privileges(names)}
        self.UpdateGrants(role=role, grant=grant, revoke=revoke)

    def deny(self, role: str, on: str, *names: str) -> None:
        self.UpdateGrants(role=role, grant={"object": named(on), "deny": privileges(names)})

    def hand_over(self, what: str, user: str) -> None:
        self.SetOwner(object=named(what), owner={"name": user})

    def audit(self, **fields: object) -> list[Message]:
        """The audit lines so far that have these fields. Only the administrator's view has any."""
        lines = [json.loads(line) for line in self.growler.log.split("\n") if '"audit"' in line]
        return [line for line in lines if fields.items() <= line.items()]
