"""A sealed value opens only where it was sealed, and its key can be replaced."""

import base64
import re

import pytest

from tests.support.client import Client, identifier, refused
from tests.support.clouds import Clouds
from tests.support.growler import run_growler
from tests.support.mocks.azure import CLIENT
from tests.support.mocks.broker import Broker
from tests.support.system import files_under
from tests.support.vending import UNCACHED

FILES = identifier("db.files")
ELSEWHERE = "it was sealed for another catalog"
ENVELOPE = re.compile(rb"growler-sealed:1:[0-9a-f]+:[\w-]+")
BINDING_BYTES, BOX_BYTES = 81, 48


@pytest.fixture
def clouds(tmp_path):
    with Clouds(tmp_path).running() as running:
        yield running


@pytest.fixture
def decoy():
    with Broker() as server:
        yield server


class Sealed:
    """A catalog `main` whose provider works, with a sealed secret."""

    def __init__(self, start_governed, store, setup, flags=()):
        self.setup, self.store = setup, store
        self.root = start_governed(flags, environment=setup.environment)
        self.growler = self.root.growler
        [(self.key, self.secret)] = setup.sealed.items()
        setup.settings |= UNCACHED
        setup.apply(self.growler)
        self.add_fileset(self.root)
        assert self.vend()

    def add_fileset(self, client):
        client.CreateNamespace(namespace=["db"])
        locations = {"unknown": f"{self.setup.warehouse}/files"}
        client.CreateFileset(
            fileset={"identifier": FILES, "external": True, "locations": locations}
        )

    def vend(self, catalog=""):
        return self.root.GetStorageAccess(catalog=catalog, fileset=FILES).access

    def envelope(self):
        """The latest, as one who can read the bucket finds it."""
        [root] = self.store.glob("catalogs/*/root")
        found = ENVELOPE.findall(root.read_bytes())[-1]
        # What follows it in the file may look like more of it.
        box = base64.b64encode(bytes(BOX_BYTES + BINDING_BYTES + len(self.secret))).rstrip(b"=")
        return found[: found.rindex(b":") + 1 + len(box)].decode()

    def put_back(self, envelope, changes):
        """In two steps, so that the catalog can't tell that it has seen the value before."""
        self.root.UpdateCatalog(properties={"remove": [*self.setup.properties, self.key]})
        changed = {**self.setup.properties, self.key: envelope, **changes}
        self.root.UpdateCatalog(properties={"set": changed})


@pytest.fixture
def seal(start_governed, store, clouds):
    return lambda name, *flags: Sealed(start_governed, store, clouds.setup(name), flags)


@pytest.mark.parametrize("name", ["s3-token/sealed", "adls-token/sealed", "oss-token/sealed"])
def test_a_value_copied_to_another_catalog_does_not_open(seal, name):
    sealed = seal(name)
    copied = {**sealed.setup.properties, sealed.key: sealed.envelope()}
    sealed.root.CreateCatalog(name="other", properties=copied)
    sealed.add_fileset(Client(sealed.growler, "other"))
    with refused("CREDENTIALS_UNAVAILABLE", ELSEWHERE):
        sealed.vend("other")
    sealed.root.UpdateCatalog(catalog="other", reseal=True)
    with refused("CREDENTIALS_UNAVAILABLE", ELSEWHERE):
        sealed.vend("other")
    sealed.setup.apply(sealed.growler, "other")
    assert sealed.vend("other")


def test_no_other_catalog_can_take_the_uuid_that_a_value_is_bound_to(seal):
    sealed = seal("s3-token/sealed")
    uuid = sealed.root.GetCatalog().catalog.uuid
    copied = {**sealed.setup.properties, sealed.key: sealed.envelope()}
    with refused("ALREADY_EXISTS"):
        sealed.root.CreateCatalog(name="other", uuid=uuid, properties=copied)
    sealed.root.DropCatalog(catalog="main", force=True)
    with refused("ALREADY_EXISTS", "belongs to another catalog, or did"):
        sealed.root.CreateCatalog(name="other", uuid=uuid, properties=copied)


