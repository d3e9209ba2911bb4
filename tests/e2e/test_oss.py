"""OSS on a mock: the reach of a token, and the vendor's identities."""

import alibabacloud_oss_v2 as sdk
import pytest

from tests.support.client import identifier
from tests.support.growler import StartFailed
from tests.support.mocks.oss import Oss
from tests.support.vending import UNCACHED, check_failing_token_service, config_of, with_table

TOKEN = {"credential-providers": "oss-token", "oss-role-arn": Oss.role_arn}
TABLE = "oss://lake/a b+é/t"


@pytest.fixture
def oss():
    with Oss() as server:
        server.buckets = {"lake": {}}
        yield server


def allowed(oss, config, key):
    """Which calls of Alibaba's own SDK succeed with a vended key."""
    names = ("access-key-id", "access-key-secret", "security-token")
    keys = sdk.credentials.StaticCredentialsProvider(*(config[f"client.{n}"] for n in names))
    client = sdk.Client(
        sdk.Config(
            oss.region,
            config["oss.endpoint"],
            credentials_provider=keys,
            use_path_style=True,
            disable_upload_crc64_check=True,
        )
    )
    folder = key[: key.rfind("/") + 1]
    calls = {
        "put": lambda: client.put_object(sdk.PutObjectRequest("lake", key, body=b"x")),
        "list": lambda: client.list_objects_v2(sdk.ListObjectsV2Request("lake", prefix=folder)),
        "delete": lambda: client.delete_object(sdk.DeleteObjectRequest("lake", key)),
    }
    for name, call in calls.items():
        try:
            call()
            yield name
        except sdk.exceptions.OperationError as error:
            assert "AccessDenied" in str(error)


def test_a_token_reaches_its_table_and_nothing_else(start_growler, oss):
    client = with_table(start_growler(environment=oss.environment), TOKEN, TABLE)
    config = config_of(client)
    assert list(allowed(oss, config, "a b+é/t/x")) == ["put", "list", "delete"]
    assert list(allowed(oss, config, "a b+é/t2/x")) == []
    assert list(allowed(oss, config_of(client, read_only=True), "a b+é/t/x")) == ["list"]
    written = client.table("db.t", ensure_files=True).metadata_location
    assert written.removeprefix("oss://lake/") in oss.buckets["lake"]
    client.keep_dropped_tables(0)
    client.DropTable(table=identifier("db.t"), purge=True)
    assert oss.buckets["lake"] == {}


@pytest.mark.parametrize("principal", ["the-workload", "the-instance"])
def test_the_vendor_finds_its_identity(start_growler, oss, tmp_path, principal):
    (tmp_path / "token").write_text(oss.web_token + "\n")
    identity = {
        "the-workload": {
            "ALIBABA_CLOUD_ROLE_ARN": oss.role_arn,
            "ALIBABA_CLOUD_OIDC_PROVIDER_ARN": "acs:ram::1234567890123456:oidc-provider/cluster",
            "ALIBABA_CLOUD_OIDC_TOKEN_FILE": str(tmp_path / "token"),
        },
        "the-instance": {
            "ALIBABA_CLOUD_ECS_METADATA_DISABLED": "false",
            "ALIBABA_CLOUD_ECS_METADATA_ENDPOINT": oss.endpoint,
        },
    }[principal]
    client = with_table(start_growler(environment={**oss.site, **identity}), TOKEN, TABLE)
    assert oss.keys[config_of(client)["client.access-key-id"]].principal == principal


def test_a_static_key(growler, oss):
    settings = {"credential-providers": "oss-secret-key", "oss-endpoint": oss.endpoint}
    settings |= {"oss-access-key-id": oss.root.id, "oss-secret-access-key": oss.root.secret}
    config = config_of(with_table(growler, {**settings, "oss-region": oss.region}, TABLE))
    assert config["client.access-key-secret"] == oss.root.secret


def test_a_token_service_that_refuses_stalls_or_is_down(start_growler, oss):
    client = with_table(start_growler(environment=oss.environment), {**TOKEN, **UNCACHED}, TABLE)
    check_failing_token_service(client, oss, "oss-token")


def test_it_is_refused_as_a_store_with_the_reason(start_growler, oss):
    with pytest.raises(StartFailed, match=r"table files.*because"):
        start_growler("oss://lake/state", environment=oss.environment)
    assert oss.requests == []
