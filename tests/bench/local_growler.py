"""Growler with the face of a peer, so that one scenario treats them alike."""

from pathlib import Path
from typing import Self

from tests.bench.rig import processes_of, rest_url
from tests.bench.store import ROLE, Store
from tests.support.growler import Growler


class LocalGrowler:
    """Its state is in a folder, and synced before each reply."""

    name = "Growler"

    def __init__(self, folder: Path, warehouse: str, store: Store) -> None:
        self._warehouse = warehouse
        self._growler = Growler(folder / "store", folder, environment=store.environment)
        self._is_configured = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if self._growler.crashes():
            raise RuntimeError(f"Growler crashed:\n{self._growler.log}")

    @property
    def url(self) -> str:
        return rest_url(self._growler)

    @property
    def grpc_address(self) -> str:
        return self._growler.grpc_address

    def start(self) -> None:
        """Returns once it has listed its namespaces."""
        self._growler.start()
        if not self._is_configured:
            settings = [f"warehouse={self._warehouse}"]
            if self._warehouse.startswith("s3:"):
                settings += ["credential-providers=s3-token", f"s3-role-arn={ROLE}"]
            self._growler.catalog_command("set", "main", *settings).check_returncode()
            self._is_configured = True
        self._growler.http("GET", "/iceberg/v1/main/namespaces").raise_for_status()

    def stop(self) -> None:
        self._growler.close()

    def pids(self) -> list[int]:
        return [pid for pids in processes_of(self._growler).values() for pid in pids]
