"""A token provider's secret stays in the vendor. These tests read processes' memory, as root."""

import base64
import secrets

import grpc
import pytest

from tests.support.client import identifier, new_table, set_properties, update_table
from tests.support.clouds import SETUPS, Clouds
from tests.support.governance import USE, Governor
from tests.support.growler import run_growler
from tests.support.leaks import holds, leaks, memory_of, places_of, process_file
from tests.support.mocks.server import Response
from tests.support.system import TIMEOUT_S, files_under, wait_for
from tests.support.vending import UNCACHED

TABLE = identifier("db.t")
PATH = "namespaces/db/tables/t"
VENDING = {"X-Iceberg-Access-Delegation": "vended-credentials"}


@pytest.fixture
def clouds(tmp_path):
    with Clouds(tmp_path).running() as running:
        yield running


@pytest.fixture
def start(start_growler, store):
    def start(setup):
        where = setup.store or store
        made = run_growler(
            "create-admin", "root", f"--store={where}", environment=setup.environment
        )
        assert made.returncode == 0, made.stderr
        flags = ["--auth", *setup.flags]
        growler = start_growler(where, flags=flags, environment=setup.environment)
        growler.headers["authorization"] = f"Bearer {made.stdout.strip()}"
        return Governor(growler)

    return start


class Workload:
    """Uses a catalog in every way that touches a secret, and keeps each reply."""

    def __init__(self, root, setup, clouds, api):
        self.root, self.setup, self.clouds, self.api = root, setup, clouds, api
        self.growler = root.growler
        self.replies = []

    def run(self):
        self.setup.settings |= {"warehouse": self.setup.warehouse, **UNCACHED}
        self.replies.append(self.setup.apply(self.growler).encode())
        for step in (self.write, self.vend, self.sign, self.read, self.fail, self.clean_up):
            step()
        return self.replies

    def keep(self, message):
        self.replies.append(message.SerializeToString())
        return message

    def keep_http(self, response, status=200):
        assert response.status_code == status, response.text
        self.replies += [response.content, str(response.headers).encode()]
        return response

    def keep_error(self, call, **fields):
        with pytest.raises(grpc.RpcError) as caught:
            call(**fields)
        self.replies.append(f"{caught.value.details()}{caught.value.trailing_metadata()}".encode())

    def write(self):
        self.keep(self.root.CreateNamespace(namespace=["db"]))
        self.keep(self.root.CreateTable(**new_table("db.t"), include_access=True))
        self.keep(self.root.commit(update_table("db.t", set_properties(a="b"))))
        self.location = self.keep(self.root.table("db.t", ensure_files=True)).metadata_location
        assert self.location.startswith(self.setup.warehouse)
        self.keep(self.growler.compact())

    def vend(self):
        reader = self.root.new_user("reader", "catalog:main", *USE, "SELECT_TABLE")
        request = self.api.GetCredentialsRequest(namespace=["db"], table="t")
        for user in (self.root, reader):
            [access] = self.keep(user.GetStorageAccess(table=TABLE)).access
            assert access.provider == self.setup.provider
            vendor = user.growler.vendor_stub()
            assert self.keep(vendor.GetCredentials(request, timeout=TIMEOUT_S)).credentials
            self.keep_http(user.growler.rest("GET", PATH, headers=VENDING))
            self.keep_http(user.growler.rest("GET", f"{PATH}/credentials"))

    def sign(self):
        if self.setup.provider == "s3-remote-signing":
            uri = self.location.replace("s3:/", self.clouds.aws.endpoint)
            for wanted, status in ((uri, 200), (f"{self.clouds.aws.endpoint}/lake/other", 403)):
                body = {"method": "GET", "uri": wanted, "region": "us-east-1", "headers": {}}
                self.keep_http(self.growler.rest("POST", f"{PATH}/sign", json=body), status)

    def read(self):
        self.keep(self.root.GetCatalog())
        self.keep(self.root.ListCatalogs())
        self.keep(self.root.ListTables(namespace=["db"]))
        self.keep_http(self.growler.http("GET", "/iceberg/v1/config?warehouse=main"))
        self.keep_http(self.growler.http("GET", "/api/metalakes/default/catalogs?details=true"))
        for words in (["show"], ["show", "--json"], ["reseal", "--json"]):
            done = self.growler.catalog_command(*words, "main")
            assert done.returncode == 0, done.stderr
            self.replies.append((done.stdout + done.stderr).encode())

    def fail(self):
        self.keep_error(self.root.GetStorageAccess, table=identifier("db.absent"))
        self.keep_error(self.root.UpdateCatalog, properties={"set": {"s3-region": "a/b"}})
        self.keep_http(self.growler.acting_as(None).http("GET", "/iceberg/v1/config"), 401)

    def clean_up(self):
        self.keep(self.root.CreateTable(**new_table("db.doomed")))
        self.root.keep_dropped_tables(0)
        self.keep(self.root.DropTable(table=identifier("db.doomed"), purge=True))
        self.keep(self.growler.compact())
        wait_for(lambda: "doomed" in self.growler.log, "the last audit line")


