"""Too many requests, and storage or the vendor away: bounded, honest, and over by itself."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.support.client import Client, reason_of
from tests.support.mocks.gcs import Gcs
from tests.support.mocks.google_tokens import GoogleTokens
from tests.support.monitoring import Scrape
from tests.support.pressure import MIB, check_peak
from tests.support.roots import locked, root_path
from tests.support.system import TIMEOUT_S, wait_for, waits_for_lock

RUNNING_MAX, QUEUED_MAX = 1024, 4096


def start_creating(client, name, timeout=TIMEOUT_S, **fields):
    request = client.request("CreateNamespace", namespace=[name], **fields)
    return client.stub.CreateNamespace.future(request, timeout=timeout)


def stored(growler):
    return {levels[0] for levels in growler.rest("GET", "namespaces").json()["namespaces"]}


@contextlib.contextmanager
def stalled_storage(growler, store):
    # In this order, or the compactor might be suspended while it has the lock.
    with locked(root_path(store)), growler.without("compactor"):
        yield


def test_a_full_queue_refuses_at_once_and_applies_all_that_it_took(growler, client, store):
    client.GetCatalog()
    with stalled_storage(growler, store):
        count = RUNNING_MAX + QUEUED_MAX + 100
        calls = {f"n{n}": start_creating(client, f"n{n}", 3 * TIMEOUT_S) for n in range(count)}
        wait_for(lambda: sum(call.done() for call in calls.values()) >= 100, "refusals")
        turned_away = {name for name, call in calls.items() if call.done()}
        for name in turned_away:
            assert calls[name].code() == grpc.StatusCode.UNAVAILABLE
            assert f"{RUNNING_MAX} requests running and {QUEUED_MAX}" in calls[name].details()
        reply = growler.http("POST", "/iceberg/v1/main/namespaces", json={"namespace": ["rest"]})
        assert (reply.status_code, reply.headers["Retry-After"]) == (503, "1")
        assert growler.http("GET", "/healthz").ok
        assert Scrape(growler.http_port).total("growler_overload_refusals_total") > len(turned_away)
    applied = {name for name, call in calls.items() if call.code() == grpc.StatusCode.OK}
    assert all(reason_of(calls[name]) == "OVERLOADED" for name in set(calls) - applied)
    assert len(applied) > QUEUED_MAX and stored(growler) == applied
    check_peak(growler, 400)


def test_large_requests_that_wait_for_storage_are_bounded_in_sum(growler, client, store):
    """Each is padded, with 8 MiB that is not stored."""
    call = growler.channel(growler.grpc_address).unary_unary(
        "/growler.v1.CatalogService/CreateNamespace"
    )
    unknown_field = b"\xfa\x7f\x80\x80\x80\x04" + bytes(8 * MIB)

    def over_grpc(name):
        request = client.request("CreateNamespace", namespace=[name]).SerializeToString()
        try:
            call(request + unknown_field, timeout=TIMEOUT_S)
            return "applied"
        except grpc.RpcError as error:
            return reason_of(error)

    def over_rest(name):
        body = f'{{"namespace": ["{name}"]}}'.ljust(8 * MIB)
        headers = {"Content-Type": "application/json"}
        reply = growler.http("POST", "/iceberg/v1/main/namespaces", data=body, headers=headers)
        return "applied" if reply.ok else reply.headers["Growler-Reason"]

    with ThreadPoolExecutor(100) as pool:
        with stalled_storage(growler, store):
            sent = {f"g{n}": pool.submit(over_grpc, f"g{n}") for n in range(24)}
            sent |= {f"r{n}": pool.submit(over_rest, f"r{n}") for n in range(60)}
            wait_for(lambda: sum(each.done() for each in sent.values()) >= 45, "refusals")
        outcomes = {name: each.result() for name, each in sent.items()}
    assert set(outcomes.values()) == {"applied", "OVERLOADED"}
    assert stored(growler) == {name for name, how in outcomes.items() if how == "applied"}
    assert over_grpc("later") == over_rest("last") == "applied"
    check_peak(growler, 700)


@pytest.mark.parametrize("away", ["storage", "vendor"])
def test_an_outage_loses_nothing_and_ends_unaided(start_growler, tmp_path, away):
    @contextlib.contextmanager
    def storage_down():
        gcs.stop()
        yield
        gcs.start()

    with GoogleTokens() as tokens, Gcs(tokens) as gcs:
        gcs.buckets = {"lake": {}}
        environment = tokens.environment(gcs.endpoint, tokens.key_file(tmp_path / "gcs.json"))
        growler = start_growler("gs://lake/state", environment=environment)
        client = Client(growler)
        client.CreateNamespace(namespace=["before"])
        with storage_down() if away == "storage" else growler.without("vendor"):
            calls = {f"n{n}": start_creating(client, f"n{n}", 2) for n in range(300)}
            codes = {name: call.code().name for name, call in calls.items()}
        assert set(codes.values()) <= {"UNAVAILABLE", "UNKNOWN", "DEADLINE_EXCEEDED"}
        wait_for(lambda: start_creating(client, "after").exception() is None, "a commit")
        in_doubt = {name for name, code in codes.items() if code != "UNAVAILABLE"}
        assert {"before", "after"} <= stored(growler) <= {"before", "after", *in_doubt}
        check_peak(growler, 100)
        growler.stop()


@pytest.mark.parametrize("storage_returns", [True, False])
def test_sigterm_answers_a_commit_in_flight(growler, client, store, storage_returns):
    """It finishes, or after the grace is said to be in doubt: never to have failed."""
    client.CreateNamespace(namespace=["first"])
    catalog = growler.pids()["catalog"]
    with stalled_storage(growler, store):
        in_flight = start_creating(client, "in flight")
        wait_for(lambda: waits_for_lock(catalog), "the commit to reach storage")
        os.kill(catalog, signal.SIGTERM)
        if storage_returns:
            wait_for(lambda: not growler.is_ready(), "the drain")
        else:
            assert reason_of(in_flight) == "COMMIT_STATE_UNKNOWN"
    if storage_returns:
        in_flight.result()
        assert stored(growler.restart()) == {"first", "in flight"}
