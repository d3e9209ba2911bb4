"""Azure on a mock: the reach of a SAS, the vendor's identities, and appending commits."""

from urllib.parse import parse_qs

import pytest
import requests
from azure.storage.blob import ContainerSasPermissions
from azure.storage.blob._shared_access_signature import BlobSharedAccessSignature

from tests.support.client import Client, refused, set_properties, update_table
from tests.support.mocks.azure import ACCOUNT, CLIENT, CLIENT_SECRET, KEY, TENANT, Azure, azure_url
from tests.support.system import TIMEOUT_S
from tests.support.vending import UNCACHED, check_failing_token_service, config_of, with_table

TOKEN = {"credential-providers": "adls-token"}
TABLE = azure_url("data", "a b+é/t")
STORE = azure_url("data", "state")


@pytest.fixture
def azure():
    with Azure() as server:
        server.buckets = {"data": {}, "other": {}}
        yield server


def sas_of(client, **options):
    return config_of(client, **options)[f"adls.sas-token.{ACCOUNT}.dfs.core.windows.net"]


def answers(azure, sas, key):
    container = f"{azure.account_endpoint}/data"
    listing = {"restype": "container", "comp": "list", "maxresults": "9"}
    calls = [
        ("PUT", f"{container}/{key}?{sas}", {}),
        ("GET", f"{container}/{key}?{sas}", {}),
        ("GET", f"{container}?{sas}", {**listing, "prefix": key[: key.rfind("/") + 1]}),
        ("DELETE", f"{container}/{key}?{sas}", {}),
    ]
    options = {"headers": {"x-ms-blob-type": "BlockBlob"}, "timeout": TIMEOUT_S}
    return [requests.request(*call[:2], params=call[2], **options).status_code for call in calls]


def test_a_sas_reaches_its_table_and_nothing_else(start_growler, azure):
    client = with_table(start_growler(STORE, environment=azure.environment), TOKEN, TABLE)
    sas = sas_of(client)
    assert answers(azure, sas, "a b+é/t/x") == [201, 200, 200, 202]
    [root] = [key for key in azure.buckets["data"] if key.endswith("/root")]
    for key in ("a b+é/t2/x", "a b+é/x", "state/registry", root):
        assert answers(azure, sas, key) == [403] * 4, key
    assert answers(azure, sas_of(client, read_only=True), "a b+é/t/x") == [403, 404, 200, 403]
    with refused("INVALID_ARGUMENT", "one directory"):
        path = {"write.data.path": azure_url("data", "elsewhere")}
        client.commit(update_table("db.t", set_properties(**path)))


@pytest.mark.parametrize("principal", ["the-client", "the-workload", "the-app", "the-instance"])
def test_the_vendor_finds_its_identity(start_growler, azure, tmp_path, principal):
    (tmp_path / "token").write_text(azure.assertion + "\n")
    identity = {
        "the-client": {"AZURE_CLIENT_SECRET": CLIENT_SECRET},
        "the-workload": {"AZURE_FEDERATED_TOKEN_FILE": str(tmp_path / "token")},
        "the-app": {"IDENTITY_ENDPOINT": f"{azure.endpoint}/msi", "IDENTITY_HEADER": "a-pass"},
        "the-instance": {},
    }[principal]
    identity |= {"AZURE_TENANT_ID": TENANT, "AZURE_CLIENT_ID": CLIENT}
    identity |= {"AZURE_TOKEN_CREDENTIALS": "prod"}
    identity |= {"AZURE_POD_IDENTITY_AUTHORITY_HOST": azure.endpoint}
    growler = start_growler(STORE, environment={**azure.site, **identity})
    assert parse_qs(sas_of(with_table(growler, TOKEN, TABLE)))["skoid"] == [principal]


def test_a_catalog_with_its_own_client(growler, azure):
    settings = {
        "azure-storage-account-name": ACCOUNT,
        "azure-storage-endpoint": azure.account_endpoint,
        "azure-authority-host": azure.endpoint,
        "azure-tenant-id": TENANT,
        "azure-client-id": CLIENT,
        "azure-client-secret": CLIENT_SECRET,
    }
    client = with_table(growler, {**TOKEN, **settings}, TABLE)
    assert CLIENT_SECRET not in str(config_of(client)) + str(client.GetCatalog())
    assert answers(azure, sas_of(client), "a b+é/t/x") == [201, 200, 200, 202]


def test_a_flat_account_needs_consent_and_spares_the_state(start_growler, azure):
    azure.hierarchical = False
    growler = start_growler(STORE, environment={**azure.site, "AZURE_STORAGE_KEY": KEY})
    client = with_table(growler, TOKEN, azure_url("other", "t"))
    with refused("CREDENTIALS_UNAVAILABLE", "adls-allow-unscoped-token=true"):
        config_of(client)
    client.UpdateCatalog(properties={"set": {"adls-allow-unscoped-token": "true"}})
    sas = {name: value for name, [value] in parse_qs(sas_of(client)).items()}
    sdk = BlobSharedAccessSignature(ACCOUNT, KEY)
    sdk.x_ms_version = sas["sv"]
    permissions = ContainerSasPermissions.from_string(sas["sp"])
    expected = sdk.generate_container("other", permissions, sas["se"], sas["st"])
    assert sas == {name: value for name, [value] in parse_qs(expected).items()}

    client.commit(update_table("db.t", {"set_location": TABLE}))
    with refused("CREDENTIALS_UNAVAILABLE", "holds the catalog's own state"):
        config_of(client)


def test_a_token_service_that_refuses_stalls_or_is_down(start_growler, azure):
    growler = start_growler(environment=azure.environment)
    client = with_table(growler, {**TOKEN, **UNCACHED}, TABLE)
    growler.kill_service("vendor")  # It has a delegation key by now, and would not ask again.
    check_failing_token_service(client, azure, "adls-token")


@pytest.mark.parametrize("flags", [[], ["--store-role=adls-token"]], ids=["signed", "store-role"])
def test_commits_append_and_a_compaction_renames(start_growler, azure, flags):
    growler = start_growler(STORE, flags=flags, environment=azure.environment)
    client = Client(growler)
    client.CreateNamespace(namespace=["a"])
    before = len(azure.requests)
    client.CreateNamespace(namespace=["b"])
    [write] = [request for request in azure.requests[before:] if request.method == "PUT"]
    assert write.query["comp"] == "appendblock"
    growler.compact()
    client.CreateNamespace(namespace=["c"])
    assert any("x-ms-rename-source" in request.headers for request in azure.requests[before:])
    assert Client(growler.restart()).namespaces() == ["a", "b", "c"]
    assert sorted(key.rpartition("/")[2] for key in azure.buckets["data"]) == ["registry", "root"]
