"""Where Growler differs from the reference on purpose. docs/compatibility.md gives the reasons."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.iceberg_rest import Json


@dataclass
class Outcome:
    status: int
    message: str = ""
    metadata: Json = field(default_factory=dict)

    def says(self, status: int, pattern: str) -> bool:
        return self.status == status and re.search(pattern, self.message) is not None


@dataclass
class Exchange:
    request: Json
    theirs: Outcome
    ours: Outcome
    ours_is_unchanged: bool

    def updates(self, action: str) -> list[Json]:
        return [each for each in self.request.get("updates", []) if each.get("action") == action]

    def differs_only_in(self, *members: str) -> bool:
        theirs, ours = self.theirs.metadata, self.ours.metadata
        differing = {key for key in theirs | ours if theirs.get(key) != ours.get(key)}
        return bool(theirs and ours) and differing <= set(members)


def _invalid_request(it: Exchange) -> bool:
    return it.theirs.status in (406, 500) and it.ours.status == 400


def _two_faults(it: Exchange) -> bool:
    if it.theirs.status == 409:
        return it.ours.says(400, "Invalid set-snapshot-ref: .* must be greater than 0")
    if it.theirs.says(500, "For input string"):  # In a property of the table that is there.
        return it.ours.says(409, "table already exists")
    while_parsing = "<title>.*(Invalid added-rows|Invalid first-row-id|Illegal base64)"
    return it.theirs.says(500, while_parsing) and it.ours.status == 409


def _last_added(it: Exchange) -> bool:
    refusals = {
        "add-schema": "Cannot set last added schema",
        "add-spec": "Cannot set last added spec",
        "add-sort-order": "Cannot set last added sort order",
        "add-view-version": "Cannot set last version id",
    }
    return any(it.updates(add) and it.theirs.says(400, text) for add, text in refusals.items())


def _unknown_snapshots(it: Exchange) -> bool:
    return it.theirs.says(400, "arraySize cannot be negative")


def _removed_layouts(it: Exchange) -> bool:
    actions = " ".join(str(update.get("action")) for update in it.request.get("updates", []))
    schemas = "remove-schemas .*(add|set-current)-schema"
    specs = "remove-partition-specs .*(add|set-default)-spec"
    if it.theirs.status == it.ours.status:
        layout = ("schemas", "partition-specs", "last-column-id", "last-partition-id")
        if not it.differs_only_in(*layout):
            return False
    return re.search(f"{schemas}|{specs}", actions) is not None


def _uuid(it: Exchange) -> bool:
    return it.ours.says(400, "Cannot reassign the UUID of an existing table")


def _sequence_numbers(it: Exchange) -> bool:
    added = [update["snapshot"] for update in it.updates("add-snapshot")]
    if it.ours.says(400, r"sequence-number \(cannot be negative\)|Sequence number must be 0 in v1"):
        return any(snapshot.get("sequence-number", 0) != 0 for snapshot in added)
    if all("parent-snapshot-id" in snapshot for snapshot in added):
        return False
    if it.differs_only_in("last-sequence-number"):
        member = "last-sequence-number"
        return bool(it.theirs.metadata[member] < it.ours.metadata[member])
    if len(added) > 1 and it.ours.says(409, "older than last sequence number"):
        return it.theirs.status == 200
    went_down = "Invalid snapshot with sequence number .* greater than last"
    return it.ours.status == 200 and it.theirs.says(it.theirs.status, went_down)


def _operations(it: Exchange) -> bool:
    return it.ours.says(400, "Unknown operation 'merge'")


def _no_change(it: Exchange) -> bool:
    only_expired = it.differs_only_in("versions", "version-log") and all(
        version in it.ours.metadata["versions"] for version in it.theirs.metadata["versions"]
    )
    return it.ours_is_unchanged and (only_expired or it.theirs.says(500, "For input string"))


DIFFERENCES: dict[str, Callable[[Exchange], bool]] = {
    "Invalid requests": _invalid_request,
    "Two faults": _two_faults,
    "Last added": _last_added,
    "Unknown snapshots": _unknown_snapshots,
    "Removed layouts": _removed_layouts,
    "Table UUID": _uuid,
    "Sequence numbers": _sequence_numbers,
    "Operations": _operations,
    "No change": _no_change,
}


def explain(it: Exchange, context: str) -> str | None:
    """None if they agree, or else the difference's name. Fails if it is none of these."""
    if (it.theirs.status, it.theirs.metadata) == (it.ours.status, it.ours.metadata):
        return None
    for name, applies in DIFFERENCES.items():
        if applies(it):
            return name
    raise AssertionError(f"{context}\nreference: {it.theirs}\nGrowler: {it.ours}")
