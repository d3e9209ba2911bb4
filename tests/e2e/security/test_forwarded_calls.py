"""A commit that one replica passes to another has its caller's rights, and no others."""

import pytest

from tests.support import protos
from tests.support.callers import Caller
from tests.support.certificates import Authority, spiffe
from tests.support.client import Client, refused, set_properties, update_table
from tests.support.governance import USE, Governor, create_admin, named
from tests.support.growler import StartFailed
from tests.support.replicas import ENVIRONMENT, TOKEN, await_peers, peer_options
from tests.support.roots import read_root
from tests.support.system import wait_for

CHANGE = update_table("db.t", set_properties(a="b"))
REST_CHANGE = {"requirements": [], "updates": [{"action": "set-properties", "updates": {"c": "d"}}]}
TABLE = "/iceberg/v1/main/namespaces/db/tables/t"
CATALOG = "/growler.v1.CatalogService/"


@pytest.fixture
def roots(start_growler, store):
    """The administrator of the replica that wrote last, and of one that knows it."""
    key = create_admin(store)
    replicas = [start_growler(**options) for options in peer_options(2, ["--auth"])]
    await_peers(replicas)
    for each in replicas:
        each.headers["authorization"] = f"Bearer {key}"
    writer, sender = map(Governor, replicas)
    writer.create_tables("db", "t")
    sender.table("db.t")
    return writer, sender


def user_of(roots, *allowed):
    """Ana, as a client of the sender."""
    writer, sender = roots
    key = writer.new_user("ana", "catalog:main", *USE, *allowed).growler.token
    return Governor(sender.growler.acting_as(key))


def lines_of(root, count, **fields):
    wait_for(lambda: len(root.audit(**fields)) >= count, f"audit lines with {fields}")
    return [(line["event"], line["outcome"], line["request_id"]) for line in root.audit(**fields)]


def test_a_forwarded_commit_is_authorised_and_audited_as_its_callers(roots):
    writer, sender = roots
    ana = user_of(roots, "SELECT_TABLE")

    def commit_twice(request_id):
        ana.growler.headers["x-request-id"] = request_id
        code = ana.growler.http("POST", TABLE, json=REST_CHANGE).status_code
        return code, lambda: Client(ana.growler).commit(CHANGE)

    code, over_grpc = commit_twice("before")
    assert code == 403
    with refused("PERMISSION_DENIED"):
        over_grpc()
    writer.allow("ana", "catalog:main", "MODIFY_TABLE")
    code, over_grpc = commit_twice("after")
    assert code == 200
    over_grpc()

    denial, change = ("denial", "PERMISSION_DENIED", "before"), ("change", "OK", "after")
    assert lines_of(writer, 4, principal="ana") == [denial, denial, change, change]
    assert sender.growler.stop() == 0
    assert sender.audit(principal="ana") == []
    assert ana.growler.token not in writer.growler.log + sender.growler.log


def test_what_was_revoked_through_the_sender_is_refused_by_its_peer(roots):
    ana = user_of(roots, "MODIFY_TABLE")
    ana.commit(CHANGE)
    roots[1].UpdateDefinition(name=named("user:ana"), remove={"roles": ["ana"]})
    with refused("CATALOG_NOT_FOUND"):
        ana.commit(CHANGE)


def forward(writer, authorization, **fields):
    """As a replica does."""
    replica = writer.growler.acting_as(None)
    replica.headers["growler-service-token"] = TOKEN
    client = Client(replica)
    fields.setdefault("replica_id", client.IdentifyReplica().replica_id)
    caller = {"authorization": authorization, "must_authenticate": True}
    return client.Forward(**{"caller": caller} | fields)


def test_the_service_token_stands_in_for_no_callers_own(roots, store):
    writer, _ = roots
    body = protos.messages().CommitRequest(changes=[CHANGE]).SerializeToString()
    commit = {"path": CATALOG + "Commit", "body": body}
    before = read_root(store).size
    for authorization in ("", "Bearer wrong", f"Bearer {TOKEN}"):
        assert forward(writer, authorization, **commit).reason == "UNAUTHENTICATED"
        assert forward(writer, authorization, path=TABLE, http_method="DELETE").http_code == 401
    key = writer.growler.headers["authorization"]
    with refused("SERVICE_UNAVAILABLE", "another replica"):
        forward(writer, key, replica_id=1, **commit)
    with refused("MISCONFIGURED", "--auth"):
        forward(writer, key, caller={"authorization": key}, **commit)
    assert read_root(store).size == before
    assert forward(writer, key, **commit).applied


def test_nothing_but_a_commit_can_be_forwarded(roots):
    writer, _ = roots
    key = writer.growler.headers["authorization"]
    for path in (
        CATALOG + "GetTable",
        "/growler.v1.GovernanceService/CreateApiKey",
        "/growler.v1.MaintenanceService/CreateAdministrator",
        "/growler.v1.MaintenanceService/Forward",
    ):
        with refused("INVALID_ARGUMENT", "cannot be forwarded"):
            forward(writer, key, path=path)
    for method, path in (
        ("GET", f"{TABLE}/credentials"),
        ("POST", f"{TABLE}/sign"),
        ("POST", "/iceberg/v1/oauth/tokens"),
    ):
        reply = forward(writer, key, path=path, http_method=method)
        assert reply.http_code == 400 and b"cannot be forwarded" in reply.body


def test_a_replica_with_another_token_is_sent_no_commit(start_growler, store):
    options = peer_options(2)
    options[1]["environment"] = {"GROWLER_SERVICE_TOKEN": "another" + TOKEN}
    first, second = (start_growler(**each) for each in options)
    wait_for(lambda: f"forwarded to {first.grpc_address} for now" in second.stderr, "a warning")
    Client(first).create_tables("db", "t")
    Client(second).commit(CHANGE)
    assert len({frame.writer_id for frame in read_root(store).frames[-2:]}) == 2


def test_a_peer_beyond_loopback_is_refused_without_tls_or_a_mesh(start_growler):
    # The second value stops the start too, so nothing is ever looked up or dialled.
    with pytest.raises(StartFailed, match="must not cross a network in plain text"):
        start_growler(flags=["--peers=peer.invalid:8091,no-port"], environment=ENVIRONMENT)


def test_replicas_that_know_each_other_by_mtls_forward(start_growler, store, tmp_path):
    authority, name = Authority(tmp_path / "authority"), spiffe("catalog")
    key = create_admin(store)
    flags = ["--auth", f"--service-ids={name}", *authority.issue(name).flags(authority.file)]
    replicas = [start_growler(flags=each["flags"]) for each in peer_options(2, flags)]
    await_peers(replicas)
    for number, each in enumerate(replicas):
        caller = Caller.of(each, authority.file).bearing(key)
        caller.call("Catalog", "CreateNamespace", namespace=[f"n{number}"])
    first, second = read_root(store).frames[-2:]
    assert first.writer_id == second.writer_id
