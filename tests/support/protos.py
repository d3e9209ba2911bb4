"""The Python that grpcio-tools generates from protos/, made afresh for each run."""

import atexit
import functools
import importlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tests.support.system import REPOSITORY


@functools.cache
def _generate() -> Path:
    folder = tempfile.mkdtemp(prefix="growler-protos-")
    atexit.register(shutil.rmtree, folder)
    protos = REPOSITORY / "protos"
    sources = sorted(str(path) for path in protos.glob("growler/**/*.proto"))
    flags = [f"-I{protos}", f"--python_out={folder}", f"--grpc_python_out={folder}"]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *flags, *sources], check=True)
    sys.path.append(folder)
    return Path(folder)


def load(module: str) -> Any:
    """A generated module, such as "growler.v1.catalog_pb2_grpc"."""
    _generate()
    return importlib.import_module(module)


@functools.cache
def messages(package: str = "growler.v1") -> Any:
    """Every message and enum of a package, whichever file it is in: messages().CommitRequest."""
    files = sorted(_generate().joinpath(*package.split(".")).glob("*_pb2.py"))
    modules = [load(f"{package}.{file.stem}") for file in files]
    names = {name: value for module in modules for name, value in vars(module).items()}
    return SimpleNamespace(**{name: value for name, value in names.items() if name[0].isupper()})
