"""docs/security.md names a test for each claim."""

import re

from tests.support.system import REPOSITORY


def test_each_test_that_the_page_names_exists():
    named = set(re.findall(r"`(test_\w+)`", (REPOSITORY / "docs/security.md").read_text()))
    sources = "".join(path.read_text() for path in REPOSITORY.glob("tests/**/test_*.py"))
    assert named
    assert named - set(re.findall(r"^def (test_\w+)", sources, re.MULTILINE)) == set()
