"""`growler credentials`, with each cloud's mock."""

import pytest

from tests.support.client import Client, identifier
from tests.support.clouds import Clouds
from tests.support.command import Command
from tests.support.mocks.broker import Broker

SECRET_KEYS = {
    "s3-token": "s3.secret-access-key",
    "gcs-token": "gcs.oauth2.token",
    "adls-token": "adls.sas-token.",
    "oss-token": "client.access-key-secret",
    "webhook": "key",
}


@pytest.mark.parametrize("provider", SECRET_KEYS)
def test_secrets_are_printed_only_when_asked_for(start_growler, tmp_path, provider):
    with Clouds(tmp_path).running() as clouds:
        setup = clouds.setup(f"{provider}/environment")
        growler = start_growler(flags=setup.flags, environment=setup.environment)
        setup.settings["warehouse"] = setup.warehouse
        setup.apply(growler)
        client, cli = Client(growler), Command(growler)
        client.create_tables("db", "t")
        # The vendor's cache gives each call the same credential.
        [access] = client.GetStorageAccess(table=identifier("db.t")).access
        [revealed] = cli.json("credentials table:db.t --reveal")
        assert (revealed["provider"], revealed["config"]) == (provider, dict(access.config))

        secrets = [
            value
            for key, value in access.config.items()
            if key.startswith(SECRET_KEYS[provider]) or key.endswith("-token")
            if "expires" not in key
        ]
        assert secrets
        hidden = cli("credentials table:db.t") + cli("credentials table:db.t --json")
        hidden += cli("table show db.t --json") + cli("table create db.u id:long --json")
        assert access.prefix in hidden
        assert [secret for secret in secrets if secret in hidden] == []
        shown = cli("credentials table:db.t --reveal")
        assert [secret for secret in secrets if secret not in shown] == []


def test_filesets_and_versions_and_reading_only(start_growler):
    with Broker() as broker:
        cli = Command(start_growler(**broker.options()))
        cli("catalog set main credential-providers=webhook")
        cli("namespace create db")
        cli("fileset create db.f --external --location hot=s3://b/hot,cold=s3://b/cold")
        cli("model create db.m")
        cli("model-version create db.m s3://b/m --aliases live")

        def asked(line):
            [shown] = cli.json(f"credentials {line} --reveal")
            return shown["config"]["asked"]

        assert ("b/hot" in asked("fileset:db.f"), "b/cold" in asked("fileset:db.f")) == (True, True)
        assert "b/cold" not in asked("fileset:db.f --label hot")
        assert "s3://b/m" in asked("model:db.m live")
        assert asked("model:db.m 0") != asked("model:db.m 0 --read-only")


def test_a_catalog_that_vends_nothing_says_so(sales):
    assert "credential-providers" in sales("credentials table:sales.orders")
