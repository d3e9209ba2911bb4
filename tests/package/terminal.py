"""A new user's shell, with an empty home folder."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

# Any command may have to build everything first.
BUILD_TIMEOUT_S = 1800


class Terminal:
    """Keeps its folder and its variables from one command to the next."""

    def __init__(self, home: Path) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self.home = self.folder = home
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith("XDG_")}
        self.variables["HOME"] = str(home)
        # So `pip install` succeeds if, and only if, the tests' environment has what it names.
        self.variables["PIP_NO_INDEX"] = "1"
        self.put_on_path(Path(sys.executable).parent)
        self._server: subprocess.Popen[bytes] | None = None
        self._clones: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.ExitStack() as stack:
            stack.callback(self.delete_clones)
            self.stop_server()

    def put_on_path(self, folder: Path) -> None:
        self.variables["PATH"] = f"{folder}:{self.variables['PATH']}"

    def attempt(self, script: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["bash", "-ae", "-o", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.variables,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=BUILD_TIMEOUT_S,
        )

    def run(self, script: str, stdin: str = "") -> str:
        """Returns the standard output of commands that must all succeed."""
        result = self.attempt(f"{script}\nprintf '\\0'; env -0", stdin)
        assert result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}"
        output, *variables, _ = result.stdout.split("\0")
        self.variables = dict(variable.split("=", 1) for variable in variables)
        self.folder = Path(self.variables["PWD"])
        return output

    def serve(self, command: str) -> str:
        """Runs `growler up` as in a second window, in place of the last. Returns its greeting."""
        self.stop_server()
        log = self.home / "server.log"
        with log.open("w") as output:
            self._server = subprocess.Popen(
                ["bash", "-c", command],
                cwd=self.folder,
                env=self.variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        deadline = time.monotonic() + BUILD_TIMEOUT_S
        while "Vendor gRPC" not in log.read_text():
            assert self._server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        return log.read_text()

    def stop_server(self) -> None:
        server, self._server = self._server, None
        if server is not None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
            assert server.wait(BUILD_TIMEOUT_S) == 0, (self.home / "server.log").read_text()

    def clone(self, url: str, bazelrc: str) -> None:
        """Goes into a new clone. Its Bazel keeps all of its output under this home."""
        (self.home / ".bazelrc").write_text(bazelrc)
        self.run(f"git clone --quiet '{url}' clone && cd clone")
        self._clones.append(self.folder)

    def delete_clones(self) -> None:
        """With their Bazel servers and all that those built."""
        while self._clones:
            self.folder = self._clones.pop()
            self.run("bazel shutdown")
            assert (self.folder / "bazel-out").resolve().is_relative_to(self.home)
            shutil.rmtree(self.folder)
            shutil.rmtree(self.home / ".cache/bazel")
            self.folder = self.home
