import os
import shutil
import subprocess

import pytest

from tests.package.terminal import Terminal
from tests.support.system import REPOSITORY


@pytest.fixture(scope="session", autouse=True)
def own_network():
    if "TEST_OWN_NETWORK" not in os.environ:
        pytest.fail("these tests use the default ports: run them with `tools/test package`")


@pytest.fixture(scope="session")
def clone_in(tmp_path_factory):
    """Has a terminal clone a repository of the working tree, with what is not committed yet."""
    origin = tmp_path_factory.mktemp("origin")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=REPOSITORY, text=True).split("\0"):
        if (REPOSITORY / name).is_file():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, origin / name)
    with Terminal(tmp_path_factory.mktemp("home")) as terminal:
        terminal.run(
            f"cd '{origin}' && git init --quiet && git add --all --force\n"
            "git -c user.name=test -c user.email=test@example.com commit --quiet --message=All"
        )
    # Only the first clone compiles everything, unless user.bazelrc names a cache that has it.
    bazelrc = (
        f"build --disk_cache={tmp_path_factory.mktemp('builds')}\n"
        f"try-import '{REPOSITORY}/user.bazelrc'\n"
    )
    return lambda terminal: terminal.clone(origin.as_uri(), bazelrc)


@pytest.fixture
def terminal(tmp_path):
    with Terminal(tmp_path.resolve() / "home") as terminal:
        yield terminal
