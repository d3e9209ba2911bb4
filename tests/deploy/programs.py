"""Other people's programs, kept from the developer's own cluster, settings and proxies."""

import contextlib
import ipaddress
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from tests.support.system import TIMEOUT_S, find_program


def run(
    home: Path, *command: str, stdin: str = "", environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """helm and kubectl know only the cluster in `home`/.kube/config."""
    return subprocess.run(
        [find_program(command[0]), *command[1:]],
        env={"HOME": str(home), "PATH": os.environ["PATH"], **(environment or {})},
        input=stdin,
        capture_output=True,
        text=True,
        timeout=5 * TIMEOUT_S,
    )


def output_of(result: subprocess.CompletedProcess[str]) -> str:
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def _addresses_of(pid: int) -> set[ipaddress.IPv4Address | ipaddress.IPv6Address]:
    """Both ends of each of its sockets, but for the far end of one that only listens."""
    sockets = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            sockets.add(os.readlink(descriptor))
    tables = [*Path(f"/proc/{pid}/net").glob("tcp*"), *Path(f"/proc/{pid}/net").glob("udp*")]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    ends = [end for row in rows if f"socket:[{row[9]}]" in sockets for end in row[1:3]]
    found = set()
    for text in (end.partition(":")[0] for end in ends if not end.endswith(":0000")):
        words = [int(text[at : at + 8], 16) for at in range(0, len(text), 8)]
        found.add(ipaddress.ip_address(b"".join(each.to_bytes(4, sys.byteorder) for each in words)))
    return found


@contextlib.contextmanager
def server(home: Path, *command: str) -> Iterator[None]:
    """It must last until the end, and then have sockets on loopback and nowhere else."""
    log = home / f"{command[0]}.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [find_program(command[0]), *command[1:]],
            cwd=home,
            env={"HOME": str(home)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        yield
        assert process.poll() is None, log.read_text()
        addresses = _addresses_of(process.pid)
        assert addresses and all(each.is_loopback for each in addresses), (command[0], addresses)
    finally:
        process.kill()
        process.wait(TIMEOUT_S)