def everywhere(growler, clouds, store, replies):
    return places_of(growler, [*clouds.stored(), *files_under(store).values()], replies)


def sealing_keys(growler):
    return [bytes.fromhex(key.read_text()) for key in growler.home.rglob("sealing.key")]


@pytest.mark.parametrize("name", SETUPS)
def test_a_planted_secret_is_found_nowhere_outside_the_vendor(start, clouds, store, api, name):
    setup = clouds.setup(name)
    root = start(setup)
    pids = root.growler.pids()
    replies = Workload(root, setup, clouds, api).run()
    planted = setup.secrets + clouds.wide_credentials() + sealing_keys(root.growler)
    assert leaks(everywhere(root.growler, clouds, store, replies), planted) == []
    assert root.growler.pids() == pids, "a new process would have forgotten what the old one saw"
    # The vendor keeps what its environment gave it. The rest it opens for each use, and wipes.
    assert holds(memory_of(pids["vendor"]), setup.secrets) == name.endswith("/environment")


@pytest.mark.parametrize("name", ["aws-irsa/own-file", "adls-token/sealed", "webhook/environment"])
def test_a_token_service_that_quotes_the_secret_is_not_quoted(start, clouds, store, name):
    """These providers send the secret itself, and not a signature."""
    setup = clouds.setup(name)
    setup.store = None
    root = start(setup)
    setup.apply(root.growler)
    root.CreateNamespace(namespace=["db"])
    place = {"identifier": identifier("db.f"), "external": True}
    root.CreateFileset(fileset={**place, "locations": {"unknown": f"{setup.warehouse}/f"}})
    quoted = f"`{setup.secrets[0].decode()}` is wrong"
    xml = f"<Error><Code>Denied</Code><Message>{quoted}</Message></Error>"
    clouds.aws.inject(Response(400, xml), times=9)
    for service in (clouds.azure, clouds.broker):
        body = f'{{"error": "denied", "error_description": "{quoted}"}}'
        service.inject(Response(400, body), times=9)
    with pytest.raises(grpc.RpcError, match=f"`{setup.provider}` failed") as caught:
        root.GetStorageAccess(fileset=identifier("db.f"))
    replies = [caught.value.details().encode()]
    assert leaks(everywhere(root.growler, clouds, store, replies), setup.secrets) == []


def test_each_scanner_finds_what_is_there(start, clouds, store, api):
    marker = secrets.token_hex(16)
    setup = clouds.setup("s3-token/environment")
    setup.environment["LC_PLANTED"] = marker  # One of the few that every service is given.
    setup.flags.append(f"--webhook-url={clouds.broker.endpoint}/{marker}")
    setup.warehouse += marker  # Shown, stored, and audited with each credential.
    root = start(setup)
    replies = Workload(root, setup, clouds, api).run()
    places = everywhere(root.growler, clouds, store, replies)
    assert leaks(places, [marker.encode()]) == list(places) and len(places) == 8


def test_the_memory_scanner_reaches_the_heap_and_guarded_pages(start, clouds):
    setup = clouds.setup("s3-token/environment")
    root = start(setup)
    marker = secrets.token_hex(16)
    root.UpdateCatalog(properties={"set": {"note": marker}})
    root.growler.compact()
    pids = root.growler.pids()
    for service in ("catalog", "compactor"):
        assert holds(memory_of(pids[service]), [marker.encode()]), service
    assert holds(memory_of(pids["vendor"]), setup.secrets)
    assert not holds([process_file(pids["vendor"], "environ")], setup.secrets)


def test_a_static_key_is_found_in_the_reply_that_hands_it_out(start, clouds, store, api):
    setup = clouds.setup("s3-token/sealed")
    setup.provider = "s3-secret-key"
    root = start(setup)
    replies = Workload(root, setup, clouds, api).run()
    found = set(leaks(everywhere(root.growler, clouds, store, replies), setup.secrets))
    assert found - {"catalog's memory"} == {"replies"}


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.b16encode])
@pytest.mark.parametrize("before", [b"", b"a", b"ab"])
def test_an_encoded_secret_is_found_at_any_offset(encode, before):
    secret = b"\xff\xfe\xfd" * 4 + secrets.token_bytes(20)
    assert holds([encode(before + secret + b"after")], [secret])
    assert not holds([encode(before + secret[:16] + b"after")], [secret])
