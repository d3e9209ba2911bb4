"""Azurite, Microsoft's emulator of a flat storage account, on loopback."""

import os
import re
import subprocess
import uuid
from pathlib import Path
from typing import Self

from azure.storage.blob import BlobServiceClient

from tests.support.mocks.azure import ACCOUNT, KEY
from tests.support.system import TIMEOUT_S, find_program

_NEW_CERTIFICATE = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1 -addext"


class Azurite:
    """With `oauth` it serves HTTPS, under `certificate`, and takes bearer tokens too."""

    def __init__(self, folder: Path, *, oauth: bool = False) -> None:
        self._folder = folder
        self.certificate = str(folder / "certificate.pem") if oauth else None

    def _tls_flags(self) -> list[str]:
        if self.certificate is None:
            return []
        key = str(self._folder / "key.pem")
        command = [
            find_program("openssl"),
            *_NEW_CERTIFICATE.split(),
            "subjectAltName=IP:127.0.0.1",
        ]
        files = ["-keyout", key, "-out", self.certificate]
        subprocess.run([*command, *files], check=True, capture_output=True)
        return ["--oauth", "basic", "--cert", self.certificate, "--key", key]

    def __enter__(self) -> Self:
        address = ["--blobHost", "127.0.0.1", "--blobPort", "0"]
        # Azure's SDK is newer than Azurite.
        options = [
            "--disableTelemetry",
            "--silent",
            "--inMemoryPersistence",
            "--skipApiVersionCheck",
        ]
        self._process = subprocess.Popen(
            [find_program("azurite-blob"), *address, *options, *self._tls_flags()],
            cwd=self._folder,
            env={**os.environ, "AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        for line in self._process.stdout or ():
            if found := re.search(r"listens on (\S+)", line):
                self.endpoint = f"{found[1]}/{ACCOUNT}"
                return self
        raise RuntimeError(f"Azurite exited with {self._process.wait(TIMEOUT_S)}")

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()

    @property
    def environment(self) -> dict[str, str]:
        connection = f"AccountName={ACCOUNT};AccountKey={KEY};BlobEndpoint={self.endpoint};"
        return {"AZURE_STORAGE_CONNECTION_STRING": connection}

    def new_container(self) -> str:
        name = f"test-{uuid.uuid4().hex[:12]}"
        key = {"account_name": ACCOUNT, "account_key": KEY}
        client = BlobServiceClient(self.endpoint, key, connection_verify=self.certificate or True)
        client.create_container(name)
        return name
