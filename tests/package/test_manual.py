"""The commands and programs in the manual, taken from its pages and run in a fresh clone."""

import subprocess

import pytest
import requests
from pyiceberg.catalog.rest import RestCatalog

from tests.package.manual import QUICK_START_ROWS, Block, blocks_of, follow, quick_start_program
from tests.support.system import REPOSITORY, TIMEOUT_S

ICEBERG = "http://127.0.0.1:8090/iceberg"


def test_the_readme(terminal, clone_in, minio):
    clone_in(terminal)
    minio.client().create_bucket(Bucket="bucket")
    terminal.variables |= {f"READERS_{name}": value for name, value in minio.environment.items()}
    terminal.variables["AWS_ENDPOINT_URL"] = minio.endpoint

    def with_checks(blocks):
        for block in blocks:
            yield block
            if "s3://bucket" in block.text:
                # The client has no key but the one that it is vended.
                assert follow(terminal, [quick_start_program()]) == QUICK_START_ROWS
            if "up --auth" in block.text:
                assert requests.get(f"{ICEBERG}/v1/config", timeout=TIMEOUT_S).status_code == 401

    assert QUICK_START_ROWS in follow(terminal, with_checks(blocks_of("README.md")))
    assert any(key.endswith(".parquet") for key in minio.objects("bucket"))


def test_getting_started(terminal, clone_in):
    clone_in(terminal)
    assert QUICK_START_ROWS in follow(terminal, blocks_of("docs/getting-started.md"))


def test_grpc_from_python_and_go(terminal, clone_in):
    clone_in(terminal)
    follow(terminal, blocks_of("docs/grpc.md"))

    catalog = RestCatalog("growler", uri=ICEBERG)
    for name in ("sales.orders", "sales.returns"):
        table = catalog.load_table(name)
        tag = table.refs()["nightly"]
        assert tag.snapshot_ref_type == "tag"
        assert table.scan(snapshot_id=tag.snapshot_id).to_arrow()["id"].to_pylist() == [1, 2, 3]

    # The Go example tags all or none.
    catalog.load_table("sales.orders").manage_snapshots().remove_tag("nightly").commit()
    refused = terminal.attempt("go run . nightly sales.orders sales.returns")
    assert refused.returncode == 1 and "Aborted" in refused.stderr
    assert "nightly" not in catalog.load_table("sales.orders").refs()

    terminal.run("cd ../..; KEY=$(tools/growler create-admin root)")
    terminal.serve("tools/growler up --auth")
    for command in (
        "python examples/grpc_append.py sales.orders rows.parquet",
        "go -C examples/go_tag run . weekly sales.orders",
    ):
        assert terminal.attempt(command).returncode == 1
        terminal.run(f"GROWLER_TOKEN=$KEY {command}")


def test_every_example_is_in_a_command_that_is_run():
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "examples"]
    files = subprocess.check_output(listing, cwd=REPOSITORY, text=True).split()
    examples = {"/".join(file.split("/")[:2]) for file in files}
    commands = [block.text for block in blocks_of("docs/grpc.md") if block.language == "sh"]
    assert examples
    assert examples <= set(" ".join(commands).split())


@pytest.mark.parametrize(
    "page",
    [
        [Block("sh", "false\ntrue\n")],
        [Block("sh", "pip install no-such-package\n")],
        [Block("sh", "tools/test nothing\n")],
        [Block("python", "1 / 0\n")],
        [Block("sh", "echo 12\n"), Block("text", "2\n")],
        [Block("go", "")],
    ],
)
def test_a_page_that_is_wrong_fails(terminal, page):
    with pytest.raises(AssertionError):
        follow(terminal, page)
