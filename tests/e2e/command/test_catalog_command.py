"""`growler catalog`."""

import json
import socket

import pytest

from tests.support.growler import run_growler
from tests.support.system import files_under, free_port

SECRET = "a-secret-that-only-the-vendor-may-see"
S3_KEYS = ["credential-providers=s3-token", "s3-role-arn=arn:aws:iam::123456789012:role/reader"]
S3_KEYS += ["s3-access-key-id=AKIDEXAMPLE"]


def output(growler, *arguments, stdin=""):
    result = growler.catalog_command(*arguments, stdin=stdin)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(growler, *arguments, exit_code=1):
    result = growler.catalog_command(*arguments)
    assert (result.returncode, result.stdout) == (exit_code, "")
    return result.stderr


def properties(growler, name):
    return json.loads(output(growler, "show", name, "--json"))["properties"]


def test_the_first_start_creates_main(growler, store):
    assert output(growler, "list") == "NAME\nmain\n"
    main = json.loads(output(growler, "show", "main", "--json"))
    assert (main["metalake"], main["name"]) == ("default", "main")
    assert f"{store}/warehouse" in main["warehouse"]
    assert main["properties"]["credential-providers"] == "none"


def test_a_catalog_is_created_changed_and_dropped(growler):
    output(growler, "create", "sales", "team=finance", "note=a=b\nc")
    assert output(growler, "list") == "NAME\nmain\nsales\n"
    output(growler, "set", "default.sales", "fileio.catalog.max.append.count=5", "team=säles")
    output(growler, "unset", "sales", "fileio.catalog.max.append.count")
    shown = properties(growler, "sales")
    assert (shown["team"], shown["note"]) == ("säles", "a=b\nc")
    assert shown.get("fileio.catalog.max.append.count") != "5"

    growler.iceberg(warehouse="sales").create_namespace("orders")
    refused = refusal(growler, "drop", "sales", exit_code=4)
    assert ("sales" in refused, "--force" in refused) == (True, True)
    output(growler, "drop", "sales", "--force")
    assert output(growler, "list") == "NAME\nmain\n"


def test_a_property_that_is_nearly_a_setting_is_warned_of(growler):
    typed = ["warehose=/x", "credential-provider=none", "s3-regoin=x", "team=a", "location=/y"]
    assert json.loads(output(growler, "set", "main", *typed, "--json"))["warnings"] == [
        "`credential-provider` has no effect; did you mean `credential-providers`?",
        "`s3-regoin` has no effect; did you mean `s3-region`?",
        "`warehose` has no effect; did you mean `warehouse`?",
    ]


def test_a_renamed_catalog_keeps_what_it_holds(growler):
    output(growler, "create", "lab", "team=a")
    assert output(growler, "rename", "lab", "trials") == "Renamed the catalog lab to trials.\n"
    assert output(growler, "list") == "NAME\nmain\ntrials\n"
    assert properties(growler, "trials")["team"] == "a"
    assert "main" in refusal(growler, "rename", "trials", "main", exit_code=4)


def test_a_comment_is_set_listed_and_cleared(growler):
    assert output(growler, "create", "lab", "--comment=Trials") == "Created the catalog lab.\n"
    heading, lab, _ = output(growler, "list", "--details").splitlines()
    assert lab.index("Trials") == heading.index("COMMENT")
    assert json.loads(output(growler, "set", "lab", "a=b", "--json"))["comment"] == "Trials"
    assert json.loads(output(growler, "set", "lab", "--comment=", "--json"))["comment"] == ""


def test_another_metalake(growler, api):
    growler.catalog_stub().CreateMetalake(api.CreateMetalakeRequest(name="lab"))
    output(growler, "create", "first", "--metalake=lab")
    output(growler, "create", "lab.second")
    assert output(growler, "list", "--metalake", "lab") == "NAME\nfirst\nsecond\n"
    assert output(growler, "list") == "NAME\nmain\n"


def test_a_secret_from_a_file_or_a_pipe_is_never_stored_or_shown(growler, store, tmp_path):
    (tmp_path / "key").write_text(f"{SECRET}\n")
    shown = output(growler, "create", "lake", *S3_KEYS, f"s3-secret-access-key@{tmp_path}/key")
    piped = ["set", "main", *S3_KEYS, "s3-secret-access-key@-", "--json"]
    shown += output(growler, *piped, stdin=SECRET) + output(growler, "show", "lake")
    assert properties(growler, "main")["credential-providers"] == "s3-token"
    assert SECRET not in shown + growler.stderr
    assert not [name for name, data in files_under(store).items() if SECRET.encode() in data]

    # The seal is bound to the role, so the secret must come again with another.
    other_role = "s3-role-arn=arn:aws:iam::123456789012:role/writer"
    assert "s3-secret-access-key" in refusal(growler, "set", "main", other_role)
    output(growler, "set", "main", other_role, "s3-secret-access-key@-", stdin=SECRET)


def test_a_secret_is_sealed_before_it_is_sent(growler):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        vendor = f"127.0.0.1:{silent.getsockname()[1]}"
        arguments = [
            f"--vendor-address={vendor}",
            "set",
            "main",
            *S3_KEYS,
            "s3-secret-access-key@-",
        ]
        result = growler.catalog_command(*arguments, stdin=SECRET)
        assert (result.returncode, vendor in result.stderr) == (6, True)
    assert properties(growler, "main")["credential-providers"] == "none"


def test_both_commands_put_the_vendor_on_the_next_port(start_growler):
    growler = start_growler(grpc_port=free_port(and_next=True))
    assert growler.vendor_port == growler.grpc_port + 1
    arguments = ["set", "main", *S3_KEYS, "s3-secret-access-key@-"]
    result = run_growler("catalog", "--address", growler.grpc_address, *arguments, stdin=SECRET)
    assert result.returncode == 0, result.stderr


def test_a_refusal_names_its_cause_and_changes_nothing(growler, store):
    before = files_under(store)
    assert "absent" in refusal(growler, "show", "absent", exit_code=3)
    assert "main" in refusal(growler, "create", "main", exit_code=4)
    assert "max.apend.count" in refusal(growler, "set", "main", "fileio.catalog.max.apend.count=1")
    assert "KEY=VALUE" in refusal(growler, "set", "main", "team", exit_code=2)
    assert files_under(store) == before

    growler.stop()
    assert growler.grpc_address in refusal(growler, "list", exit_code=6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "expected one of: list, show"),
        (["craete", "a"], "did you mean `create`?"),
        (["set", "main"], "give a property or --comment"),
        (["unset", "main"], "`unset` takes NAME KEY..."),
        (["list", "--force"], "--force goes with `drop`, not with `list`"),
        (["list", "main"], "`list` takes no arguments"),
        (["drop", ""], "is empty"),
        (["list", "--address=127.0.0.1"], "--address must be HOST:PORT"),
    ],
)
def test_a_usage_error_names_its_cause(arguments, cause):
    result = run_growler("catalog", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
