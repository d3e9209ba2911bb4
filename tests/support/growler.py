"""Runs `growler up` as a user does, and talks to it."""

import contextlib
import copy
import os
import re
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Self

import grpc
import requests
from pyiceberg.catalog.rest import RestCatalog

from tests.support import protos
from tests.support.system import REPOSITORY, TIMEOUT_S, is_running, listening_port, wait_for

# The variable points the suites at another build, such as a sanitized one.
PROGRAM = REPOSITORY / os.environ.get("TEST_GROWLER", "bazel-bin/cli/growler")
# For every vendor, as such a build may need.
VENDOR_FLAGS = os.environ.get("TEST_VENDOR_FLAGS", "").split()
SERVICES = ("vendor", "catalog", "compactor")

RECONNECT_QUICKLY = [
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 100),
]
_CRASH = re.compile(r"(?m)^.*(?:was ended by signal (?!9\b)|Sanitizer|runtime error:).*")
_ANNOUNCEMENT = re.compile(
    r"Iceberg REST +https?://\S+:(\d+)/iceberg\n"
    r" +Catalog gRPC +\S+:(\d+)\n +Vendor gRPC +\S+:(\d+)\n"
    r".*?^(import .*?\n)\n",
    re.DOTALL | re.MULTILINE,
)


def program_of(service: str) -> Path:
    """Where `growler` finds it: beside itself once installed, or else in Bazel's output."""
    installed = PROGRAM.with_name(f"growler-{service}")
    if installed.exists():
        return installed
    return PROGRAM.parents[1] / "services" / service / installed.name


