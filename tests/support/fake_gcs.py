"""fake-gcs-server on loopback. It checks no token, so a mock of the token services goes with it."""

import subprocess
import uuid
from pathlib import Path
from typing import Self

import requests

from tests.support.mocks.google_tokens import GoogleTokens
from tests.support.system import TIMEOUT_S, find_program, free_port, wait_for


class FakeGcs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.tokens = GoogleTokens()

    def __enter__(self) -> Self:
        command = [find_program("fake-gcs-server"), "-backend=memory", "-log-level=error"]
        address = ["-scheme=http", "-host=127.0.0.1", f"-port={self.port}"]
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [*command, *address, f"-external-url={self.endpoint}"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.tokens.start()
        try:
            wait_for(self._is_ready, "fake-gcs-server")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait(TIMEOUT_S)
        self.tokens.stop()

    def _is_ready(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"fake-gcs-server exited:\n{(self._folder / 'log').read_text()}")
        try:
            return requests.get(f"{self.endpoint}/storage/v1/b", timeout=TIMEOUT_S).ok
        except requests.ConnectionError:
            return False

    @property
    def environment(self) -> dict[str, str]:
        """Gives the vendor endpoints and an identity, so that `gcs-token` needs no property."""
        key_file = self.tokens.key_file(self._folder / "vendor.json")
        return self.tokens.environment(self.endpoint, key_file)

    def catalog_properties(self, secrets_dir: Path) -> dict[str, str]:
        """For a catalog with a key of its own, which this puts in the vendor's --secrets-dir."""
        return {"gcs-service-account-file": str(self.tokens.key_file(secrets_dir / "gcs.json"))}

    def new_bucket(self) -> str:
        name = f"test-{uuid.uuid4().hex[:12]}"
        url = f"{self.endpoint}/storage/v1/b"
        requests.post(url, json={"name": name}, timeout=TIMEOUT_S).raise_for_status()
        return name

    def objects(self, bucket: str) -> dict[str, str]:
        """Every key's generation: for showing that nothing changed."""
        reply = requests.get(f"{self.endpoint}/storage/v1/b/{bucket}/o", timeout=TIMEOUT_S)
        reply.raise_for_status()
        return {item["name"]: item["generation"] for item in reply.json().get("items", [])}
