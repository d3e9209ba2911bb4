"""Settings from flags, the environment and a file."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support.growler import PROGRAM, SERVICES, Growler, StartFailed, run_growler
from tests.support.system import TIMEOUT_S

NOT_SETTINGS = {"config", "help", "version", "ready-fd", "start-fd"}


def service_program(name):
    return PROGRAM.parent.parent / "services" / name / f"growler-{name}"


def run_service(name, *arguments, environment=None):
    return subprocess.run(
        [service_program(name), *arguments],
        env=environment or {},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
    )


def store_of(home, *flags, **environment):
    with Growler(None, home, flags=flags, environment=environment) as growler:
        return re.search(r"Store +(.*)", growler.stdout)[1].removeprefix(f"file://{home}/")


def refusal(home, *flags, **environment):
    with pytest.raises(StartFailed) as failure:
        Growler(None, home, flags=flags, environment=environment).start().close()
    assert failure.value.exit_code == 2
    assert not (home / "growler-store").exists()
    return failure.value.stderr


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path):
    (tmp_path / "a.conf").write_text("store = from-a\n")
    (tmp_path / "b.conf").write_text("store = from-b\n")
    assert store_of(tmp_path, GROWLER_CONFIG="a.conf") == "from-a"
    assert store_of(tmp_path, "--config=b.conf", GROWLER_CONFIG="a.conf") == "from-b"
    assert store_of(tmp_path, "--config=b.conf", GROWLER_STORE="") == "from-b"
    assert store_of(tmp_path, "--config=b.conf", GROWLER_STORE="variable\r") == "variable"
    assert store_of(tmp_path, "--store=flag", "--config=b.conf", GROWLER_STORE="other") == "flag"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff# Mine\r\nstore = my lake\r\n\r\n",
        "# Mine\rstore = my lake\r",
        "; Mine\n\t STORE\t=\t'my lake'  # here = 'there'",
        'GROWLER_STORE="my lake/"',
        "--store=~/my lake",
        "store\u00a0=\u00a0my lake\u00a0",
        "store = FILE://{home}/my lake/",
    ],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, saved):
    (tmp_path / "conf").write_bytes(saved.format(home=tmp_path).encode())
    assert store_of(tmp_path, "--config=conf", HOME=str(tmp_path)) == "my lake"


@pytest.mark.parametrize(("value", "name"), [("a#b", "a#b"), ('"a #b" # c', "a #b")])
def test_a_hash_within_a_value_is_no_comment(tmp_path, value, name):
    (tmp_path / "conf").write_text(f"audit-log = {value}")
    with Growler(None, tmp_path, flags=["--config=conf"]):
        assert (tmp_path / name).exists()


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (
            b"\nsealing_kye = x",
            "line 2: unknown setting `sealing_kye`; did you mean `sealing-key`?",
        ),
        (b"force = true", "unknown setting `force`"),
        (b"auth = true\nAUTH = false", "line 2: `AUTH` is set twice"),
        (b"auth = maybe", "conf, line 1: --auth must be true or false, not `maybe`"),
        (b'store = "lake', "line 1: the value's quote is not closed"),
        (b"store =", "line 1: --store needs a value"),
        (b"store: hunter2=", "line 1: expected `name = value`"),
        (b"token = hunter2", "comes only from the variable GROWLER_TOKEN"),
        (b"[vender]", "unknown section [vender]"),
        (b"[catalog]\nauth = true", "for `growler up`, put every setting outside sections"),
        ("auth = true".encode("utf-16"), "conf: it is not UTF-8 text"),
        (b"#" * 70_000, "it is over 65536 bytes"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused_by_line(tmp_path, saved, message):
    (tmp_path / "conf").write_bytes(saved)
    said = refusal(tmp_path, "--config=conf")
    assert message in said
    assert "hunter2" not in said


def test_bad_variables_are_refused_by_name(tmp_path):
    assert "did you mean GROWLER_STORE?" in refusal(tmp_path, GROWLER_STOER="x")
    assert "did you mean GROWLER_TOKEN?" in refusal(tmp_path, GROWLER_TOKNE="x")
    assert "unknown setting GROWLER_ZZZZZZZZ" in refusal(tmp_path, GROWLER_ZZZZZZZZ="x")
    assert "GROWLER_AUTH: --auth must be true or false" in refusal(tmp_path, GROWLER_AUTH="ja")
    assert "absent: No such file" in refusal(tmp_path, GROWLER_CONFIG="absent")


def test_the_variables_of_kubernetes_services_are_passed_over(tmp_path):
    links = {
        "GROWLER_VENDOR_PORT": "tcp://10.0.0.1:8092",
        "GROWLER_VENDOR_PORT_8092_TCP_ADDR": "10.0.0.1",
        "GROWLER_SERVICE_HOST": "10.0.0.2",
        "GROWLER_CATALOG_SERVICE_PORT_GRPC": "8091",
    }
    assert store_of(tmp_path, **links) == "growler-store"


def test_settings_reach_the_services_of_up_once(tmp_path):
    (tmp_path / "conf").write_text("auth = TRUE\nsealing-key = my.key\n")
    settings = {"GROWLER_CONFIG": "conf", "GROWLER_AUDIT_LOG": "audit"}
    with Growler(None, tmp_path, environment=settings) as growler:
        assert growler.http("GET", "/iceberg/v1/config").status_code == 401
        (tmp_path / "conf").write_text("broken")
        growler.kill_service("vendor")
        assert (
            "--sealing-key=my.key" in Path(f"/proc/{growler.pids()['vendor']}/cmdline").read_text()
        )
    assert (tmp_path / "audit").exists()


def test_a_store_in_a_section_is_not_passed_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "conf").write_text(f"[catalog]\nstore = {tmp_path / 'lake'}")
    result = run_growler("create-admin", "root", "--config=conf")
    assert (result.returncode, result.stdout) == (2, "")
    assert "goes above the sections" in result.stderr


def test_a_service_reads_its_own_section(tmp_path):
    conf = tmp_path / "conf"
    conf.write_text(
        f"store = {tmp_path}\nlisten = top\n[Vendor]\nlisten = own\n[compactor]\nauth=true"
    )
    assert "`own` is not an IP address" in run_service("vendor", f"--config={conf}").stderr
    assert "`top` is not an IP address" in run_service("catalog", f"--config={conf}").stderr
    conf.write_text("[catalog]\nsealing-key = key")
    said = run_service("catalog", f"--config={conf}").stderr
    assert "line 2: `sealing-key` is not a setting of this service" in said


@pytest.mark.parametrize("program", [*SERVICES, "up"])
def test_every_flag_of_a_service_is_a_setting(tmp_path, program):
    def run(*arguments):
        return (
            run_growler("up", *arguments) if program == "up" else run_service(program, *arguments)
        )

    flags = set(re.findall(r"(?m)^  --([a-z-]+)", run("--help").stdout)) - NOT_SETTINGS
    assert "store" in flags
    for flag in flags:
        (tmp_path / "conf").write_text(f"{flag} =")
        assert f"--{flag} needs a value" in run(f"--config={tmp_path}/conf").stderr


def test_the_command_finds_its_catalog_by_a_setting(tmp_path):
    with Growler(None, tmp_path) as growler:
        listed = run_growler(
            "catalog", "list", environment={"GROWLER_ADDRESS": growler.grpc_address}
        )
    assert listed.returncode == 0
    assert "main" in listed.stdout


@pytest.mark.parametrize("name", SERVICES)
def test_the_commands_catalog_is_no_setting_of_a_service(tmp_path, name):
    conf = tmp_path / "conf"
    conf.write_text(f"[{name}]\ncatalog = main")
    assert "`catalog` is not a setting of this" in run_service(name, f"--config={conf}").stderr
