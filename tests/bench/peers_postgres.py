"""A private PostgreSQL cluster on loopback, from Debian's programs."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tests.support.system import TIMEOUT_S, free_port, wait_for

_INSTALLED = Path("/usr/lib/postgresql")
_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "on",
    "synchronous_commit": "on",
    # So that no checkpoint starts during a run.
    "max_wal_size": "8GB",
    "checkpoint_timeout": "1h",
}


def _programs() -> Path:
    servers = list(_INSTALLED.glob("*/bin/postgres"))
    if not servers:
        raise FileNotFoundError(f"{_INSTALLED} has no server; `tools/bench` installs one")
    return max(servers, key=lambda server: float(server.parents[1].name)).parent


class Postgres:
    user = "peer"

    def __init__(self, log: Path) -> None:
        self._programs = _programs()
        self._log = log
        self._process: subprocess.Popen[bytes] | None = None
        self._port = free_port()
        self.version = self._programs.parent.name
        self.url = f"jdbc:postgresql://127.0.0.1:{self._port}/postgres?sslmode=disable"
        self.password = secrets.token_hex(16)
        # PostgreSQL refuses to run as root, and another user can't enter root's temporary folders.
        self._folder = Path(tempfile.mkdtemp(prefix="growler-bench-postgres-"))
        self._data = self._folder / "data"
        self._launch: dict[str, Any] = {"cwd": self._folder, "stdin": subprocess.DEVNULL}
        if os.geteuid() == 0:
            shutil.chown(self._folder, "postgres", "postgres")
            self._launch.update(user="postgres", group="postgres", extra_groups=[])
        password_file = self._folder / "password"
        password_file.write_text(self.password)
        password_file.chmod(0o644)
        options = [f"--username={self.user}", f"--pwfile={password_file}", "--auth=md5"]
        subprocess.run(
            [self._programs / "initdb", *options, "--locale=C", "--encoding=UTF8", self._data],
            stdout=subprocess.DEVNULL,
            check=True,
            **self._launch,
        )

    def start(self) -> None:
        settings = [f"--{name}={value}" for name, value in _SETTINGS.items()]
        command = [f"{self._programs}/postgres", "-D", str(self._data), f"--port={self._port}"]
        with self._log.open("ab") as log:
            process: subprocess.Popen[bytes] = subprocess.Popen(
                [*command, *settings], stderr=log, **self._launch
            )
        self._process = process

        def is_ready() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"PostgreSQL ended:\n{self._log.read_text()}")
            status = self._data / "postmaster.pid"  # What pg_ctl watches, though only every 100 ms.
            return status.exists() and "ready" in status.read_text().split()

        wait_for(is_ready, "PostgreSQL")

    def stop(self) -> None:
        if self._process:
            self._process.send_signal(signal.SIGINT)  # Doesn't wait for clients to leave.
            self._process.wait(TIMEOUT_S)
            self._process = None

    def remove(self) -> None:
        shutil.rmtree(self._folder)

    def pids(self) -> list[int]:
        if not self._process:
            return []
        pid = self._process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text()
        return [pid, *map(int, children.split())]
