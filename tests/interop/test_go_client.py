"""The Go client that protoc generates from protos/."""

import shutil
import subprocess

from tests.support.roots import read_root
from tests.support.system import REPOSITORY, TIMEOUT_S, find_program

BUILD_TIMEOUT_S = 600


def build_client(folder):
    def run(program, *arguments):
        command = [find_program(program), *arguments]
        subprocess.run(command, cwd=folder, check=True, timeout=BUILD_TIMEOUT_S)

    shutil.copytree(REPOSITORY / "tests/interop/go_client", folder)
    # Unoptimised, as compiling gRPC is most of this test's time.
    build = ["build", "-trimpath", "-gcflags=all=-N -l", "-o", "bin/"]
    run("go", *build, "tool")
    protos = REPOSITORY / "protos"
    files = [str(path.relative_to(protos)) for path in protos.glob("growler/v1/*.proto")]
    options = ["module=growler.test/client", *(f"M{x}=growler.test/client/api" for x in files)]
    for plugin in ("go", "go-grpc"):
        flags = [f"--plugin=bin/protoc-gen-{plugin}", f"--{plugin}_out={','.join(options)}:."]
        run("protoc", f"-I{protos}", *flags, *files)
    run("go", *build, "-tags=generated,grpcnotrace", ".")
    return folder / "bin/client"


def test_two_tables_are_committed_together_or_not_at_all(growler, store, tmp_path):
    command = [build_client(tmp_path / "go"), growler.grpc_address]
    assert subprocess.check_output(command, text=True, timeout=TIMEOUT_S).splitlines() == [
        "replayed: false",
        "replayed: true",
        "refused: Aborted REQUIREMENT_FAILED",
        f"debits: {2**63 - 2}",
        f"credits: {2**63 - 2}",
    ]
    assert [len(record.versions) for record in read_root(store).records] == [0, 2, 2]
