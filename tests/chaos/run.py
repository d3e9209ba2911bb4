"""Gives the program in this folder a MinIO to run on. Takes that program and its arguments."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.growler import PROGRAM
from tests.support.minio import Minio
from tests.support.system import REPOSITORY, isolate_environment


def describe_protos(folder: Path) -> Path:
    protos, described = REPOSITORY / "protos", folder / "protos.pb"
    sources = protos.glob("growler/**/*.proto")
    subprocess.run(
        ["protoc", f"-I{protos}", "--include_imports", "-o", described, *sources], check=True
    )
    return described


def copy_programs(folder: Path) -> Path:
    """They are started again and again, and a build would take them away meanwhile."""
    for name in ("catalog", "vendor", "compactor"):
        shutil.copy(REPOSITORY / "bazel-bin/services" / name / f"growler-{name}", folder)
    return folder


def run(folder: Path, program: str, *arguments: str) -> bool:
    with Minio(folder / "minio") as minio:
        store = f"s3://{minio.new_bucket()}/store"
        flags = {
            "programs": copy_programs(folder),
            "descriptors": describe_protos(folder),
            "folder": folder,
            "minio": minio.endpoint,
            "store": store,
            "role": minio.role_arn,
        }
        command = [program, *(f"--{name}={value}" for name, value in flags.items()), *arguments]
        # The clients' snapshots name files that nobody writes.
        verify = [str(PROGRAM), "verify", "--skip-files", store]
        environment = {**os.environ, **minio.environment, "XDG_STATE_HOME": str(folder / "state")}
        return all(
            subprocess.run(each, env=environment).returncode == 0 for each in (command, verify)
        )


def main() -> None:
    isolate_environment()
    os.environ["MINIO_API_ODIRECT"] = "off"  # MinIO is never killed, so its disk is not on trial.
    folder = Path(tempfile.mkdtemp(prefix="growler-chaos-"))
    if not run(folder, *sys.argv[1:]):
        sys.exit(f"the store, the logs and the histories are kept in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
