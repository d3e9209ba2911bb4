"""Every relative link in the Markdown files leads to a file, and to a heading if it names one."""

import re
import subprocess
from urllib.parse import unquote

from tests.support.system import REPOSITORY


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    made = []
    for heading in re.findall(r"(?m)^#+ +(.*)", prose(page)):
        words = re.sub(r"\]\(.*?\)", "", heading).strip().lower()
        made.append(re.sub(r"[^\w\- ]", "", words).replace(" ", "-"))
    return {f"{a}-{n}" if (n := made[:i].count(a)) else a for i, a in enumerate(made)}


def broken_links(page, root):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in map("".join, re.findall(r'\]\(([^)\s]+)|\b(?:src|href)="([^"]+)', text)):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = (page.parent / path).resolve() if path else page
        exists = target.exists() and target.is_relative_to(root)
        if not exists or (anchor and anchor not in anchors(target)):
            yield f"{page.relative_to(root)}: {link}"


def test_every_link_resolves():
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.md"]
    names = subprocess.check_output(listing, cwd=REPOSITORY, text=True).splitlines()
    assert "README.md" in names
    assert [link for name in names for link in broken_links(REPOSITORY / name, REPOSITORY)] == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path.resolve() / "a.md"
    page.write_text(
        "# `growler up`, once\n## B\n## B\n```sh\n# comment\n[x](code.md)\n```\n"
        "[1](#growler-up-once) [2](a.md#b-1) [3](https://example.com/x)\n"
        "[4](#comment) [`5`](b.md) ![6](c.png) [7](a.md#b-2) [8](..)\n"
    )
    found = [link.removeprefix("a.md: ") for link in broken_links(page, page.parent)]
    assert found == ["#comment", "b.md", "c.png", "a.md#b-2", ".."]
