"""`growler import` and `growler export`, and what the tests of both compare."""

import json
import re
import subprocess
from collections.abc import Mapping
from typing import Any

from tests.support.growler import Growler, run_growler
from tests.support.system import REPOSITORY


class Import:
    """One run, with --json. Objects are named `a:b.name`."""

    def __init__(
        self,
        growler: Growler,
        url: str,
        *flags: str,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        own = {"GROWLER_TOKEN": growler.token, **(environment or {})}
        address = f"--address={growler.grpc_address}"
        self.done = run_growler("import", address, url, "--json", *flags, environment=own)
        self.code = self.done.returncode
        self.stderr = self.done.stderr
        self.report = json.loads(self.done.stdout or '{"objects": []}')
        self.objects = {label(each): each for each in self.report["objects"]}

    @property
    def outcomes(self) -> dict[str, str]:
        """For a skipped object, the reason."""
        return {name: each.get("reason", each["outcome"]) for name, each in self.objects.items()}


def label(entry: Mapping[str, Any]) -> str:
    return ":".join(entry["namespace"]) + (f".{entry['name']}" if "name" in entry else "")


def export(growler: Growler, *flags: str) -> tuple[subprocess.CompletedProcess[str], Any]:
    done = growler.command("export", "--json", *flags)
    assert done.stdout, done.stderr
    return done, json.loads(done.stdout)


def documented_registration() -> str:
    """The program in docs/moving.md that registers an export's list elsewhere."""
    page = (REPOSITORY / "docs/moving.md").read_text()
    [program] = re.findall(r"(?s)```python\n(.*?)```", page)
    return str(program)
