"""Types lines at the `growler` command."""

import json
import os
import pty
import shlex
import subprocess
from typing import Any

from tests.support.growler import PROGRAM, Growler
from tests.support.system import TIMEOUT_S


class Command:
    """Each method takes a line as a shell would, and then words that are passed as they are."""

    def __init__(self, growler: Growler) -> None:
        self.growler = growler

    def _run(self, line: str, words: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
        noun, *rest = [*shlex.split(line), *words]
        if noun == "catalog":
            return self.growler.catalog_command(*rest)
        return self.growler.command(noun, *rest)

    def __call__(self, line: str, *words: str) -> str:
        result = self._run(line, words)
        assert (result.returncode, result.stderr) == (0, ""), f"{line}: {result.stderr}"
        return result.stdout

    def json(self, line: str, *words: str) -> Any:
        return json.loads(self(line, *words, "--json"))

    def names(self, line: str, *words: str) -> list[str]:
        return [each.get("full_name", each.get("name")) for each in self.json(line, *words)]

    def refusal(self, exit_code: int, line: str, *words: str) -> str:
        result = self._run(line, words)
        assert (result.returncode, result.stdout) == (exit_code, ""), result.stderr
        return result.stderr

    def on_terminal(self, line: str, *words: str) -> str:
        """All that a terminal is sent, whether the command succeeds or not."""
        noun, *rest = [*shlex.split(line), *words]
        screen, device = pty.openpty()
        with subprocess.Popen(
            [PROGRAM, noun, f"--address={self.growler.grpc_address}", *rest],
            stdout=device,
            stderr=device,
        ) as process:
            os.close(device)
            sent = b""
            try:
                while piece := os.read(screen, 4096):
                    sent += piece
            except OSError:  # How Linux says that the other end has closed.
                pass
            os.close(screen)
            assert process.wait(TIMEOUT_S) >= 0
        return sent.decode().replace("\r\n", "\n")
