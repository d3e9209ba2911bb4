"""The chart, with values as a dict."""

import json
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from tests.deploy.programs import output_of, run
from tests.support.system import REPOSITORY

CHART = REPOSITORY / "deploy/helm/growler"
REQUIRED = {"store": "s3://bucket/lake", "image": {"repository": "registry.example/growler"}}
Resource = dict[str, Any]


def helm_with(
    home: Path, values: Mapping[str, Any], *words: str
) -> subprocess.CompletedProcess[str]:
    """The chart and the values come after the words."""
    text = json.dumps({**REQUIRED, **values})
    return run(home, "helm", *words, str(CHART), "--values=-", stdin=text)


def render(home: Path, values: Mapping[str, Any], namespace: str = "lake") -> dict[str, Resource]:
    """By keys such as "Deployment/catalog"."""
    text = output_of(helm_with(home, values, "template", f"--namespace={namespace}", "growler"))
    return {
        f"{each['kind']}/{each['metadata']['name'].removeprefix('growler-')}": each
        for each in yaml.safe_load_all(text)
        if each
    }


def from_the_readme(start: str) -> Resource:
    """The block of YAML that begins so."""
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "deploy/README.md").read_text())
    [block] = [each for each in blocks if each.startswith(start)]
    return dict(yaml.safe_load(block))


def selects(selector: Mapping[str, str], pod: Resource) -> bool:
    return bool(selector.items() <= pod["metadata"]["labels"].items())
