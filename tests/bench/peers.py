"""The catalogs that Growler is measured against, each on loopback with durable settings.

Their JVMs have the default compiler, collector and heap.
"""

import abc
import http.client
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from tests.bench.peers_postgres import Postgres
from tests.support.java import JavaProject
from tests.support.system import REPOSITORY, TIMEOUT_S, free_port, wait_for

_HERE = Path(__file__).parent
_JAVA = REPOSITORY / ".cache/peers-jdk/bin/java"  # From tools/setup/peers.sh.
_WRITERS = 64
_REGION = "us-east-1"
_ACCESS_KEY = _SECRET_KEY = "benchmark"
_JVM_OPTIONS = (
    # Nothing is looked up beyond this machine.
    "-Djdk.net.hosts.file=/etc/hosts",
    "-Daws.disableEc2Metadata=true",
    f"-Daws.region={_REGION}",
    f"-Daws.configFile={os.devnull}",
    f"-Daws.sharedCredentialsFile={os.devnull}",
    # Saves a pass over each body.
    "-Daws.requestChecksumCalculation=when_required",
    "-Daws.responseChecksumValidation=when_required",
)


def _jar(project: JavaProject, artifact: str) -> Path:
    """Maven keeps it as ARTIFACT/VERSION/FILE."""
    jars = map(Path, project.classpath.split(os.pathsep))
    return next(jar for jar in jars if jar.parents[1].name == artifact)


def _assignments(settings: Mapping[str, object], prefix: str = "") -> list[str]:
    return [f"{prefix}{name}={value}" for name, value in settings.items()]


