"""Growler built against conda-forge's libgrpc passes the end-to-end tests that lean on gRPC."""

import os
import re
import subprocess
import sys

import pytest

from tests.package.terminal import BUILD_TIMEOUT_S, Terminal
from tests.support.system import REPOSITORY

LIBGRPC = REPOSITORY / ".cache/libgrpc"


@pytest.fixture(scope="module")
def programs(clone_in, tmp_path_factory):
    with Terminal(tmp_path_factory.mktemp("builder").resolve()) as builder:
        clone_in(builder)
        builder.run(f"tools/install --prefix ~/prefix --libgrpc {LIBGRPC}")
    return builder.home / "prefix/bin"


def test_every_program_loads_that_libgrpc(programs):
    loaded = subprocess.check_output(["ldd", *programs.iterdir()], text=True)
    found = re.findall(r"libgrpc\.so\S* => (\S+)", loaded)
    assert list(map(os.path.realpath, found)) == [str((LIBGRPC / "lib/libgrpc.so").resolve())] * 4


@pytest.mark.parametrize(
    "tests",
    [
        "test_transactions.py",
        "test_watch.py",
        "test_vending.py",
        "security/test_deployments.py",
        "security/test_vendor_limits.py",
        "limits/test_overload.py",
        "limits/test_stopping.py",
    ],
)
def test_it_passes(programs, tests, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "pytest", "--quiet", f"--basetemp={tmp_path}", f"tests/e2e/{tests}"],
        cwd=REPOSITORY,
        env={**os.environ, "TEST_GROWLER": str(programs / "growler")},
        check=True,
        timeout=BUILD_TIMEOUT_S,
    )
