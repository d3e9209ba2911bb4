"""The pages that make promises name a test for each."""

import re

import pytest

from tests.support.system import REPOSITORY


def defined(pattern, files):
    sources = "".join(path.read_text() for path in REPOSITORY.glob(files))
    return set(re.findall(pattern, sources, re.MULTILINE))


@pytest.mark.parametrize(
    ("page", "name"), [("security", r"`(test_\w+)`"), ("guarantees", r"`([a-z]+_\w+)`")]
)
def test_each_test_that_a_page_names_exists(page, name):
    named = set(re.findall(name, (REPOSITORY / f"docs/{page}.md").read_text()))
    existing = defined(r"^def (test_\w+)", "tests/**/test_*.py")
    existing |= defined(r"^TEST\((\w+)", "tests/unit/**/*.c")
    assert named
    assert named - existing == set()
