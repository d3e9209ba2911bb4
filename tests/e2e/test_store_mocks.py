"""The store contract on the mocks of S3, S3 Express, Azure and OSS, and what their answers mean."""

import pytest

from tests.contract import suite
from tests.contract.store import StoreError, open_store
from tests.support.mocks.aws import EXPRESS, Aws
from tests.support.mocks.azure import KEY, Azure, azure_url
from tests.support.mocks.objects import xml_error
from tests.support.mocks.oss import Oss
from tests.support.mocks.server import HANG_UP


def is_rename(request):
    return "x-ms-rename-source" in request.headers


class OnAws:
    suffix = ""

    @pytest.fixture(scope="class")
    @classmethod
    def aws(cls):
        with Aws() as server:
            yield server

    @pytest.fixture(scope="class")
    @classmethod
    def opened(cls, aws, tmp_path_factory):
        url, home = f"s3://{aws.new_bucket(cls.suffix)}/state", tmp_path_factory.mktemp("home")
        with open_store(url, home, environment=aws.environment) as store:
            yield store


class TestS3(OnAws, suite.SwapContract):
    @pytest.mark.parametrize(
        ("answer", "outcome"),
        [
            (xml_error(409, "ConditionalRequestConflict"), "refused"),
            (xml_error(503, "SlowDown"), "failed"),
            (xml_error(403, "AccessDenied"), "failed"),
            (xml_error(500, "InternalError"), "unknown"),
        ],
    )
    def test_what_an_answer_means_for_a_write(self, aws, objects, answer, outcome):
        version = self.created(objects, b"one")
        aws.inject(answer)
        assert objects.replace("root", b"two", version).outcome == outcome


class TestS3Express(OnAws, suite.AppendContract):
    suffix = EXPRESS

    def test_one_session_signs_many_requests(self, aws, objects):
        objects.ensure("first", b"x")
        before = len(aws.requests)
        for key in "abc":
            objects.ensure(key, b"x")
        assert len({aws.signer_of(request).id for request in aws.requests[before:]}) == 1

    def test_a_full_object_asks_to_be_replaced(self, aws, objects, monkeypatch):
        monkeypatch.setattr(aws, "parts_max", 1)
        result = objects.append("root", b"b", self.created(objects, b"a"), 1)
        assert (result.outcome, result.needs_replace) == ("failed", True)


class OnAzure:
    hierarchical = True
    with_key = False

    @pytest.fixture(scope="class")
    @classmethod
    def azure(cls):
        with Azure(hierarchical=cls.hierarchical) as server:
            yield server

    @pytest.fixture(scope="class")
    @classmethod
    def opened(cls, azure, tmp_path_factory):
        url, home = azure_url(azure.new_bucket(), "state"), tmp_path_factory.mktemp("home")
        keyed = {**azure.site, "AZURE_STORAGE_KEY": KEY}
        environment = keyed if cls.with_key else azure.environment
        with open_store(url, home, environment=environment) as store:
            yield store


class TestHierarchicalAzure(OnAzure, suite.AppendContract):
    def test_a_rename_whose_answer_is_lost_is_not_called_failed(self, azure, objects):
        version = self.created(objects, b"one")
        azure.inject(HANG_UP, when=is_rename, applied=True)
        result = objects.replace("root", b"two", version, appendable=True)
        assert result.outcome in ("unknown", "refused")
        assert (objects.read("root").data, objects.names()) == (b"two", ["root"])

    def test_a_failed_staging_leaves_the_object(self, azure, objects):
        version = self.created(objects, b"one")
        azure.inject(xml_error(500, "InternalError"), when=lambda r: "comp" in r.query)
        assert objects.replace("root", b"two", version, appendable=True).outcome == "failed"
        assert (objects.read("root").data, objects.names()) == (b"one", ["root"])

    def test_replicas_that_disagree_on_appending_can_both_write(self, objects):
        version = objects.replace("root", b"two", self.created(objects, b"one")).version
        assert (objects.read("root").data, objects.read("root").version) == (b"two", version)
        plain = objects.create("plain", b"a").version
        assert objects.append("plain", b"b", plain, 1).needs_replace


class TestHierarchicalAzureWithKey(OnAzure, suite.AppendContract):
    with_key = True


class TestFlatAzure(OnAzure, suite.SwapContract):
    hierarchical = False

    def test_the_probe_says_why_it_does_not_append(self, objects):
        assert "no hierarchical namespace" in objects.probe().why_no_appends


class TestOss(suite.FileContract):
    @pytest.fixture(scope="class")
    @classmethod
    def opened(cls, tmp_path_factory):
        with Oss() as oss:
            url, home = f"oss://{oss.new_bucket()}/tables", tmp_path_factory.mktemp("home")
            with open_store(url, home, environment=oss.environment, catalog={}) as store:
                yield store

    def test_it_cannot_hold_state(self, objects):
        with pytest.raises(StoreError, match="not a catalog's state, because"):
            objects.probe()
