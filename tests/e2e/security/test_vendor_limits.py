"""What the vendor will not do for a catalog's owner or a caller, and how it is confined."""

import json
import re
import resource
from pathlib import Path

import grpc
import pytest

from tests.support.client import identifier, new_table, reason_of, refused
from tests.support.clouds import Clouds
from tests.support.governance import USE
from tests.support.growler import StartFailed
from tests.support.leaks import holds, process_file
from tests.support.mocks.broker import Broker
from tests.support.system import TIMEOUT_S, wait_for
from tests.support.vending import UNCACHED, config_of

TABLE = identifier("db.t")
FILES = identifier("db.files")
VENDING = {"X-Iceberg-Access-Delegation": "vended-credentials"}


@pytest.fixture
def clouds(tmp_path):
    with Clouds(tmp_path).running() as running:
        yield running


@pytest.fixture
def start(start_governed):
    """Returns the administrator, and a user who owns `main` and has set it up."""

    def start(setup, *flags):
        root = start_governed([*setup.flags, *flags], environment=setup.environment)
        owner = root.new_user("owner")
        root.hand_over("catalog:main", "owner")
        configure(owner, {**setup.properties, **UNCACHED})
        owner.CreateNamespace(namespace=["db"])
        return root, owner

    return start


def configure(owner, settings):
    owner.UpdateCatalog(properties={"set": settings})


def add_fileset(owner, url, name=FILES):
    """Unlike a table, it is made without a visit to its location."""
    owner.CreateFileset(
        fileset={"identifier": name, "external": True, "locations": {"unknown": url}}
    )


def direct(user, api):
    request = api.GetCredentialsRequest(namespace=["db"], table="t")
    return user.growler.vendor_stub().GetCredentials(request, timeout=TIMEOUT_S).credentials


# test_gcs.py has the same for a service account's file.
def test_a_token_file_is_read_only_from_the_secrets_dir(start, clouds, tmp_path):
    setup, folder = clouds.setup("aws-irsa/named-file"), clouds.secrets_dir
    outside = tmp_path / "secrets-beside" / "token"
    outside.parent.mkdir()
    outside.write_text("what the owner must not get at")
    (folder / "link").symlink_to(outside)
    (folder / "folder").symlink_to(outside.parent)
    (folder / "inner").symlink_to("token")  # As Kubernetes mounts a secret.
    _, owner = start(setup)
    add_fileset(owner, "s3://lake/f")
    climbing = f"{folder}/../secrets-beside/token"
    paths = [outside, f"file://{outside}", climbing, "../secrets-beside/token", "..", "link"]
    for path in (*paths, "folder/token", folder / "folder/token", tmp_path / "absent"):
        configure(owner, {"s3-web-identity-token-file": str(path)})
        with refused("CREDENTIALS_UNAVAILABLE", "`s3-web-identity-token-file`"):
            owner.GetStorageAccess(fileset=FILES)
    assert clouds.aws.requests == []
    configure(owner, {"s3-web-identity-token-file": "inner"})
    assert owner.GetStorageAccess(fileset=FILES).access


def test_without_a_secrets_dir_no_named_file_is_read(start, clouds):
    setup = clouds.setup("aws-irsa/named-file")
    setup.flags = []
    setup.settings["s3-web-identity-token-file"] = str(clouds.secrets_dir / "token")
    _, owner = start(setup)
    add_fileset(owner, "s3://lake/f")
    with refused("CREDENTIALS_UNAVAILABLE", "only from its --secrets-dir"):
        owner.GetStorageAccess(fileset=FILES)
    assert clouds.aws.requests == []


S3_ENDPOINTS = ["s3-endpoint", "s3-token-service-endpoint"]
ENDPOINTS = {
    "s3-token/environment": S3_ENDPOINTS,
    "s3-remote-signing/environment": S3_ENDPOINTS,
    "aws-irsa/own-file": S3_ENDPOINTS,
    "aws-irsa/named-file": S3_ENDPOINTS,
    # GCS has no such property, and the webhook none either. These are the likely guesses.
    "gcs-token/own-file": ["gcs-endpoint", "gcs.service.host", "token_uri"],
    "adls-token/environment": ["azure-storage-endpoint", "azure-authority-host"],
    "oss-token/environment": ["oss-endpoint", "oss-token-service-endpoint"],
    "webhook/environment": ["webhook-url", *S3_ENDPOINTS],
}


