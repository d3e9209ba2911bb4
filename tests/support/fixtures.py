"""The pytest fixtures of every suite. pyproject.toml loads this as a plugin."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from tests.support import protos
from tests.support.client import Client
from tests.support.governance import Governor, create_admin
from tests.support.growler import Growler
from tests.support.minio import Minio
from tests.support.system import isolate_environment


def pytest_configure() -> None:
    isolate_environment()


@pytest.fixture
def store(tmp_path: Path) -> Path:
    """Where this test's folder store is. It doesn't exist until something starts on it."""
    return tmp_path.resolve() / "store"


@pytest.fixture
def start_growler(store: Path, tmp_path: Path) -> Iterator[Callable[..., Growler]]:
    """Starts a Growler, by default on `store`, and stops it after the test.

    The options are those of the class. All of a test's Growlers share a sealing key.
    """
    started: list[Growler] = []

    def start(store: Path | str | None = store, **options: Any) -> Growler:
        options.setdefault("home", tmp_path.resolve() / "home")
        started.append(Growler(store, **options))
        return started[-1].start()

    yield start
    for each in started:
        each.close()
        sys.stderr.write(each.log)  # Shown if the test failed.
    # A service that crashes is restarted, which a test might never notice.
    assert [crash for each in started for crash in each.crashes()] == []


@pytest.fixture
def growler(start_growler: Callable[..., Growler]) -> Growler:
    """A Growler that is running on `store`."""
    return start_growler()


@pytest.fixture
def client(growler: Growler) -> Client:
    """A gRPC client of that Growler's catalog `main`."""
    return Client(growler)


@pytest.fixture
def start_governed(start_growler: Callable[..., Growler], store: Path) -> Callable[..., Governor]:
    """Makes the administrator `root` of `store`, and starts a Growler with --auth on it."""

    def start(flags: Sequence[str] = (), **options: Any) -> Governor:
        key = create_admin(store)
        growler = start_growler(flags=["--auth", *flags], **options)
        growler.headers["authorization"] = f"Bearer {key}"
        return Governor(growler)

    return start


@pytest.fixture
def root(start_governed: Callable[..., Governor]) -> Governor:
    """The administrator of a Growler that authenticates."""
    return start_governed()


@pytest.fixture(scope="session")
def api() -> Any:
    """The messages of growler.v1: api.CommitRequest(...)."""
    return protos.messages()


@pytest.fixture(scope="session")
def minio(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Minio]:
    """For tests/interop. A test that stops the server makes a Minio of its own."""
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def bucket(minio: Minio) -> str:
    """The name of an empty bucket."""
    return minio.new_bucket()
