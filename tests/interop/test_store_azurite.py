"""The store contract on Azurite, which checks Shared Key signatures and each delegated SAS."""

import base64
import json
import time

import pytest

from tests.contract import suite
from tests.contract.store import open_store
from tests.support.azurite import Azurite
from tests.support.mocks.azure import TENANT, Azure, azure_url


class Entra(Azure):
    def token_for(self, principal):
        """Azurite reads a token's claims, and does not check its signature."""
        now = int(time.time())
        claims = {"aud": "https://storage.azure.com", "iss": f"https://sts.windows.net/{TENANT}/"}
        claims |= {"iat": now - 60, "nbf": now - 60, "exp": now + 3600}
        parts = [{"alg": "RS256", "typ": "JWT"}, {**claims, "oid": principal, "tid": TENANT}, {}]
        encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()) for part in parts)
        return b".".join(encoded).decode().replace("=", "")


class TestWithKey(suite.SwapContract):
    @pytest.fixture(scope="class")
    @classmethod
    def opened(cls, tmp_path_factory):
        home = tmp_path_factory.mktemp("home")
        with Azurite(home) as azurite:
            url = azure_url(azurite.new_container(), "state")
            with open_store(url, home, environment=azurite.environment) as store:
                yield store


class TestWithEntra(suite.SwapContract):
    @pytest.fixture(scope="class")
    @classmethod
    def opened(cls, tmp_path_factory):
        home = tmp_path_factory.mktemp("home")
        with (
            Azurite(home, oauth=True) as azurite,
            Entra() as entra,
            pytest.MonkeyPatch.context() as patch,
        ):
            patch.setenv("SSL_CERT_FILE", azurite.certificate)
            environment = {**entra.environment, "AZURE_STORAGE_SERVICE_ENDPOINT": azurite.endpoint}
            url = azure_url(azurite.new_container(), "state")
            with open_store(url, home, environment=environment) as store:
                yield store
