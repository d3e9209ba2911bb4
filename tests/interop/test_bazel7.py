"""Debian's Bazel is version 4. The same tree must build with version 7."""

import os
import subprocess

from tests.support.system import REPOSITORY, find_program

BUILD_TIMEOUT_S = 900
INSTALLED = REPOSITORY / ".cache/bazel7"


def test_the_tree_builds_with_bazel_7(tmp_path):
    bazel = [find_program(str(INSTALLED / "bin/bazel")), "--batch", f"--output_base={tmp_path}"]
    flags = ["--noenable_bzlmod", "--experimental_convenience_symlinks=ignore"]
    environment = {**os.environ, "JAVA_HOME": str(INSTALLED / "lib/jvm")}
    command = [*bazel, "build", *flags, "//..."]
    subprocess.run(command, cwd=REPOSITORY, env=environment, check=True, timeout=BUILD_TIMEOUT_S)

    growler = next(tmp_path.glob("execroot/*/bazel-out/*-fastbuild/bin/cli/growler"))
    assert subprocess.check_output([growler, "--version"], text=True).startswith("growler ")
