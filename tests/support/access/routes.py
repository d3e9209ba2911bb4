"""Finds every HTTP route, and follows any of them as any caller."""

from collections.abc import Callable, Mapping
from typing import Any

from tests.support.access.outcomes import NOT_DROPPED, OK, Outcomes, Refusal
from tests.support.access.world import Row, World

_CODES = {"UNAUTHENTICATED": 401, "PERMISSION_DENIED": 403}


def route(
    method: str,
    pattern: str,
    outcomes: Outcomes,
    body: Any = None,
    *,
    at: Mapping[str, str],
    query: str = "",
    headers: Mapping[str, str] | None = None,
    code: int = 200,
    changes: bool = False,
    case: str = "",
    shows: Callable[[World, Any], Any] | None = None,
) -> Row:
    """`at` fills the pattern. `code` is that of a success, and `shows` makes an outcome of it."""

    def send(world: World, caller: str, content: Any) -> Any:
        reply = world.growler.acting_as(world.keys.get(caller)).http(
            method, pattern.format_map(at), params=query, json=content, headers=headers
        )
        if reply.status_code != code:
            reason = reply.headers.get("Growler-Reason", "")
            is_usual = reply.status_code == _CODES.get(reason, 404)
            return Refusal(reason if is_usual else f"{reply.status_code} {reply.text}")
        if method == "DELETE" and code == 200 and not reply.json()["dropped"]:
            return NOT_DROPPED
        return OK if shows is None else shows(world, reply.json())

    return Row(f"{method} {pattern}", case, outcomes, body, send, changes)


def served_routes(world: World, index: str) -> set[str]:
    return set(world.growler.http("GET", index).json()["routes"])