def run_growler(
    *arguments: str, stdin: str = "", environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs a command that ends by itself."""
    return subprocess.run(
        [str(PROGRAM), *arguments],
        input=stdin,
        env={**os.environ, **(environment or {})},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
    )


class _AddHeaders(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor):  # type: ignore[misc]
    def __init__(self, headers: Mapping[str, str]) -> None:
        self.headers = list(headers.items())

    def intercept_unary_unary(self, proceed: Any, details: Any, request: Any) -> Any:
        metadata = [*(details.metadata or ()), *self.headers]
        return proceed(details._replace(metadata=metadata), request)

    intercept_unary_stream = intercept_unary_unary


class StartFailed(Exception):
    """`growler up` ended before it was ready."""

    def __init__(self, exit_code: int, stderr: str) -> None:
        super().__init__(f"growler up exited with {exit_code}:\n{stderr}")
        self.exit_code = exit_code
        self.stderr = stderr


class Growler:
    """One `growler up`. Its ports are picked at the first start, and kept for later ones.

    `home` is its current folder, and holds its sealing key. A `store` of None means the default.
    `flags` come last, so they override the ports. `environment` adds to this process's.
    """

    def __init__(
        self,
        store: Path | str | None,
        home: Path,
        *,
        flags: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,
        program: Path = PROGRAM,
        grpc_port: int = 0,
    ) -> None:
        self.store = store
        self.home = home
        self.flags = list(flags)
        self.environment = {"XDG_STATE_HOME": str(home / "state"), **(environment or {})}
        self.program = program
        self.grpc_port = grpc_port
        self.http_port = self.vendor_port = 0
        self.headers: dict[str, str] = {}  # Of every request and call. Names are lower case.
        self.snippet = ""
        self.stdout = ""  # Of the latest start.
        self.stderr = ""
        self.log = ""  # The standard error of every start.
        self._process: subprocess.Popen[str] | None = None
        self._readers: list[threading.Thread] = []
        self._settled = threading.Event()  # It is ready, or it has gone.
        self._channels: list[grpc.Channel] = []

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    # Its life

    def start(self) -> Self:
        """Returns once it is ready, or raises StartFailed."""
        store = [] if self.store is None else [f"--store={self.store}"]
        ports = [f"--port={self.http_port}", f"--grpc-port={self.grpc_port}"]
        if self.vendor_port != 0:
            ports.append(f"--vendor-port={self.vendor_port}")
        self.stdout = self.stderr = ""
        self._settled.clear()
        self.home.mkdir(parents=True, exist_ok=True)
        self._process = subprocess.Popen(
            [str(self.program), "up", *store, *ports, *VENDOR_FLAGS, *self.flags],
            cwd=self.home,
            env={**os.environ, **self.environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        self._readers = [
            threading.Thread(target=self._read_stdout, args=[self._process.stdout], daemon=True),
            threading.Thread(target=self._read_stderr, args=[self._process.stderr], daemon=True),
        ]
        for reader in self._readers:
            reader.start()
        self._await_announcement()
        return self

    def _read_stdout(self, pipe: IO[str]) -> None:
        with pipe:
            for line in pipe:
                self.stdout += line
                if _ANNOUNCEMENT.search(self.stdout):
                    self._settled.set()
        self._settled.set()

    def _read_stderr(self, pipe: IO[str]) -> None:
        with pipe:
            for line in pipe:
                self.stderr += line
                self.log += line

    def _await_announcement(self) -> None:
        if not self._settled.wait(TIMEOUT_S):
            self.kill()
        announced = _ANNOUNCEMENT.search(self.stdout)
        if announced is None:
            raise StartFailed(self.wait(), self.stderr)
        self.http_port, self.grpc_port, self.vendor_port = map(int, announced.group(1, 2, 3))
        self.snippet = announced[4]

    def wait(self) -> int:
        """Waits for it to end, and for the last of its output. Returns its exit code."""
        assert self._process is not None
        exit_code = self._process.wait(TIMEOUT_S)
        for reader in self._readers:
            reader.join(TIMEOUT_S)
        return exit_code

    def stop(self, how: signal.Signals = signal.SIGINT) -> int:
        """Signals its process group, as a terminal does. Returns its exit code."""
        os.killpg(self.pid, how)
        return self.wait()

    def kill(self) -> None:
        """`kill -9`, which takes the services too. Returns once they have all gone."""
        children = self.pids().values()
        self.stop(signal.SIGKILL)
        wait_for(lambda: not any(map(is_running, children)), "the services to die")

    def restart(self) -> Self:
        if self.running:
            self.stop()
        return self.start()

    def close(self) -> None:
        while self._channels:
            self._channels.pop().close()
        if self.running:
            self.stop()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def crashes(self) -> list[str]:
        return _CRASH.findall(self.log)

    # Its processes

    @property
    def pid(self) -> int:
        assert self._process is not None
        return self._process.pid

    def pids(self) -> dict[str, int]:
        """The services that are running, by the names in SERVICES."""
        found = {}
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == self.pid:
                    program = (stat.parent / "cmdline").read_bytes().partition(b"\0")[0].decode()
                    found[program.rpartition("/growler-")[2]] = int(stat.parent.name)
        return {name: pid for name, pid in found.items() if name in SERVICES}

    def kill_service(self, name: str) -> None:
        """`kill -9` on one service. Returns once its successor runs and the ports are served."""
        victim = self.pids()[name]
        os.kill(victim, signal.SIGKILL)
        wait_for(lambda: self.pids().get(name, victim) != victim, f"another {name}")
        wait_for(self.is_ready, "/readyz")
        with grpc.insecure_channel(self.vendor_address, RECONNECT_QUICKLY) as vendor:
            grpc.channel_ready_future(vendor).result(TIMEOUT_S)

    def _compactor_stub(self) -> Any:
        port = listening_port(self.pids()["compactor"])
        stubs = protos.load("growler.v1.compactor_pb2_grpc")
        return stubs.CompactorServiceStub(self.channel(f"127.0.0.1:{port}"))

    def compact(self, catalog: str = "", timeout_s: float = TIMEOUT_S) -> Any:
        """Has the compactor fold a catalog's log now. Returns the root's status."""
        request = protos.messages().CompactRequest(catalog=catalog)
        return self._compactor_stub().Compact(request, timeout=timeout_s).root

    def roots(self) -> Any:
        """The status of each, as the compactor sees it."""
        request = protos.messages().ListRootsRequest()
        return self._compactor_stub().ListRoots(request, timeout=TIMEOUT_S).roots

    @contextlib.contextmanager
    def without(self, service: str) -> Iterator[None]:
        """Suspends a service, so that it does nothing and is not replaced."""
        pid = self.pids()[service]
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    # Its clients

    def acting_as(self, token: str | None) -> Self:
        """A view whose clients send another bearer token, or none. It lasts until a restart."""
        view = copy.copy(self)
        view.headers = {} if token is None else {"authorization": f"Bearer {token}"}
        return view

    @property
    def token(self) -> str:
        return self.headers.get("authorization", "").removeprefix("Bearer ")

    @property
    def http_url(self) -> str:
        return f"http://127.0.0.1:{self.http_port}"

    @property
    def iceberg_url(self) -> str:
        return f"{self.http_url}/iceberg"

    @property
    def grpc_address(self) -> str:
        return f"127.0.0.1:{self.grpc_port}"

    @property
    def vendor_address(self) -> str:
        return f"127.0.0.1:{self.vendor_port}"

    def http(self, method: str, path: str, **options: Any) -> requests.Response:
        """Any request to the HTTP port. The options are those of `requests`."""
        options["headers"] = {**self.headers, **(options.get("headers") or {})}
        return requests.request(method, self.http_url + path, timeout=TIMEOUT_S, **options)

    def is_ready(self) -> bool:
        try:
            return self.http("GET", "/readyz").ok
        except requests.ConnectionError:
            return False

    def rest(
        self, method: str, path: str, *, warehouse: str = "main", **options: Any
    ) -> requests.Response:
        """An Iceberg REST request under a catalog's prefix: rest("GET", "namespaces")."""
        config = self.http("GET", "/iceberg/v1/config", params={"warehouse": warehouse})
        config.raise_for_status()
        prefix = config.json()["overrides"]["prefix"]
        return self.http(method, f"/iceberg/v1/{prefix}/{path}", **options)

    def iceberg(self, **properties: str) -> RestCatalog:
        """Stock PyIceberg. `warehouse="other"` picks a catalog."""
        token = {"token": self.token} if self.token else {}
        return RestCatalog("growler", uri=self.iceberg_url, **token, **properties)

    def channel(self, address: str) -> grpc.Channel:
        self._channels.append(grpc.insecure_channel(address, RECONNECT_QUICKLY))
        plain = self._channels[-1]
        return grpc.intercept_channel(plain, _AddHeaders(self.headers)) if self.headers else plain

    def catalog_stub(self) -> Any:
        stubs = protos.load("growler.v1.catalog_pb2_grpc")
        return stubs.CatalogServiceStub(self.channel(self.grpc_address))

    def vendor_stub(self) -> Any:
        stubs = protos.load("growler.v1.vendor_pb2_grpc")
        return stubs.VendorServiceStub(self.channel(self.vendor_address))

    def catalog_command(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """`growler catalog ARGUMENTS`, against this one."""
        return self.command(
            "catalog", f"--vendor-address={self.vendor_address}", *arguments, stdin=stdin
        )

    def command(
        self, noun: str, *arguments: str, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """`growler NOUN ARGUMENTS`, against this one."""
        address = f"--address={self.grpc_address}"
        environment = {"GROWLER_TOKEN": self.token} if self.token else {}
        return run_growler(noun, address, *arguments, stdin=stdin, environment=environment)