@pytest.mark.parametrize("name", ENDPOINTS)
def test_the_vendors_identity_goes_to_no_address_that_a_catalog_names(start, clouds, name):
    setup = clouds.setup(name)
    with Broker() as decoy:
        setup.settings |= dict.fromkeys(ENDPOINTS[name], decoy.endpoint)
        setup.settings["azure-storage-account-name"] = "lake"
        _, owner = start(setup)
        owner.CreateTable(**new_table("db.t", location=f"{setup.warehouse}/t"))
        assert config_of(owner)
        written = owner.table("db.t", ensure_files=True).metadata_location
        assert written.rpartition("/")[2].encode() in b" ".join(clouds.stored())
        if setup.provider != "aws-irsa":  # There the vendor has no key, only the provider.
            configure(owner, {"credential-providers": "none"})
        owner.keep_dropped_tables(0)
        owner.DropTable(table=TABLE, purge=True)
        assert list(clouds.stored()) == []
    assert decoy.requests == []


ROLES = {
    "s3-token/environment": ("s3-role-arn", "arn:aws:iam::123456789012:role/{}"),
    "aws-irsa/own-file": ("s3-role-arn", "arn:aws:iam::123456789012:role/{}"),
    "oss-token/environment": ("oss-role-arn", "acs:ram::1234567890123456:role/{}"),
    "gcs-token/own-file": ("gcs-impersonate-service-account", "{}@p.iam.gserviceaccount.com"),
}


@pytest.mark.parametrize("name", ROLES)
def test_only_allowed_roles_are_assumed(start, clouds, name):
    setup, (key, role) = clouds.setup(name), ROLES[name]
    _, owner = start(setup, f"--allowed-roles={role.format('one')}, {role.format('lake-*')}")
    add_fileset(owner, f"{setup.warehouse}/f")
    for other in ("admin", "one2", "lake"):
        configure(owner, {key: role.format(other)})
        with refused("CREDENTIALS_UNAVAILABLE", "not among the vendor's --allowed-roles"):
            owner.GetStorageAccess(fileset=FILES)
    with pytest.raises(grpc.RpcError, match="--allowed-roles"):
        owner.CreateTable(**new_table("db.t", location=f"{setup.warehouse}/t"))
        owner.table("db.t", ensure_files=True)
    assert clouds.aws.requests + clouds.oss.requests + clouds.tokens.requests == []
    for allowed in ("one", "lake-sales"):
        configure(owner, {key: role.format(allowed)})
        assert owner.GetStorageAccess(fileset=FILES).access


def test_only_allowed_locations_are_reached(start, clouds):
    _, owner = start(clouds.setup("s3-token/environment"), "--allowed-locations=s3://lake/open/")
    for number, url in enumerate(["s3://lake/open2", "s3a://lake/shut", "s3://other/open/f"]):
        add_fileset(owner, url, identifier(f"db.f{number}"))
        with refused("CREDENTIALS_UNAVAILABLE", "outside the vendor's --allowed-locations"):
            owner.GetStorageAccess(fileset=identifier(f"db.f{number}"))
    # Nor does the vendor sign for them with its own key.
    configure(owner, {"credential-providers": "none"})
    with pytest.raises(grpc.RpcError, match="--allowed-locations"):
        owner.RegisterTable(table=TABLE, metadata_location="s3://lake/private/a.metadata.json")
    assert clouds.aws.requests == []

    configure(owner, {"credential-providers": "s3-token"})
    owner.CreateTable(**new_table("db.t", location="s3a://lake/open/t"))
    assert config_of(owner) and owner.table("db.t", ensure_files=True).metadata_location
    paths = {"write.data.path": "s3://lake/data"}
    owner.CreateTable(**new_table("db.u", location="s3://lake/open/u", properties=paths))
    with refused("CREDENTIALS_UNAVAILABLE", "s3://lake/data is outside"):
        config_of(owner, "db.u")


@pytest.mark.parametrize("flag", ["--allowed-roles=,", "--allowed-locations=bucket"])
def test_a_limit_that_means_nothing_is_not_taken_for_no_limit(start_growler, flag):
    with pytest.raises(StartFailed, match=flag.partition("=")[0]):
        start_growler(flags=[flag])


def filters_of(pid, thread=""):
    status = process_file(pid, f"task/{thread}/status" if thread else "status").decode()
    return int(re.search(r"^Seccomp_filters:\s+(\d+)", status, re.MULTILINE)[1])


