"""A MinIO server on loopback, for S3 and STS."""

import os
import subprocess
import uuid
from pathlib import Path
from typing import Any, Self

import boto3
import requests

from tests.support.system import TIMEOUT_S, find_program, free_port, wait_for


class Minio:
    access_key = "growlertestroot"
    secret_key = "growler-test-root-secret"
    region = "us-east-1"
    # MinIO lets its root user assume any role that is well formed.
    role_arn = "arn:aws:iam::123456789012:role/growler"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> Self:
        command = [find_program("minio"), "server", "--quiet", f"--address=127.0.0.1:{self.port}"]
        settings = {
            "MINIO_ROOT_USER": self.access_key,
            "MINIO_ROOT_PASSWORD": self.secret_key,
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
        }
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [*command, f"--certs-dir={self._folder / 'certs'}", str(self._folder / "data")],
                env={**os.environ, **settings},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            wait_for(self._is_ready, "MinIO")
        except BaseException:
            self.stop()
            raise
        return self

    def _is_ready(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"MinIO exited:\n{(self._folder / 'log').read_text()}")
        try:
            return requests.get(f"{self.endpoint}/minio/health/cluster", timeout=TIMEOUT_S).ok
        except requests.ConnectionError:
            return False

    def stop(self) -> None:
        """Its objects stay, and `start` serves them again on the same port."""
        self._process.kill()
        self._process.wait(TIMEOUT_S)

    @property
    def environment(self) -> dict[str, str]:
        """What `growler up --store s3://...` needs."""
        return {
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_REGION": self.region,
            "AWS_ENDPOINT_URL": self.endpoint,
        }

    def client(
        self, access_key: str = access_key, secret_key: str = secret_key, token: str | None = None
    ) -> Any:
        """A boto3 S3 client: the root user's, or one with vended keys."""
        return boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name=self.region,
            aws_access_key_id=access_key,
            aws_secret_access_key=secret_key,
            aws_session_token=token,
        )

    def new_bucket(self) -> str:
        name = f"test-{uuid.uuid4().hex[:12]}"
        self.client().create_bucket(Bucket=name)
        return name

    def objects(self, bucket: str) -> dict[str, str]:
        """Every key's ETag: for showing that nothing changed."""
        pages = self.client().get_paginator("list_objects_v2").paginate(Bucket=bucket)
        return {item["Key"]: item["ETag"] for page in pages for item in page.get("Contents", [])}
