"""What the server writes for one append, in each mode, to a short and to a long history."""

from tests.bench import commit_size
from tests.bench.report import Figure, Section
from tests.bench.rig import Rig

APPENDS = 11
HISTORIES = (10, 10_000)


def measure(rig: Rig) -> list[Section]:
    """Each append is a round."""
    section = Section("Bytes for each commit, to a format 2 table in a folder")
    for mode, writer in commit_size.CASES:
        for at in HISTORIES:
            with rig.growler("folder") as growler:
                cost = commit_size.measure(growler, mode, writer, version=2, at=at, runs=APPENDS)
            case = f"{'pointer' if mode == 'pointer' else 'inline'}, {writer}, {at:,} snapshots"
            section.figures += [
                Figure(f"{case}: added to the root", "B", list(map(float, cost.root_bytes))),
                Figure("  writes", "", [cost.writes]),
                Figure("  other bytes", "B", [round(cost.other_bytes)]),
            ]
    return [section]
