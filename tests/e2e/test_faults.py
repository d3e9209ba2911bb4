"""Bad requests, damaged stores, deadlines and cancellation."""

import resource

import grpc
import pytest

from tests.support.client import (
    SCHEMA,
    Client,
    identifier,
    new_table,
    reason_of,
    refused,
    update_table,
)
from tests.support.growler import StartFailed
from tests.support.roots import flip, locked, read_root, root_path
from tests.support.system import TIMEOUT_S, files_under, wait_for, waits_for_lock


@pytest.fixture
def stopped(growler, client):
    """A Growler that made three commits."""
    for name in "abc":
        client.CreateNamespace(namespace=[name])
    growler.stop()
    return growler


def test_a_malformed_grpc_request_names_its_cause(growler, client, store):
    client.create_tables("db", "t")
    client.table("db.t", ensure_files=True)
    before = files_under(store)
    column = {"name": "id", "type": "long"}
    partitioned = {"fields": [{"source_id": 9, "name": "p", "transform": "identity"}]}
    cases = {
        "at least one change": [],
        "change 0 is empty": [{}],
        "identifier": [{"create_table": {"definition": {"schema": SCHEMA}}}],
        "definition": [{"create_table": {"table": identifier("db.u")}}],
        "schema": [{"create_table": new_table("db.u", schema=None)}],
        "lung": [
            {"create_table": new_table("db.u", schema={"fields": [column | {"type": "lung"}]})}
        ],
        "id": [{"create_table": new_table("db.u", schema={"fields": [column, column]})}],
        "9": [{"create_table": new_table("db.u", partition_spec=partitioned)}],
        "gopher": [{"create_table": new_table("db.u", location="gopher://127.0.0.1/a")}],
        "update": [update_table("db.t", {})],
        "requirement": [update_table("db.t", requires=({},))],
        "77": [update_table("db.t", {"set_current_schema": 77})],
    }
    for cause, changes in cases.items():
        with refused("INVALID_ARGUMENT", f"(?i){cause}"):
            client.commit(*changes)

    call = growler.channel(growler.grpc_address).unary_unary
    with refused("INVALID_ARGUMENT", "CommitRequest"):
        call("/growler.v1.CatalogService/Commit")(b"\x12\x7fshort", timeout=TIMEOUT_S)
    with refused("INVALID_ARGUMENT", "UTF-8"):
        call("/growler.v1.CatalogService/CreateNamespace")(b"\x12\x01\xff", timeout=TIMEOUT_S)
    with refused("UNIMPLEMENTED", "Comit"):
        call("/growler.v1.CatalogService/Comit")(b"", timeout=TIMEOUT_S)
    assert files_under(store) == before


def test_an_empty_message_of_every_kind_is_answered(client, api):
    """A message field that is left out is a null pointer in C."""
    client.create_tables("db", "t")

    def outcome(call, *changes):
        try:
            call(*changes)
        except grpc.RpcError as error:
            return reason_of(error)
        return "OK"

    kinds = ("NAMESPACE", "TABLE", "VIEW", "FILESET", "MODEL")
    refusals = {"INVALID_ARGUMENT", *(f"{kind}_NOT_FOUND" for kind in kinds)}
    fields = api.Change.DESCRIPTOR.fields
    assert {outcome(client.commit, {field.name: {}}) for field in fields} <= refusals
    methods = vars(client.stub).keys() - {"Watch"}
    assert {outcome(getattr(client, method)) for method in methods} <= {"OK", *refusals}
    for field in api.TableUpdate.DESCRIPTOR.fields:
        update = {field.name: {} if field.message_type else field.default_value}
        assert outcome(client.commit, update_table("db.t", update)) in ("OK", "INVALID_ARGUMENT")


def test_a_malformed_rest_request_names_its_cause(growler, store):
    before = files_under(store)
    for body, cause in {'{"namespace": [': "JSON", "{}": "namespace", "[]": "object"}.items():
        headers = {"Content-Type": "application/json"}
        reply = growler.rest("POST", "namespaces", data=body, headers=headers)
        assert reply.status_code == 400
        assert cause in reply.json()["error"]["message"]
    assert files_under(store) == before


def test_a_damaged_root_is_refused_by_name_and_offset(stopped, store):
    path, frames = root_path(store), read_root(store).offsets
    places = {
        20: "header at offset 0",
        90: "checkpoint at offset 80",
        frames[0]: f"frame at offset {frames[0]}",
        frames[1] + 45: f"frame at offset {frames[1]}",
        frames[2] + 1: f"frame at offset {frames[2]}",
        -1: f"frame at offset {frames[2]}",
    }
    for offset, place in places.items():
        flip(path, offset)
        before = files_under(store)
        with pytest.raises(StartFailed, match=f"{path} is damaged: {place}"):
            stopped.start()
        assert files_under(store) == before
        flip(path, offset)
    assert Client(stopped.start()).namespaces() == ["a", "b", "c"]


