"""Iceberg's REST Compatibility Kit. docs/compatibility.md repeats these counts."""

import subprocess
from collections import Counter
from pathlib import Path

import pytest

from tests.support.iceberg_rest import MODES
from tests.support.java import QUICK_START, JavaProject

# It moves metadata.json away and expects a load to fail, but an inline table doesn't need the file.
NEEDS_POINTER = "testLoadTableWithMissingMetadataFile"
# These need a namespace with no levels, which a REST path can't name.
SKIPPED = [
    "createAndDropEmptyNamespace",
    "listNamespacesWithEmptyNamespace",
    "listTablesInEmptyNamespace",
    "listViewsInEmptyNamespace",
    "namespacePropertiesOnEmptyNamespace",
]


@pytest.mark.parametrize("mode", ["pointer", "inline", "inline-manifests"])
def test_the_kit_passes(growler, tmp_path, mode):
    assert growler.catalog_command("set", "main", *MODES[mode]).returncode == 0
    excluded = [] if mode == "pointer" else [NEEDS_POINTER]
    settings = {
        "uri": growler.iceberg_url,
        "warehouse": "main",
        "java.io.tmpdir": tmp_path,
        "rck.local": "false",
        "rck.requires-namespace-create": "true",
        "rck.supports-names-with-dot": "true",
    }
    options = [*QUICK_START, *(f"-D{key}={value}" for key, value in settings.items())]
    project = JavaProject(Path(__file__).parent / "iceberg_java")
    command = project.command("Kit", *excluded, options=options)
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=600, check=True)

    results = [line.split(maxsplit=2) for line in done.stdout.splitlines()]
    assert [name for outcome, _, name in results if outcome == "FAILED"] == []
    assert sorted(name for outcome, _, name in results if outcome == "SKIPPED") == SKIPPED
    passed = Counter(suite for outcome, suite, _ in results if outcome == "PASSED")
    assert passed == {"Tables": 105 - len(excluded), "Views": 50}