@pytest.mark.parametrize(("flags", "added"), [([], 1), (["--no-seccomp"], 0)])
def test_each_of_the_vendors_threads_is_under_a_seccomp_filter(start_growler, flags, added):
    growler = start_growler(flags=flags)
    vendor = growler.pids()["vendor"]
    threads = [each.name for each in Path(f"/proc/{vendor}/task").iterdir()]
    # A container may have put a filter on everything.
    assert {filters_of(vendor, each) for each in threads} == {filters_of(growler.pid) + added}
    assert len(threads) > 1


def test_no_process_leaves_a_core_dump(start_growler):
    before = resource.getrlimit(resource.RLIMIT_CORE)
    resource.setrlimit(resource.RLIMIT_CORE, (before[1], before[1]))
    try:
        growler = start_growler()
    finally:
        resource.setrlimit(resource.RLIMIT_CORE, before)
    # `growler up` keeps the vendor's environment, for a restart.
    for name, pid in {"up": growler.pid, **growler.pids()}.items():
        assert re.search(rb"Max core file size +0 +0 ", process_file(pid, "limits")), name


@pytest.fixture
def lake(start, clouds):
    """The administrator of a catalog with `s3-token` and a table."""
    root, owner = start(clouds.setup("s3-token/environment"))
    owner.CreateTable(**new_table("db.t", location="s3://lake/t"))
    return root


def each_way(user, api):
    """Calls that each give the configuration of a credential."""

    def rest(path):
        reply = user.growler.rest("GET", f"namespaces/db/tables/t{path}", headers=VENDING)
        return reply.json()["storage-credentials"][0]["config"]

    return [
        lambda: config_of(user),
        lambda: direct(user, api)[0].config,
        lambda: rest(""),
        lambda: rest("/credentials"),
    ]


@pytest.mark.parametrize(
    ("privilege", "access"), [("SELECT_TABLE", "read"), ("MODIFY_TABLE", "read-write")]
)
def test_a_credential_is_as_wide_as_the_callers_rights_and_audited(
    lake, clouds, api, privilege, access
):
    ana = lake.new_user("ana", "catalog:main", *USE, privilege)
    keys = [clouds.aws.keys[ask()["s3.access-key-id"]] for ask in each_way(ana, api)]
    for key in keys:
        [objects, *_] = json.loads(key.form["Policy"])["Statement"]
        assert objects["Resource"] == ["arn:aws:s3:::lake/t/*"]
        assert ("s3:PutObject" in objects["Action"]) == (access == "read-write")

    def lines():
        return lake.audit(event="credential", principal="ana")

    wait_for(lambda: len(lines()) >= len(keys), "the audit lines")
    expected = {"provider": "s3-token", "locations": ["s3://lake/t"], "access": access}
    assert [expected.items() <= line.items() for line in lines()] == [True] * len(keys)
    assert len({line["request_id"] for line in lines()}) == len(keys)
    issued = [text for key in keys for text in (key.secret, key.token)]
    assert not holds([lake.growler.log.encode()], map(str.encode, [*issued, ana.growler.token]))


def test_a_reader_has_only_reads_signed(lake, clouds):
    configure(lake, {"credential-providers": "s3-remote-signing"})
    ana = lake.new_user("ana", "catalog:main", *USE, "SELECT_TABLE")

    def answers(user):
        body = {"uri": f"{clouds.aws.endpoint}/lake/t/x", "region": "us-east-1", "headers": {}}
        for method in ("GET", "PUT", "DELETE"):
            path = "namespaces/db/tables/t/sign"
            yield user.growler.rest("POST", path, json={**body, "method": method}).status_code

    assert (list(answers(ana)), list(answers(lake))) == ([200, 403, 403], [200] * 3)


def test_a_revoked_user_gets_no_credential_though_one_is_cached(lake, clouds, api):
    lake.UpdateCatalog(properties={"remove": list(UNCACHED)})
    ana = lake.new_user("ana", "catalog:main", *USE, "SELECT_TABLE")
    assert len({ask()["s3.access-key-id"] for ask in each_way(ana, api)}) == 1
    lake.allow("ana", "catalog:main", "SELECT_TABLE", revoke=True)
    with refused("TABLE_NOT_FOUND"):
        config_of(ana)
    assert ana.growler.rest("GET", "namespaces/db/tables/t/credentials").status_code == 404

    def refusal():
        try:
            direct(ana, api)
        except grpc.RpcError as error:
            return reason_of(error)
        return None

    assert wait_for(refusal, "the vendor to ask the catalog again") == "TABLE_NOT_FOUND"
