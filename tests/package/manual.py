"""Follows a page of the manual as a reader would.

A block of `sh` goes to the shell, and one of `python` runs as a program. A block of `text` is what
the block before it prints, where `…` stands for anything within a line.
"""

import itertools
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

from tests.package.terminal import Terminal
from tests.support.system import REPOSITORY

_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
_SERVER = re.compile(r"^[^#]*\bgrowler up\b")
# These are the steps of CI itself, or the benchmarks.
_CHECK = re.compile(r"^(tools/(?:test|lint|bench))\b *([a-z]*)")
_BEYOND_THE_TEST = re.compile(r"^\s*(sudo|apt|apt-get|dpkg|systemctl|docker|helm|kubectl)\b", re.M)


@dataclass(frozen=True)
class Block:
    language: str
    text: str


def blocks_of(page: str) -> list[Block]:
    found = _BLOCK.findall((REPOSITORY / page).read_text())
    return [Block(language, textwrap.dedent(text)) for _, language, text in found]


def _fill_in(terminal: Terminal, script: str) -> str:
    """`NAME=…` is the reader's own value, which a test gives as the variable READERS_NAME."""
    return re.sub(r"(\w+)=…", lambda m: f"{m[1]}={terminal.variables['READERS_' + m[1]]}", script)


def _check_exists(tool: str, suite: str) -> None:
    assert (REPOSITORY / tool).exists()
    if tool == "tools/test" and suite not in ("", "interop"):
        assert (REPOSITORY / f"tools/suites/{suite}.sh").exists()


def _run_shell(terminal: Terminal, script: str) -> str:
    assert not _BEYOND_THE_TEST.search(script), f"this would change the machine:\n{script}"
    lines = _fill_in(terminal, script).replace("\\\n", "").splitlines()
    output = ""
    for pattern, group in itertools.groupby(
        lines, lambda line: next((p for p in (_SERVER, _CHECK) if p.search(line)), None)
    ):
        if pattern is None:
            output += terminal.run("\n".join(group))
            continue
        for line in group:
            if check := _CHECK.search(line):
                _check_exists(*check.groups())
            else:
                output += terminal.serve(line)
    return output


def _check_output(expected: str, output: str) -> None:
    """Columns may be wider or narrower than the page shows them."""
    words = r"[^\n]*?".join(map(re.escape, re.sub(r" +", " ", expected).split("…")))
    assert re.search(f"(?m)^{words}", re.sub(r" +", " ", output)), f"{expected}is not in:\n{output}"


def follow(terminal: Terminal, blocks: Iterable[Block]) -> str:
    """Returns all that was printed."""
    outputs: list[str] = []
    for block in blocks:
        if block.language == "sh":
            outputs.append(_run_shell(terminal, block.text))
        elif block.language == "python":
            outputs.append(terminal.run("python -", block.text))
        else:
            assert block.language == "text", f"nothing runs a block of {block.language!r}"
            _check_output(block.text, outputs[-1])
    return "".join(outputs)


def quick_start_program() -> Block:
    return next(block for block in blocks_of("README.md") if block.language == "python")


# What that program prints.
QUICK_START_ROWS = "[{'beer': 'stout', 'pints': 3}, {'beer': 'saison', 'pints': 5}]\n"