@pytest.mark.parametrize("pattern", ["registry", "catalogs/*/root"])
def test_a_lost_or_emptied_object_is_not_made_afresh(stopped, store, pattern):
    [path] = store.glob(pattern)
    for harm, cause in ((lambda: path.write_bytes(b""), "damaged"), (path.unlink, "missing")):
        harm()
        before = files_under(store)
        with pytest.raises(StartFailed, match=f"{path} is {cause}"):
            stopped.start()
        assert files_under(store) == before


def test_a_torn_last_frame_is_dropped(stopped, store):
    path = root_path(store)
    path.write_bytes(path.read_bytes()[:-5])
    client = Client(stopped.start())
    client.CreateNamespace(namespace=["d"])
    assert client.namespaces() == ["a", "b", "d"]
    assert len(read_root(store).frames) == 3


def test_damage_under_a_running_catalog_stops_that_catalog_alone(growler, client, store):
    path = root_path(store)
    client.CreateNamespace(namespace=["a"])
    older = path.read_bytes()
    client.CreateNamespace(namespace=["b"])
    sound = path.read_bytes()
    client.CreateCatalog(name="other")
    for harmed, cause in ((sound[:-1] + b"\xff", "frame at offset"), (older, "rolled back")):
        with locked(path):
            path.write_bytes(harmed)
        with refused("STORE_DAMAGED", f"{path} is damaged: .*{cause}"):
            client.namespaces()
        with refused("STORE_DAMAGED", cause):
            client.CreateNamespace(namespace=["c"])
        assert cause in growler.http("GET", "/iceberg/v1/config").json()["error"]["message"]
        assert path.read_bytes() == harmed
        assert Client(growler, "other").namespaces() == []
    with locked(path):
        path.write_bytes(sound)
    assert client.namespaces() == ["a", "b"]


@pytest.mark.parametrize("append_count", [0, 100])
def test_a_write_that_runs_out_of_room_is_refused_whole(growler, client, store, append_count):
    def limit_files_to(size):
        resource.prlimit(growler.pids()["catalog"], resource.RLIMIT_FSIZE, (size, -1))

    client.configure({"max.append.count": append_count})
    before = files_under(store)
    limit_files_to(read_root(store).size + 50)
    with refused("STORAGE_UNAVAILABLE", f"{root_path(store)}.*File too large"):
        client.CreateNamespace(namespace=["db"])
    assert files_under(store) == before
    assert client.namespaces() == []
    limit_files_to(-1)
    client.CreateNamespace(namespace=["db"])


def test_a_request_past_a_limit_is_refused(client, store):
    client.CreateNamespace(namespace=["a"] * 32)
    client.CreateNamespace(namespace=["b"])
    before = files_under(store)
    with refused("LIMIT_EXCEEDED", "32"):
        client.CreateNamespace(namespace=["a"] * 33)
    with refused("LIMIT_EXCEEDED", "32"):
        client.commit({"rename_namespace": {"source": ["a"], "destination": ["b", "a"]}})
    with refused("LIMIT_EXCEEDED", "128"):
        client.CreateNamespace(namespace=["c"], request_id="k" * 129)
    with refused("LIMIT_EXCEEDED", "2048"):
        client.CreateTable(**new_table("b.t", location="/tmp" + "/x" * 1024))
    with refused("NAMESPACE_NOT_FOUND"):
        client.GetNamespace(namespace=["🍺" * 256] * 32)
    with pytest.raises(grpc.RpcError, match=str(32 << 20)):
        client.CreateNamespace(namespace=["c"], properties={"large": "x" * (32 << 20)})
    assert files_under(store) == before


def test_a_store_that_is_a_file_is_named(start_growler, store):
    store.write_text("precious")
    with pytest.raises(StartFailed, match=f"{store}.*Not a directory"):
        start_growler()
    assert store.read_text() == "precious"


def test_a_commit_that_is_given_up_before_its_write_is_never_applied(growler, client, store):
    def begin(name):
        request = client.request("CreateNamespace", namespace=[name])
        return client.stub.CreateNamespace.future(request, timeout=TIMEOUT_S)

    def expires(call, **fields):
        with pytest.raises(grpc.RpcError) as late:
            call(timeout=0.5, **fields)
        assert late.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED

    client.namespaces()
    with locked(root_path(store)):
        stalled = begin("stalled")
        wait_for(lambda: waits_for_lock(growler.pids()["catalog"]), "the write to begin")
        patient, cancelled = begin("patient"), begin("cancelled")
        expires(client.CreateNamespace, namespace=["late"])
        expires(client.ListNamespaces)
        cancelled.cancel()
        client.ListMetalakes()  # It follows the cancellation down the same connection.
    stalled.result()
    patient.result()
    assert client.namespaces() == ["patient", "stalled"]


def test_a_commit_that_is_given_up_during_its_write_is_settled_by_a_retry(growler, client, store):
    change = {"create_namespace": {"levels": ["db"]}}
    client.namespaces()
    with locked(root_path(store)):
        first = client.stub.Commit.future(
            client.request("Commit", changes=[change], request_id="k")
        )
        wait_for(lambda: waits_for_lock(growler.pids()["catalog"]), "the write to begin")
        first.cancel()
    assert client.commit(change, request_id="k").replayed
    assert client.namespaces() == ["db"]
