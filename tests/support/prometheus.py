"""The files of deploy/monitoring, and the real Prometheus and promtool."""

import contextlib
import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import requests
import yaml

from tests.support.system import REPOSITORY, TIMEOUT_S, find_program, free_port, wait_for

ALERTS = REPOSITORY / "deploy/monitoring/alerts.yaml"
DASHBOARD = REPOSITORY / "deploy/monitoring/dashboard.json"


def alert_rules() -> list[dict[str, Any]]:
    return [
        rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]
    ]


def panels() -> list[dict[str, Any]]:
    return list(json.loads(DASHBOARD.read_text())["panels"])


def promtool(*arguments: str, stdin: str = "") -> str:
    """Its output, if it succeeds."""
    done = subprocess.run(
        [find_program("promtool"), *arguments],
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT_S,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


class Prometheus:
    """On loopback, with the alert rules. `jobs` gives the ports that each job scrapes."""

    def __init__(self, home: Path, jobs: Mapping[str, Sequence[int]]) -> None:
        self.home = home
        self.jobs = jobs
        self.address = f"127.0.0.1:{free_port()}"

    @contextlib.contextmanager
    def running(self) -> Iterator["Prometheus"]:
        scrapes = [
            {"job_name": job, "static_configs": [{"targets": [f"127.0.0.1:{n}" for n in ports]}]}
            for job, ports in self.jobs.items()
        ]
        settings = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(ALERTS)],
            "scrape_configs": scrapes,
        }
        (self.home / "prometheus.yml").write_text(yaml.safe_dump(settings))
        command = [
            find_program("prometheus"),
            f"--config.file={self.home}/prometheus.yml",
            f"--storage.tsdb.path={self.home}/data",
            f"--web.listen-address={self.address}",
            "--log.level=warn",
        ]
        with subprocess.Popen(command) as process:
            try:
                count = sum(map(len, self.jobs.values()))
                wait_for(lambda: self._has_scraped(count), "Prometheus's first scrapes")
                yield self
            finally:
                process.terminate()

    def _has_scraped(self, count: int) -> bool:
        with contextlib.suppress(requests.RequestException):
            return len(self.query("up == 1")) == count
        return False

    def get(self, path: str, **parameters: str) -> Any:
        url = f"http://{self.address}/api/v1/{path}"
        reply = requests.get(url, parameters, timeout=TIMEOUT_S)
        if not reply.ok:
            raise requests.HTTPError(f"{parameters}: {reply.text}")
        return reply.json()["data"]

    def query(self, expression: str) -> list[dict[str, Any]]:
        return list(self.get("query", query=expression)["result"])
