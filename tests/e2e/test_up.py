"""What `growler up` and the scripts around it promise."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.growler import PROGRAM, SERVICES, StartFailed, program_of, run_growler
from tests.support.system import REPOSITORY, TIMEOUT_S, files_under, is_running, wait_for

SECRET = "a-secret-that-only-the-vendor-may-see"


def environment_of(pid):
    return Path(f"/proc/{pid}/environ").read_bytes()


@pytest.fixture
def installed(tmp_path):
    """A copy of `growler` in a folder of its own, with the services beside it."""
    folder = tmp_path / "some where" / "bin"
    folder.mkdir(parents=True)
    for service in SERVICES:
        (folder / f"growler-{service}").symlink_to(program_of(service))
    return Path(shutil.copy(PROGRAM, folder))


def replace_service(installed, service, script):
    path = installed.with_name(f"growler-{service}")
    path.unlink()
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_it_is_serving_when_it_says_so(growler, store):
    assert str(store) in growler.stdout
    assert sorted(growler.pids()) == sorted(SERVICES)
    assert growler.http("GET", "/healthz").status_code == 200
    assert growler.http("GET", "/readyz").status_code == 200
    assert growler.iceberg().list_namespaces() == []


@pytest.mark.parametrize("folder", ["plain", "My Lake+ (Größe) 100%25"])
def test_the_snippet_works_when_pasted_twice(start_growler, tmp_path, folder):
    growler = start_growler(None, home=tmp_path / folder)
    pasted = subprocess.run(
        [sys.executable, "-i", "-q"],
        input=growler.snippet * 2,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
    )
    assert re.sub(r">>>|\s", "", pasted.stderr) == ""
    assert [line.count("stout") for line in pasted.stdout.splitlines()] == [1, 2]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_everything(growler, how):
    children = growler.pids().values()
    assert growler.stop(how) == 0
    assert not any(map(is_running, children))
    assert "restarting" not in growler.stderr


def test_the_services_die_with_a_supervisor_that_is_killed(growler):
    children = growler.pids().values()
    os.kill(growler.pid, signal.SIGKILL)
    wait_for(lambda: not any(map(is_running, children)), "the services to die")
    growler.wait()
    assert growler.start().is_ready()


def test_a_service_that_hangs_is_killed(growler):
    children = growler.pids()
    os.kill(children["compactor"], signal.SIGSTOP)
    assert growler.stop() == 0
    assert not any(map(is_running, children.values()))


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_that_dies_is_restarted_on_its_ports(growler, service):
    client = growler.iceberg()
    client.create_namespace("before")
    before = growler.pids()
    growler.kill_service(service)
    assert [name for name, pid in growler.pids().items() if pid != before[name]] == [service]
    client.create_namespace("after")
    assert client.list_namespaces() == [("after",), ("before",)]
    wait_for(lambda: f"growler-{service} was ended by signal 9" in growler.stderr, "the log")


def test_a_service_that_keeps_dying_is_restarted_ever_more_slowly(start_growler, installed):
    growler = start_growler(program=installed)
    replace_service(installed, "compactor", "exit 3")
    os.kill(growler.pids()["compactor"], signal.SIGKILL)
    wait_for(lambda: growler.stderr.count("exited with 3") >= 3, "three more deaths")
    assert re.findall(r"restarting it in (\d+) ms", growler.stderr)[:4] == [
        "0",
        "100",
        "200",
        "400",
    ]
    assert growler.is_ready()
    assert growler.stop() == 0


def test_a_service_that_cannot_start_stops_the_others(start_growler, installed, tmp_path):
    siblings = tmp_path / "siblings"
    script = f'cat /proc/$PPID/task/$PPID/children >"{siblings}"; echo no luck >&2; exit 3'
    replace_service(installed, "compactor", script)
    with pytest.raises(
        StartFailed, match=r"(?s)no luck.*growler-compactor exited with 3"
    ) as failure:
        start_growler(program=installed)
    assert failure.value.exit_code == 1
    assert [is_running(int(pid)) for pid in siblings.read_text().split()] == [False] * 3


def test_a_signal_during_the_start_is_a_clean_stop(start_growler, installed):
    replace_service(installed, "catalog", "kill -INT $PPID; exec sleep 60")
    with pytest.raises(StartFailed) as failure:
        start_growler(program=installed)
    assert failure.value.exit_code == 0


def test_a_missing_service_is_named(start_growler, installed, store):
    installed.with_name("growler-compactor").unlink()
    with pytest.raises(StartFailed, match="cannot find growler-compactor"):
        start_growler(program=installed)
    assert not store.exists()


@pytest.mark.parametrize("flag", ["--port", "--grpc-port", "--vendor-port"])
def test_a_port_in_use_is_named_and_changes_nothing(start_growler, store, flag):
    def start_on_a_taken_port():
        with socket.create_server(("127.0.0.1", 0)) as taken:
            port = taken.getsockname()[1]
            with pytest.raises(StartFailed, match=f"{port}.* in use") as failure:
                # By default the vendor wants the next port, which may be taken too.
                start_growler(flags=["--vendor-port=0", flag, str(port)])
        assert failure.value.exit_code == 1

    start_on_a_taken_port()
    assert not store.exists()

    start_growler().stop()
    before = files_under(store)
    start_on_a_taken_port()
    assert files_under(store) == before


def test_only_the_vendor_is_given_cloud_variables(start_growler, installed, tmp_path):
    # The vendor's /proc is closed to all but root, so a script records what it is given.
    record = tmp_path / "vendor-environment"
    replace_service(installed, "vendor", f'env >"{record}"; exec "{program_of("vendor")}" "$@"')
    names = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AZURE_CLIENT_SECRET", "OTHER_CLOUD_KEY"]
    environment = {"TZ": "Asia/Tokyo", **dict.fromkeys(names, SECRET)}
    growler = start_growler(program=installed, environment=environment)

    record.unlink()
    growler.kill_service("vendor")
    assert all(f"{name}={SECRET}\n" in record.read_text() for name in names)
    token = re.search("GROWLER_SERVICE_TOKEN=[0-9a-f]{64}", record.read_text())[0]
    children = growler.pids()
    for service in ("catalog", "compactor"):
        variables = environment_of(children[service]).decode().split("\0")
        assert {token, "TZ=Asia/Tokyo"} <= set(variables)
        assert not [variable for variable in variables if SECRET in variable]
    assert SECRET.encode() not in environment_of(growler.pid)
    assert SECRET not in growler.stdout + growler.stderr


def test_every_flag_of_the_vendor_is_passed_on(start_growler, installed):
    usage = subprocess.check_output([program_of("vendor"), "--help"], text=True)
    names = set(re.findall(r"^ +(--[a-z-]+) [A-Z]", usage, re.MULTILINE))
    names -= {
        "--store",
        "--port",
        "--grpc-port",
        "--catalog-address",
        "--config",
        "--ready-fd",
        "--start-fd",
    }
    checked_by_up = {"--log-level": "warning"}
    flags = [f"{name}={checked_by_up.get(name, 'a value')}" for name in sorted(names)]
    assert "--store-role=a value" in flags
    replace_service(installed, "vendor", 'printf "%s\\n" "$@" >&2')
    with pytest.raises(StartFailed) as failure:
        start_growler(program=installed, flags=flags)
    assert set(flags) <= set(failure.value.stderr.splitlines())


def test_the_default_store_is_in_the_current_folder(start_growler, tmp_path):
    link = tmp_path / "growler"
    link.symlink_to(PROGRAM)
    growler = start_growler(None, program=link)
    assert (growler.home / "growler-store/registry").is_file()


def test_the_script_runs_from_any_folder_and_passes_signals_on(start_growler):
    growler = start_growler("a store/", program=REPOSITORY / "tools/growler")
    assert growler.stdout.startswith("Growler is ready")
    assert (growler.home / "a store/registry").is_file()
    assert sorted(growler.pids()) == sorted(SERVICES)
    assert growler.stop(signal.SIGTERM) == 0


def test_the_script_adds_nothing_to_the_output_and_passes_the_exit_code_on():
    def run(flag):
        command = [REPOSITORY / "tools/growler", flag]
        return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S)

    version = run("--version")
    assert re.fullmatch(r"growler \d+\.\d+\.\d+\n", version.stdout)
    assert (version.returncode, version.stderr) == (0, "")
    assert run("--nonsense").returncode == 2


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        (["--help"], ["up", "catalog"]),
        (["up", "--help"], ["--store", "8090", "8091", "--vendor-port"]),
        (["catalog", "--help"], ["unset", "KEY@FILE", "127.0.0.1:8091"]),
    ],
)
def test_help(arguments, mentions):
    result = run_growler(*arguments)
    assert result.returncode == 0
    assert [word for word in mentions if word not in result.stdout] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Commands:"),
        (["catalgo"], "did you mean `catalog`?"),
        (["up", "--prot=1"], "--prot"),
        (["up", "--port=eighty"], "eighty"),
        (["up", "--port=65536"], "65536"),
        (["up", "--store"], "--store needs a value"),
        (["up", "--store="], "--store needs a value"),
        (["up", "stray"], "stray"),
        (["up", "--port=9001", "--grpc-port=9000"], "--vendor-port (9001) must differ"),
        (["up", "--grpc-port=65535"], "give --vendor-port"),
    ],
)
def test_a_usage_error_names_its_cause(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run_growler(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_kind_of_store_is_named(start_growler):
    with pytest.raises(StartFailed, match="gopher"):
        start_growler("gopher://127.0.0.1/a")


@pytest.mark.parametrize("folder", ["C#", "what?"])
def test_a_warehouse_that_engines_would_misread_is_refused(start_growler, tmp_path, folder):
    with pytest.raises(StartFailed, match="engines end a path"):
        start_growler(None, home=tmp_path / folder)
    assert list((tmp_path / folder).iterdir()) == []
    result = start_growler().catalog_command("set", "main", f"warehouse={tmp_path / folder}")
    assert "engines end a path" in result.stderr