CHANGES = {
    "s3-token/sealed": {
        "s3-endpoint": "{decoy}",
        "s3-token-service-endpoint": "{decoy}",
        "s3-region": "eu-west-1",
        "s3-role-arn": "arn:aws:iam::123456789012:role/admin",
        "credential-providers": "s3-secret-key",
    },
    "adls-token/sealed": {
        "azure-storage-endpoint": "{decoy}/lake",
        "azure-authority-host": "{decoy}",
        "azure-client-id": CLIENT.replace("2", "3"),
    },
    "adls-token/sealed-key": {
        "azure-storage-endpoint": "{decoy}/lake",
        "credential-providers": "azure-account-key",
    },
    "oss-token/sealed": {
        "oss-endpoint": "{decoy}",
        "oss-token-service-endpoint": "{decoy}",
        "oss-role-arn": "acs:ram::1234567890123456:role/admin",
        "credential-providers": "oss-secret-key",
    },
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_value_kept_while_its_settings_change_does_not_open(seal, decoy, name):
    sealed = seal(name)
    envelope = sealed.envelope()
    for key, value in CHANGES[name].items():
        change = {key: value.format(decoy=decoy.endpoint)}
        with refused("INVALID_ARGUMENT", f"`{sealed.key}`: it is bound"):
            sealed.root.UpdateCatalog(properties={"set": change})
        sealed.put_back(envelope, change)
        with refused("CREDENTIALS_UNAVAILABLE", ELSEWHERE):
            sealed.vend()
        sealed.root.UpdateCatalog(
            properties={"remove": [*sealed.setup.properties, sealed.key, key]}
        )
        sealed.put_back(envelope, {})
        assert sealed.vend(), "with the settings that it was sealed for, it opens again"
    assert decoy.requests == []


def keygen(*arguments):
    done = run_growler("keygen", *map(str, arguments))
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_a_key_is_rotated_with_no_restart_and_no_secret_sent_again(seal, tmp_path):
    file = tmp_path / "sealing.key"
    keygen(file)
    sealed = seal("s3-token/sealed", f"--sealing-key={file}")
    before = sealed.envelope()
    keygen("--rotate", file)
    old, new = file.read_text().split()
    assert old != new and file.stat().st_mode & 0o777 == 0o600
    assert sealed.vend()

    file.write_text(new)  # Too soon.
    with refused("CREDENTIALS_UNAVAILABLE", "is sealed to the key"):
        sealed.vend()
    assert "cannot reseal" in sealed.growler.catalog_command("reseal", "main").stderr

    file.write_text(f"{old}\n{new}\n")
    assert sealed.growler.catalog_command("reseal", "main").returncode == 0
    file.write_text(new)
    assert sealed.vend()
    sealed.growler.restart()
    assert sealed.vend()
    sealed.put_back(before, {})
    with refused("CREDENTIALS_UNAVAILABLE", "is sealed to the key"):
        sealed.vend()


def test_keygen_never_replaces_or_spoils_a_file(tmp_path):
    file, full, other = tmp_path / "sealing.key", tmp_path / "full.key", tmp_path / "notes"
    keygen(file)
    full.write_text(file.read_text() * 31)
    keygen("--rotate", full)
    other.write_text("not a key\n")
    before = files_under(tmp_path)
    for arguments, cause in (
        ([file], "pass --rotate"),
        (["--rotate", tmp_path / "absent"], "No such file"),
        (["--rotate", full], "32 keys"),
        (["--rotate", other], "not a file of sealing keys"),
    ):
        done = run_growler("keygen", *map(str, arguments))
        assert done.returncode == 1 and cause in done.stderr, done.stderr
    assert files_under(tmp_path) == before


def test_a_secret_on_a_command_line_is_refused_and_not_repeated(growler, store):
    before = files_under(store)
    keys = ["s3-secret-access-key", "finance.oss-secret-access-key", "azure-storage-account-key"]
    for key in (*keys, " azure-client-secret ", "jdbc-PASSWORD"):
        for action in (["set", "main"], ["create", "other"]):
            done = growler.catalog_command(*action, "team=a", f"{key}=hush@hush")
            assert done.returncode == 1 and f"{key.strip()}@FILE" in done.stderr
            assert "hush" not in done.stdout + done.stderr
    assert files_under(store) == before
