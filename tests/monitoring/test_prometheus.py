"""A real Prometheus scrapes the real services, and evaluates the dashboard and the alerts."""

import itertools
import math
import re
import time

import pytest

from tests.support import protos
from tests.support.client import Client, refused
from tests.support.mocks.server import HANG_UP
from tests.support.monitoring import Deployment, Scrape
from tests.support.prometheus import Prometheus, alert_rules, panels, promtool
from tests.support.system import REPOSITORY, TIMEOUT_S, wait_for
from tests.support.vending import UNCACHED, config_of

METRIC = re.compile(r"\b(?:growler|process)_\w+")
# As Grafana would fill them in.
VARIABLES = {"$job": "vendor|catalog|compactor", "$__rate_interval": "5m", "$__range": "1h"}
QUERIES = {
    f"{panel['title']} {target['refId']}": target
    for panel in panels()
    for target in panel.get("targets", ())
}


def work(deployment, round_number):
    """Gives every metric something to show."""
    first, second = deployment.growler, deployment.replica
    client = Client(first)
    client.CreateNamespace(namespace=[f"first{round_number}"])
    Client(second).namespaces()
    Client(second).CreateNamespace(namespace=[f"forwarded{round_number}"])
    config_of(client)
    with refused("TABLE_NOT_FOUND"):
        client.table("db.missing")
    assert first.rest("GET", "namespaces/db/tables/missing").status_code == 404
    deployment.compactor_stub().Compact(protos.messages().CompactRequest(), timeout=TIMEOUT_S)


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("services")).running(replicated=True) as running:
        running.vending_client().UpdateCatalog(properties={"set": UNCACHED})
        yield running


@pytest.fixture(scope="module")
def prometheus(deployment, tmp_path_factory):
    """It has seen every counter rise."""
    jobs = {name: [port] for name, port in deployment.http_ports.items()}
    jobs["catalog"].append(deployment.replica.http_port)
    with Prometheus(tmp_path_factory.mktemp("prometheus"), jobs).running() as running:
        for round_number in range(2):
            work(deployment, round_number)
            since = f"timestamp(up) > {time.time()}"
            wait_for(lambda since=since: len(running.query(since)) == 4, "another scrape")
        wait_for(lambda: running.query("growler_derived_backlog_tables"), "the compactor's round")
        yield running


def test_promtool_finds_no_fault_in_any_service(deployment, prometheus):
    for port in itertools.chain(*prometheus.jobs.values()):
        assert promtool("check", "metrics", stdin=Scrape(port).text) == ""


@pytest.mark.parametrize("name", QUERIES)
def test_a_panel_has_data_and_the_labels_of_its_legend(prometheus, name):
    target = QUERIES[name]
    expression = re.sub(r"\$\w+", lambda found: VARIABLES[found[0]], target["expr"])
    series = prometheus.query(expression)
    assert any(math.isfinite(float(each["value"][1])) for each in series)
    legend = set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", "")))
    assert all(
        each["metric"].keys() == legend | ({"job"} & each["metric"].keys()) for each in series
    )


def test_no_two_panels_overlap():
    cells = [
        (place["x"] + x, place["y"] + y)
        for place in (panel["gridPos"] for panel in panels())
        for x in range(place["w"])
        for y in range(place["h"])
    ]
    assert len(cells) == len(set(cells)) and max(x for x, _ in cells) == 23


def test_every_series_that_an_alert_selects_exists(prometheus):
    for rule in alert_rules():
        selectors = re.findall(METRIC.pattern + r"(?:\{.*?\})?", rule["expr"])
        assert selectors, rule["alert"]
        for selector in selectors:
            # These appear with the first such request, or the first such failure of storage.
            rare = r'reason="STORE_DAMAGED"|outcome=~"failed\|throttled\|unknown"'
            assert prometheus.query(re.sub(rare, "", selector)), selector


def test_the_manual_lists_every_metric_and_alert(prometheus):
    manual = (REPOSITORY / "docs/monitoring.md").read_text()
    ports = itertools.chain(*prometheus.jobs.values())
    assert set(METRIC.findall(manual)) == {name for n in ports for name in Scrape(n).families}
    assert set(re.findall(r"`(Growler[A-Z]\w+)`", manual)) == {r["alert"] for r in alert_rules()}


def test_all_is_quiet_until_one_commit_is_in_doubt(deployment, prometheus):
    def rules():
        [group] = prometheus.get("rules")["groups"]
        return group["rules"]

    def firing():
        return [rule["name"] for rule in rules() if rule["state"] == "firing"]

    wait_for(lambda: {rule["health"] for rule in rules()} == {"ok"}, "every rule to be evaluated")
    assert firing() == []
    client = Client(deployment.growler)
    deployment.aws.inject(
        HANG_UP, when=lambda each: each.method == "PUT" and each.path.endswith("/root"), times=10**6
    )
    request = client.request("CreateNamespace", namespace=["in doubt"])
    call = client.stub.CreateNamespace.future(request, timeout=TIMEOUT_S)
    wait_for(lambda: deployment.aws.faults_left < 10**6, "the write")
    call.cancel()
    assert wait_for(firing, "the alert") == ["GrowlerCommitOutcomeUnknown"]
    deployment.aws.clear_faults()
