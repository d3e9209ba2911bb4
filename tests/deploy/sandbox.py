"""Runs a command as a container would, but on this machine's loopback and with its libraries.

Bubblewrap gives it a read-only root with only the image's programs, its own mounts, user and
process ids, and names that resolve from one file. So a command line runs as it was written.
"""

import contextlib
import json
import os
import secrets
import signal
import ssl
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path

from tests.support.growler import PROGRAM, SERVICES
from tests.support.system import TIMEOUT_S, find_program

PROGRAMS = {
    "growler": PROGRAM,
    **{
        f"growler-{name}": PROGRAM.parents[1] / "services" / name / f"growler-{name}"
        for name in SERVICES
    },
}
_UTILITIES = ("bash", "sh", "cmp", "cp", "openssl")
_KEPT_IN = {
    "AWS_EC2_METADATA_DISABLED": "true",  # Or a vendor with no key asks for the machine's identity.
    "GRPC_DNS_RESOLVER": "native",  # gRPC's own asks a name server, whatever nsswitch.conf says.
}


class Network:
    """Addresses of a loopback subnet of its own, so that fixed ports are free, and their names."""

    def __init__(self, folder: Path) -> None:
        self.etc = folder / "etc"
        self.etc.mkdir(parents=True)
        (self.etc / "nsswitch.conf").write_text("hosts: files\n")  # No name server is asked.
        (self.etc / "host.conf").write_text("multi on\n")
        prefix = f"127.{64 + secrets.randbelow(128)}.{secrets.randbelow(256)}"
        self._addresses = iter([f"{prefix}.{last}" for last in range(1, 255)])
        self.name({})

    def new_address(self) -> str:
        return next(self._addresses)

    def name(self, hosts: Mapping[str, Sequence[str]]) -> None:
        lines = [f"{address} {host}\n" for host in hosts for address in hosts[host]]
        (self.etc / "hosts.new").write_text("".join(["127.0.0.1 localhost\n", *lines]))
        (self.etc / "hosts.new").replace(self.etc / "hosts")


@dataclass
class Container:
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    read_only: Mapping[str, Path] = field(default_factory=dict)  # By where they are mounted.
    writable: Mapping[str, Path] = field(default_factory=dict)
    working_folder: str = "/"

    def words(self, network: Network) -> list[str]:
        words = [find_program("bwrap"), "--die-with-parent", "--unshare-pid", "--as-pid-1"]
        words += ["--unshare-user", "--uid", "65532", "--gid", "65532", "--cap-drop", "ALL"]
        words += ["--proc", "/proc", "--dev", "/dev", "--ro-bind", str(network.etc), "/etc"]
        for folder in "lib", "lib64":
            words += ["--ro-bind-try", f"/usr/{folder}", f"/usr/{folder}"]
        for folder in "bin", "lib", "lib64":
            words += ["--symlink", f"usr/{folder}", f"/{folder}"]
        for name, program in {**PROGRAMS, **{n: Path("/usr/bin", n) for n in _UTILITIES}}.items():
            words += ["--ro-bind", str(program.resolve()), f"/usr/bin/{name}"]
        for option, mounts in ("--ro-bind", self.read_only), ("--bind", self.writable):
            for target, source in mounts.items():
                words += [option, str(source), target]
        return [*words, "--remount-ro", "/", "--chdir", self.working_folder]

    def variables(self) -> dict[str, str]:
        return {"PATH": "/usr/bin", **_KEPT_IN, **self.environment}

    def run(self, network: Network, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.words(network), *self.command],
            env=self.variables(),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
        )


class Running:
    """A container in the background. It dies with the thread that started it."""

    def __init__(self, container: Container, network: Network, log: Path) -> None:
        reader, writer = os.pipe()
        with log.open("a") as output:
            self.process = subprocess.Popen(
                [*container.words(network), "--info-fd", str(writer), *container.command],
                env=container.variables(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[writer],
            )
        os.close(writer)
        with open(reader) as info:
            self._pid = json.loads(info.read())["child-pid"]

    def stop(self) -> int:
        """Sends SIGTERM until it ends, as process 1 ignores one that comes before it is set up."""
        for _ in range(int(TIMEOUT_S)):
            with contextlib.suppress(ProcessLookupError):
                if self.process.poll() is None:
                    os.kill(self._pid, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                return self.process.wait(1)
        self.process.kill()
        return self.process.wait()


def answers(address: str, port: int, path: str, *, tls: bool) -> bool:
    """An HTTP probe, which like a kubelet's checks no certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    connection = (
        HTTPSConnection(address, port, timeout=TIMEOUT_S, context=context)
        if tls
        else HTTPConnection(address, port, timeout=TIMEOUT_S)
    )
    with contextlib.closing(connection), contextlib.suppress(OSError, HTTPException):
        connection.request("GET", path)
        return connection.getresponse().status == 200
    return False
