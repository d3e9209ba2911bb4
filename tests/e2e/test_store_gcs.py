"""The store contract on the mock of GCS, and what its answers mean."""

import pytest

from tests.contract import suite
from tests.contract.store import StoreError, open_store
from tests.support.mocks.gcs import Gcs, gcs_error
from tests.support.mocks.google_tokens import GoogleTokens
from tests.support.mocks.server import HANG_UP, Response


@pytest.fixture(scope="module")
def gcs():
    with GoogleTokens() as tokens, Gcs(tokens) as server:
        yield server


@pytest.fixture(scope="module")
def environment(gcs, tmp_path_factory):
    key_file = gcs.tokens.key_file(tmp_path_factory.mktemp("key") / "key.json")
    return gcs.tokens.environment(gcs.endpoint, key_file)


@pytest.fixture(scope="module")
def opened(gcs, environment, tmp_path_factory):
    url = f"gs://{gcs.new_bucket()}/state"
    with open_store(url, tmp_path_factory.mktemp("home"), environment=environment) as store:
        yield store


class TestGcs(suite.SwapContract):
    awkward_keys = (*suite.SwapContract.awkward_keys, "a//b", "back\\slash")

    @pytest.mark.parametrize(
        ("answer", "outcome", "cause"),
        [
            (gcs_error(429, "rateLimitExceeded"), "failed", "fewer requests"),
            (gcs_error(403, "forbidden"), "failed", "roles/storage.objectUser"),
            (gcs_error(404, "notFound"), "failed", "the bucket does not exist"),
            (gcs_error(503, "backendError"), "unknown", "backendError"),
            (Response(200, "{}"), "unknown", "generation"),
        ],
    )
    def test_what_an_answer_means_for_a_write(self, gcs, objects, answer, outcome, cause):
        version = self.created(objects, b"one")
        gcs.inject(answer)
        result = objects.replace("root", b"two", version)
        assert result.outcome == outcome and cause in result.cause

    def test_a_write_whose_answer_is_lost_is_not_called_failed(self, gcs, objects):
        version = self.created(objects, b"one")
        gcs.inject(HANG_UP, applied=True)
        assert objects.replace("root", b"two", version).outcome in ("unknown", "refused")
        assert objects.read("root").data == b"two"

    def test_an_unchanged_object_is_not_sent(self, gcs, objects):
        version = self.created(objects, b"one")
        assert objects.read("root", unless=version).outcome == "unchanged"
        assert gcs.requests[-1].query["ifGenerationNotMatch"] == version

    def test_generation_zero_does_not_turn_a_replace_into_a_create(self, objects):
        assert objects.replace("root", b"one", "0").outcome == "refused"
        assert objects.names() == []

    def test_a_throttled_read_is_tried_again(self, gcs, objects):
        self.created(objects, b"one")
        gcs.inject(Response(429, "Slow down"), times=2)
        assert (objects.read("root").data, gcs.faults_left) == (b"one", 0)

    def test_the_journal_is_told_to_pace_itself(self, objects):
        assert objects.probe().write_interval_ms == 1000


class TestTableFiles:
    """Outside the store, each folder has a token of its own."""

    @pytest.fixture
    def files(self, gcs, environment, tmp_path):
        bucket = gcs.new_bucket()
        options = {"environment": environment, "flags": [f"--store=gs://{bucket}/a/state"]}
        with open_store(f"gs://{bucket}", tmp_path, catalog={}, **options) as store:
            yield store

    def reach_of_last_request(self, gcs, files, permission, *keys):
        token = gcs.tokens.find(gcs.requests[-1].headers["authorization"])
        return [key for key in keys if token.allows(permission, files.url[5:], key)]

    def test_a_token_is_for_the_folder_and_is_kept(self, gcs, files):
        files.ensure("t/metadata/1", b"x")
        issued = len(gcs.tokens.issued)
        files.ensure("t/metadata/2", b"x")
        assert len(gcs.tokens.issued) == issued
        keys = ("t/metadata/3", "t/metadata2/1", "t/data/1", "a/state/registry")
        assert self.reach_of_last_request(gcs, files, "create", *keys) == ["t/metadata/3"]
        files.read("t/metadata/1")
        assert self.reach_of_last_request(gcs, files, "create", *keys) == []

    @pytest.mark.parametrize("key", ["top", "a/beside"])
    def test_a_folder_that_holds_the_store_gets_no_token(self, gcs, files, key):
        files.ensure(key, b"x")
        keys = (key, f"{key}2", "a/state/registry")
        assert self.reach_of_last_request(gcs, files, "get", *keys) == [key]

    def test_quotes_in_a_folder_stay_text_in_the_boundary(self, gcs, files):
        folder = "t/') || resource.name.startsWith('\\\""
        files.ensure(f"{folder}/1", b"x")
        assert files.names(folder) == ["1"]
        assert self.reach_of_last_request(gcs, files, "get", "t/1", "other") == []

    def test_a_missing_bucket_is_not_a_missing_object(self, gcs, files):
        del gcs.buckets[files.url[5:]]
        for operation in (files.read, files.delete, files.names):
            with pytest.raises(StoreError, match=r"STORAGE_REFUSED.*create it"):
                operation("t/1")
