"""The help, whose examples are run, and completion."""

import os
import re
import subprocess

import pytest

from tests.support.command import Command
from tests.support.growler import PROGRAM, run_growler
from tests.support.system import REPOSITORY, TIMEOUT_S, find_program

OBJECTS = ["metalake", "catalog", "namespace", "table", "view", "fileset", "model", "model-version"]
ACCESS = ["admin", "key", "user", "group", "role", "grant", "tag", "policy", "object"]
NOUNS = [*OBJECTS, "credentials", "undrop", *ACCESS]


def candidates(*words):
    result = run_growler("completion", "candidates", "--", *words)
    assert result.returncode == 0, result.stderr
    return [line.partition("\t")[0] for line in result.stdout.splitlines()]


def examples(noun):
    text = run_growler("help", noun).stdout.partition("\nExamples:\n")[2].partition("\n\n")[0]
    return [line.strip() for line in text.replace("\\\n", "").splitlines()]


def test_every_command_has_an_example():
    assert set(NOUNS) < set(candidates(""))
    assert [noun for noun in candidates("") if not examples(noun)] == []


@pytest.mark.parametrize("noun", NOUNS)
def test_the_examples_work(root, noun):
    root.create_tables("sales", "orders")
    root.define("analysts", role={})
    assert examples(noun)
    for line in examples(noun):
        assert Command(root.growler)(line.removeprefix("growler ")), line


def test_the_manual_has_every_action():
    manual = (REPOSITORY / "docs/command.md").read_text()
    for noun in NOUNS:
        [row] = re.findall(rf"(?m)^\| `{noun}` \|.*", manual)
        assert [action for action in candidates(noun, "") if f"`{action}`" not in row] == [], noun


def test_candidates_suit_the_action():
    assert candidates("mod") == ["model", "model-version"]
    assert candidates("table", "s") == ["show", "schema", "snapshots", "set"]
    assert candidates("table", "drop", "--p") == ["--purge", "--plaintext"]
    assert candidates("table", "create", "--p") == ["--partition-by", "--plaintext"]
    assert candidates("table", "--catalog", "") == []


def test_bash_completes():
    script = """
        growler() { "$0" "$@"; }
        source <(growler completion bash)
        COMP_WORDS=(growler grant re) COMP_CWORD=2
        _growler growler re grant
        echo "${COMPREPLY[@]}"
    """
    done = subprocess.run(
        ["bash", "-c", script, PROGRAM], capture_output=True, text=True, timeout=TIMEOUT_S
    )
    assert (done.stdout, done.stderr) == ("revoke\n", "")


def test_fish_completes():
    script = "growler completion fish | source; complete --do-complete 'growler grant re'"
    done = subprocess.run(
        [find_program("fish"), "--no-config", "-c", script],
        env={**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
    )
    assert (done.stdout, done.stderr) == ("revoke\tUndoes either.\n", "")


def test_zsh_completes(tmp_path):
    """zsh completes only on a terminal, so a second one is typed at. It runs the finished line."""
    (tmp_path / ".zshrc").write_text(
        "autoload compinit; compinit -u -D; source <(growler completion zsh)\n"
    )
    script = r"""
        zmodload zsh/zpty
        zpty shell zsh --no-globalrcs -i
        zpty -w shell $'growler grant rev\t\C-aecho >typed \C-e; exit'
        while zpty -r shell line; do :; done
    """
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    subprocess.run(
        [find_program("zsh"), "-f", "-c", script],
        cwd=tmp_path,
        env={**os.environ, "PATH": path, "ZDOTDIR": str(tmp_path), "EDITOR": "", "VISUAL": ""},
        timeout=TIMEOUT_S,
    )
    assert (tmp_path / "typed").read_text() == "growler grant revoke\n"