class Peer(abc.ABC):
    """A server and its database. Making one downloads and prepares; `start` only starts.

    Leaving the `with` block stops it and removes what it keeps outside `folder`.
    """

    name: str
    version: str
    _base_path: str
    _on_postgres: bool

    def __init__(self, folder: Path, warehouse: str, s3_endpoint: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder.resolve()
        self._warehouse = warehouse
        self._s3_endpoint = s3_endpoint
        self._log = self._folder / "server.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}{self._base_path}"
        self._prepare()
        self._postgres = Postgres(self._folder / "postgres.log") if self._on_postgres else None
        if self._postgres:
            self.version += f", PostgreSQL {self._postgres.version}"

    @abc.abstractmethod
    def _prepare(self) -> None:
        """Gets the server's code, and sets `version`."""

    @abc.abstractmethod
    def _arguments(self) -> list[str]:
        """For `java`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if self._postgres:
            self._postgres.remove()

    def start(self) -> None:
        """Returns once the server has listed its namespaces. What it had stored is still there."""
        if self._postgres:
            self._postgres.start()
        options = [*_JVM_OPTIONS, f"-Djava.io.tmpdir={self._folder}"]
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [_JAVA, *options, *self._arguments()],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        wait_for(self._lists_namespaces, f"{self.name}; see {self._log}")

    def _lists_namespaces(self) -> bool:
        assert self._process
        if self._process.poll() is not None:
            raise RuntimeError(f"{self.name} ended:\n{self._log.read_text()}")
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=TIMEOUT_S)
        try:
            connection.request("GET", f"{self._base_path}/namespaces")
            return connection.getresponse().status == 200
        except ConnectionError:
            return False
        finally:
            connection.close()

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait(TIMEOUT_S)
            self._process = None
        if self._postgres:
            self._postgres.stop()

    def pids(self) -> list[int]:
        """PostgreSQL's processes share memory, so add up their PSS and not their RSS."""
        server = [self._process.pid] if self._process else []
        return server + (self._postgres.pids() if self._postgres else [])


class _Reference(Peer):
    """Iceberg's reference REST server. Its warehouse is `s3://` or `file:`."""

    _base_path = "/v1"

    def _prepare(self) -> None:
        self._project = JavaProject(_HERE / "peers_reference")
        self.version = f"Iceberg {_jar(self._project, 'iceberg-core').parent.name}"

    @abc.abstractmethod
    def _database(self) -> dict[str, object]:
        """The catalog's properties for it."""

    def _files(self) -> dict[str, object]:
        if self._warehouse.startswith("file:"):
            return {"io-impl": "SyncedFileIO"}
        return {
            "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
            "client.region": _REGION,
            "s3.endpoint": self._s3_endpoint,
            "s3.path-style-access": "true",
            "s3.access-key-id": _ACCESS_KEY,
            "s3.secret-access-key": _SECRET_KEY,
            "s3.chunked-encoding-enabled": "false",
            "http-client.apache.max-connections": 2 * _WRITERS,
            "http-client.apache.expect-continue-enabled": "false",
        }

    def _arguments(self) -> list[str]:
        properties = {"warehouse": self._warehouse, **self._database(), **self._files()}
        main = ["-cp", self._project.classpath, "ReferencePeer"]
        return [*main, str(self._port), *_assignments(properties)]


class ReferenceOnSqlite(_Reference):
    name = "Reference, SQLite"
    _on_postgres = False

    def _prepare(self) -> None:
        super()._prepare()
        self.version += f", sqlite-jdbc {_jar(self._project, 'sqlite-jdbc').parent.name}"

    def _database(self) -> dict[str, object]:
        return {
            "uri": f"jdbc:sqlite:{self._folder / 'catalog.db'}",
            "jdbc.journal_mode": "WAL",
            "jdbc.synchronous": "FULL",
            "jdbc.busy_timeout": int(TIMEOUT_S * 1000),
            "clients": _WRITERS,
        }


class ReferenceOnPostgres(_Reference):
    name = "Reference, PostgreSQL"
    _on_postgres = True

    def _database(self) -> dict[str, object]:
        assert self._postgres
        return {
            "uri": self._postgres.url,
            "jdbc.user": self._postgres.user,
            "jdbc.password": self._postgres.password,
            "clients": _WRITERS,
        }


class Nessie(Peer):
    """On PostgreSQL, since its RocksDB store never syncs. It shows only a table's last snapshot."""

    name = "Nessie, PostgreSQL"
    _base_path = "/iceberg/v1/main"
    _on_postgres = True

    def _prepare(self) -> None:
        if not self._warehouse.startswith("s3://"):
            raise ValueError(f"Nessie needs a warehouse in S3, which {self._warehouse} is not")
        self._runner = _jar(JavaProject(_HERE / "peers_nessie"), "nessie-quarkus")
        self.version = f"Nessie {self._runner.parent.name}"

    def _arguments(self) -> list[str]:
        assert self._postgres
        database = "quarkus.datasource.postgresql"
        store = "nessie.version.store"
        s3 = "nessie.catalog.service.s3"
        settings = {
            "quarkus.http.host": "127.0.0.1",
            "quarkus.http.port": self._port,
            "quarkus.management.host": "127.0.0.1",
            "quarkus.management.port": 0,
            "quarkus.http.access-log.enabled": "false",
            "quarkus.http.enable-compression": "false",
            "quarkus.log.level": "WARN",
            "quarkus.otel.sdk.disabled": "true",
            f"{database}.jdbc.url": self._postgres.url,
            f"{database}.username": self._postgres.user,
            f"{database}.password": self._postgres.password,
            f"{database}.jdbc.max-size": _WRITERS,
            f"{store}.type": "JDBC2",
            f"{store}.persist.jdbc.datasource": "postgresql",
            # Every commit races for the one branch, and by default gives up after five seconds.
            f"{store}.persist.commit-timeout-millis": int(TIMEOUT_S * 1000),
            "nessie.catalog.default-warehouse": "bench",
            "nessie.catalog.warehouses.bench.location": self._warehouse,
            f"{s3}.default-options.endpoint": self._s3_endpoint,
            f"{s3}.default-options.region": _REGION,
            f"{s3}.default-options.path-style-access": "true",
            f"{s3}.default-options.access-key": "urn:nessie-secret:quarkus:bench-key",
            f"{s3}.http.max-http-connections": 2 * _WRITERS,
            f"{s3}.http.expect-continue-enabled": "false",
            "bench-key.name": _ACCESS_KEY,
            "bench-key.secret": _SECRET_KEY,
        }
        return [*_assignments(settings, "-D"), "-jar", str(self._runner)]


PEERS: list[type[Peer]] = [ReferenceOnSqlite, ReferenceOnPostgres, Nessie]
