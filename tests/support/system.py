"""Paths, ports, programs and waiting."""

import contextlib
import itertools
import os
import random
import shutil
import signal
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

REPOSITORY = Path(__file__).resolve().parents[2]
# Only so that a hang ends. No test depends on how long something takes.
TIMEOUT_S = 60.0

_CLOUD_PREFIXES = (
    *("AWS_", "AZURE_", "IDENTITY_", "ALIBABA_", "OSS_"),
    *("GOOGLE_", "GCE_", "CLOUDSDK_", "STORAGE_EMULATOR_", "HADOOP_", "KRB5"),
    *("MINIO_", "PYICEBERG_", "GROWLER_"),
)
# Below those that Linux gives to outgoing connections, which could take one before its server
# starts. Even, to leave room for `and_next`, and in an order of this process's own.
_PORTS = itertools.cycle(random.SystemRandom().sample(range(20000, 32000, 2), 6000))
_T = TypeVar("_T")


def isolate_environment() -> None:
    """Keeps this process and its children away from the developer's clouds and proxies."""
    for name in list(os.environ):
        if name.startswith(_CLOUD_PREFIXES):
            del os.environ[name]
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Under nohup, children would ignore it too.
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AZURE_TOKEN_CREDENTIALS="EnvironmentCredential",  # No managed identity.
        ALIBABA_CLOUD_ECS_METADATA_DISABLED="true",
        CLOUDSDK_CONFIG=os.devnull,
        # Else gRPC's threads start again in a forked child, and may abort it before it execs.
        GRPC_ENABLE_FORK_SUPPORT="false",
        NO_GCE_CHECK="true",
        no_proxy="127.0.0.1,localhost",
    )


def find_program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise FileNotFoundError(f"{name} is not on PATH; `tools/test interop` installs it")
    return path


def free_port(*, and_next: bool = False) -> int:
    """A port that was free just now. Where a program can pick its own, give it 0 instead."""

    def attempt() -> int | None:
        port = next(_PORTS)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if and_next:
                socket.create_server(("127.0.0.1", port + 1)).close()
            return port
        return None

    return wait_for(attempt, "a free port")


def wait_for(probe: Callable[[], _T | None], what: str) -> _T:
    """Calls `probe` until it gives something true, and returns that."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return found


def is_running(pid: int) -> bool:
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return False
    return state not in "ZX"


def listening_port(pid: int) -> int:
    """The one TCP port that a process listens on."""
    sockets = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            sockets.add(os.readlink(descriptor))
    tables = Path(f"/proc/{pid}/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    [address] = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    return int(address.rpartition(":")[2], 16)


def files_under(folder: Path) -> dict[str, bytes]:
    """Every file's contents, by its relative path: for showing that nothing changed."""
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def waits_for_lock(pid: int) -> bool:
    rows = [line.split() for line in Path("/proc/locks").read_text().splitlines()]
    return any(row[1] == "->" and row[5] == str(pid) for row in rows)


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _status(pid: int, field: str) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"\n{field}:")[2].split()[0])


def resident_mib(pid: int) -> float:
    return _status(pid, "VmRSS") / 1024


def peak_mib(pid: int) -> float:
    """The most that has been resident since the process started."""
    return _status(pid, "VmHWM") / 1024


def thread_count(pid: int) -> int:
    return _status(pid, "Threads")


def descriptor_count(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))
