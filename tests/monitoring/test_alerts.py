"""Each alert rule, under promtool, on series that should fire it and on series that should not."""

import re

import pytest
import yaml

from tests.support.prometheus import ALERTS, alert_rules, promtool

HERE = {"job": "j", "instance": "i"}
# A sample a minute, for half an hour.
STEADY, RISING, FAST = "1x30", "0+1x30", "0+100x30"
CATALOG = {'growler_build_info{component="catalog"}': STEADY}
VENDOR = {'growler_build_info{component="vendor"}': STEADY}
COMPACTOR = {'growler_build_info{component="compactor"}': STEADY}
READ_AT = "growler_registry_last_read_timestamp_seconds"


def share(name, bad, good, **labels):
    """Series in which half, and then one in a hundred, have the bad outcome."""
    more = "".join(f',{key}="{value}"' for key, value in labels.items())
    bad, good = (f'{name}{{outcome="{outcome}"{more}}}' for outcome in (bad, good))
    return {bad: FAST, good: FAST}, {bad: RISING, good: FAST}


def either(series, firing, quiet):
    return {series: firing}, {series: quiet}


# For each: the labels that it fires with, the series that fire it, and those that don't.
CASES = {
    "GrowlerCommitOutcomeUnknown": (
        {**HERE, "outcome": "unknown"},
        *either('growler_commits_total{outcome="unknown"}', "0x28 1 1", "0x5 1x25"),
    ),
    "GrowlerCommitsFailing": (HERE, *share("growler_commits_total", "failed", "applied")),
    "GrowlerStoreDamaged": (
        HERE,
        {'growler_http_requests_total{reason="STORE_DAMAGED"}': RISING},
        {
            'growler_grpc_requests_total{reason="STORE_DAMAGED"}': STEADY,
            'growler_grpc_requests_total{reason="OK"}': FAST,
        },
    ),
    "GrowlerServiceAbsent": ({"component": "vendor"}, CATALOG, CATALOG | VENDOR),
    "GrowlerRegistryStale": (
        HERE,
        {READ_AT: "0+60x25 1500x5", **CATALOG},
        {READ_AT: "0+60x30", **CATALOG},
    ),
    "GrowlerCredentialsFailing": (
        {"job": "j", "provider": "s3-token"},
        *share("growler_credentials_total", "failed", "cached", provider="s3-token"),
    ),
    "GrowlerStoreRequestsFailing": (
        {"job": "j", "scheme": "s3"},
        *share("growler_store_requests_total", "throttled", "ok", scheme="s3"),
    ),
    "GrowlerOverloaded": (HERE, *either("growler_overload_refusals_total", RISING, "0x27 9x3")),
    "GrowlerReplicasRacing": ({"job": "j"}, *share("growler_root_writes_total", "lost", "applied")),
    "GrowlerLogPastLimit": (
        {"job": "j"},
        *either("growler_root_log_fullness_max_ratio", "2x30", "2x20 1 2x9"),
    ),
    "GrowlerCompactorAbsent": ({"component": "compactor"}, CATALOG, COMPACTOR),
    "GrowlerCompactorFailing": (
        HERE,
        *either("growler_compactor_faults_total", RISING, "0x27 9x3"),
    ),
    "GrowlerFileDescriptorsLow": (
        HERE,
        {"process_open_fds": "90x30", "process_max_fds": "100x30", **VENDOR},
        # Another program's.
        {"process_open_fds": "90x30", "process_max_fds": "100x30"},
    ),
}


def test_the_rules_are_valid():
    assert f"{len(CASES)} rules found" in promtool("check", "rules", str(ALERTS))


def scenario(name, series, firing):
    def placed(each):
        metric, _, labels = each.partition("{")
        return f'{metric}{{job="j",instance="i",{labels or "}"}'

    shown = ",".join(f'{key}="{value}"' for key, value in (firing or {}).items())
    return {
        "interval": "1m",
        "input_series": [{"series": placed(each), "values": series[each]} for each in series],
        "promql_expr_test": [
            {
                "expr": "sum without (alertname, alertstate, severity) "
                f'(ALERTS{{alertname="{name}", alertstate="firing"}})',
                "eval_time": "30m",
                "exp_samples": [{"labels": f"{{{shown}}}", "value": 1}] if firing else [],
            }
        ],
    }


def check(folder, *scenarios):
    file = folder / "test.yaml"
    file.write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "tests": list(scenarios)}))
    assert "SUCCESS" in promtool("test", "rules", str(file))


@pytest.mark.parametrize("name", [rule["alert"] for rule in alert_rules()])
def test_an_alert_fires_when_it_should_and_only_then(name, tmp_path):
    labels, firing, quiet = CASES[name]
    check(tmp_path, scenario(name, firing, labels), scenario(name, quiet, None))


@pytest.mark.parametrize("door", ["grpc", "http"])
@pytest.mark.parametrize("values", ["_x28 1 1", "1x28 2 2"], ids=["first", "later"])
def test_one_refusal_of_a_damaged_store_is_enough(door, values, tmp_path):
    series = {f'growler_{door}_requests_total{{reason="STORE_DAMAGED"}}': values}
    check(tmp_path, scenario("GrowlerStoreDamaged", series, HERE))


def test_a_summary_names_only_labels_that_its_alert_has():
    for rule in alert_rules():
        named = re.findall(r"\$labels\.(\w+)", str(rule["annotations"]))
        assert set(named) <= CASES[rule["alert"]][0].keys(), rule["alert"]
