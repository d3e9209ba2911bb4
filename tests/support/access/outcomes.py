"""The callers, and what each is to get from a call."""

from typing import Any

# From the least trusted to the most.
CALLERS = (
    "anonymous",  # Sends no token.
    "stranger",  # Has an API key, and is no user of the metalake.
    "unprivileged",  # A user with no role.
    "visitor",  # May use catalogs and schemas, and nothing in them.
    "reader",  # May also read all that is in them.
    "writer",  # May also create and write there, and attach tags and policies.
    "owner",  # May create catalogs, roles, tags and policies, and so owns those of the tests.
    "steward",  # Owns the metalake.
    "root",  # An administrator.
)

Outcomes = dict[str, Any]


class Refusal(str):
    """The reason for which a call failed. Any other outcome is a success."""


OK = "OK"
UNKNOWN = Refusal("UNAUTHENTICATED")
DENIED = Refusal("PERMISSION_DENIED")
NO_METALAKE = Refusal("METALAKE_NOT_FOUND")
NO_CATALOG = Refusal("CATALOG_NOT_FOUND")
NO_TABLE = Refusal("TABLE_NOT_FOUND")
NO_VIEW = Refusal("VIEW_NOT_FOUND")
NO_FILESET = Refusal("FILESET_NOT_FOUND")
NO_MODEL = Refusal("MODEL_NOT_FOUND")
NO_VERSION = Refusal("MODEL_VERSION_NOT_FOUND")
NO_DEFINITION = Refusal("DEFINITION_NOT_FOUND")
NO_KEY = Refusal("API_KEY_NOT_FOUND")
NOT_DROPPED = Refusal("dropped: false")  # How Gravitino says that there was nothing to drop.


def ladder(**steps: Any) -> Outcomes:
    """An outcome holds for the caller that it names, and for each later one up to the next step."""
    assert steps.keys() <= set(CALLERS), steps
    outcomes, current = {}, UNKNOWN
    for caller in CALLERS:
        outcomes[caller] = current = steps.get(caller, current)
    return outcomes


def in_metalake(**steps: Any) -> Outcomes:
    return ladder(stranger=NO_METALAKE, **steps)


def in_catalog(**steps: Any) -> Outcomes:
    return in_metalake(unprivileged=NO_CATALOG, **steps)


def reading(hidden: Refusal) -> Outcomes:
    return in_catalog(visitor=hidden, reader=OK)


def writing(hidden: Refusal) -> Outcomes:
    return in_catalog(visitor=hidden, reader=DENIED, writer=OK)


def owning(hidden: Refusal) -> Outcomes:
    return in_catalog(visitor=hidden, reader=DENIED, owner=OK)


def listing(name: str) -> Outcomes:
    return in_catalog(visitor=[], reader=[name])


def vending(hidden: Refusal) -> Outcomes:
    return in_catalog(visitor=hidden, reader="read-only", writer="read-write")


def own_name(**steps: Any) -> Outcomes:
    """Each caller that has proved who it is sees just itself, but for `steps`."""
    return ladder(**{caller: [caller] for caller in CALLERS[1:]} | steps)


OPEN = ladder(anonymous=OK)
CLOSED = ladder(anonymous=DENIED)
AUTHENTICATED = ladder(stranger=OK)
ADMINISTERING = ladder(stranger=DENIED, root=OK)

SEEING_METALAKE = in_metalake(unprivileged=OK)
CREATING_IN_METALAKE = in_metalake(unprivileged=DENIED, owner=OK)
OWNING_METALAKE = in_metalake(unprivileged=DENIED, steward=OK)
LISTING_METALAKES = ladder(
    stranger=[],
    unprivileged=["lake", "signed", "vended"],
    root=["default", "lake", "signed", "vended"],
)
LISTING_CATALOGS = in_metalake(unprivileged=[], visitor=["c"])

# These hold for a catalog and for a namespace alike.
SEEING_CATALOG = in_catalog(visitor=OK)
CREATING = in_catalog(visitor=DENIED, writer=OK)
OWNING_CATALOG = in_catalog(visitor=DENIED, owner=OK)
LISTING_NAMESPACES = in_catalog(visitor=["db", "empty"])

MANAGING_MEMBER = in_metalake(unprivileged=NO_DEFINITION, steward=OK)
OWNING_ROLE = in_metalake(unprivileged=NO_DEFINITION, owner=OK)
LISTING_USERS = own_name(
    stranger=NO_METALAKE,
    **dict.fromkeys(["steward", "root"], sorted(["guest", *CALLERS[2:-1]])),
)
LISTING_GROUPS = in_metalake(unprivileged=[], steward=["team"])
LISTING_ROLES = own_name(
    stranger=NO_METALAKE,
    unprivileged=[],
    owner=["owner", "spare"],
    **dict.fromkeys(["steward", "root"], sorted(["spare", *CALLERS[3:-2]])),
)
LISTING_GRANTEES = in_catalog(visitor=NO_TABLE, reader=[], owner=["spare"])

# A label is a tag or a policy.
SEEING_LABEL = in_metalake(unprivileged=NO_DEFINITION, writer=OK)
OWNING_LABEL = in_metalake(unprivileged=NO_DEFINITION, writer=DENIED, owner=OK)
LISTING_LABELS = in_metalake(unprivileged=[], writer=["attached", "loose"])
FINDING = in_metalake(unprivileged=NO_DEFINITION, writer=["c.db.t"])
ATTACHING = in_catalog(visitor=NO_TABLE, reader=NO_DEFINITION, writer=OK)
