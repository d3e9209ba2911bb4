"""`growler run`: the services, for the life of one job."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from pyiceberg.table import StaticTable

from tests.support import protos
from tests.support.governance import create_admin
from tests.support.growler import PROGRAM, VENDOR_FLAGS, run_growler
from tests.support.manifests import SharedTable, local, pairs, scan
from tests.support.system import REPOSITORY, TIMEOUT_S, free_port, is_running, wait_for

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
CATALOG = '"$0" catalog --address "$GROWLER_ADDRESS" --vendor-address "$GROWLER_VENDOR_ADDRESS"'
LIST_CATALOGS = ("sh", "-c", f"{CATALOG} list", PROGRAM)
APPEND = """
import sys, pyarrow as pa
from pyiceberg.catalog import load_catalog
catalog = load_catalog()
catalog.create_namespace_if_not_exists("db")
rows = pa.table({"id": [int(sys.argv[1])]})
table = catalog.create_table_if_not_exists("db.t", rows.schema)
table.append(rows)
print(sorted(table.scan().to_arrow()["id"].to_pylist()))
"""


@pytest.fixture
def start(store, tmp_path):
    started = []

    def start(*job, flags=(), environment=None, before=(), **options):
        command = [*before, PROGRAM, "run", f"--store={store}", *VENDOR_FLAGS, *flags, "--", *job]
        own = {"XDG_STATE_HOME": str(tmp_path / "state"), **(environment or {})}
        options = {"start_new_session": True, **PIPES, **options}
        started.append(subprocess.Popen(command, env=os.environ | own, text=True, **options))
        return started[-1]

    yield start
    for each in started:
        with each:
            each.kill()


def finish(process, stdin=""):
    stdout, stderr = process.communicate(stdin, 4 * TIMEOUT_S)
    return process.returncode, stdout, stderr


def python(code, *arguments):
    return sys.executable, "-c", code, *arguments


def descendants(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [each for child in map(int, children) for each in (child, *descendants(child))]


def test_plain_pyiceberg_finds_the_catalog_and_a_later_job_finds_the_rows(start, tmp_path):
    elsewhere = f"http://127.0.0.1:{free_port()}"
    (tmp_path / ".pyiceberg.yaml").write_text(
        f"default-catalog: work\ncatalog:\n  work:\n    uri: {elsewhere}\n"
    )
    own = {"PYICEBERG_HOME": str(tmp_path), "http_proxy": elsewhere, "no_proxy": "example.invalid"}
    assert finish(start(*python(APPEND, "1"))) == (0, "[1]\n", "")
    assert finish(start(*python(APPEND, "2"), environment=own)) == (0, "[1, 2]\n", "")


def test_the_growler_command_finds_the_catalog_and_the_vendor(start):
    # First without a connection, since a command that ignored variables would call default ports.
    wrong = {"GROWLER_ADDRESS": "nonsense"}
    done = run_growler("catalog", "list", "--token-file=/no/file", environment=wrong)
    assert "`nonsense`" in done.stderr
    script = '"$0" catalog create second jdbc-password@- >&2 && "$0" catalog list --json'
    code, stdout, stderr = finish(start("sh", "-c", script, PROGRAM), "hush")
    assert (code, "second" in stdout) == (0, True), stderr


def test_the_job_keeps_its_variables_and_never_gets_the_services_token(start):
    own = {"AWS_SECRET_ACCESS_KEY": "mine", "ODD": "a=b\nc", "GROWLER_SERVICE_TOKEN": "t0ken" * 8}
    own |= {"GROWLER_WEBHOOK_TOKEN": "t0ken", "GROWLER_TLS_CA": "/another/servers/ca.pem"}
    _, stdout, _ = finish(start("env", "-0", environment=own))
    seen = dict(entry.split("=", 1) for entry in stdout.split("\0")[:-1])
    assert (seen["AWS_SECRET_ACCESS_KEY"], seen["ODD"]) == ("mine", "a=b\nc")
    assert not seen.keys() & {"GROWLER_SERVICE_TOKEN", "GROWLER_WEBHOOK_TOKEN", "GROWLER_TLS_CA"}
    assert "t0ken" not in stdout


def test_the_job_starts_with_the_signals_and_descriptors_that_it_would_have_alone(start):
    job = ["sh", "-c", "ls /proc/self/fd; exec grep -E 'Sig(Blk|Ign)' /proc/self/status"]
    alone = subprocess.run(["nohup", *job], text=True, check=True, **PIPES).stdout
    assert finish(start(*job, before=["nohup"])) == (0, alone, "")


def test_input_output_and_the_exit_code_are_the_jobs(start):
    job = start("sh", "-c", 'cat; echo "$1" >&2; exit 42', "sh", "--help")
    assert finish(job, "rows\n") == (42, "rows\n", "--help\n")


def test_the_services_are_quiet_unless_asked(start, tmp_path):
    # The first secret has the vendor make its key, and say so.
    job = ("sh", "-c", f"{CATALOG} set main jdbc-password@- >/dev/null 2>&1", PROGRAM)
    assert finish(start(*job, flags=[f"--sealing-key={tmp_path}/a"]), "hush") == (0, "", "")
    flags = [f"--sealing-key={tmp_path}/b", "--log-level=INFO"]
    _, _, stderr = finish(start(*job, flags=flags), "hush")
    assert "made the sealing key" in json.loads(stderr)["message"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSEGV, signal.SIGPIPE])
def test_it_dies_of_the_signal_that_killed_the_job(start, how):
    assert finish(start("sh", "-c", f"kill -{how.value} $$"))[0] == -how


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1"])
def test_a_signal_reaches_the_job_which_can_still_commit(start, name):
    script = f"""trap '{CATALOG} create late; exit 7' {name}; echo; while :; do sleep .05; done"""
    job = start("env", "--default-signal", "sh", "-c", script, PROGRAM)
    job.stdout.readline()
    job.send_signal(signal.Signals[f"SIG{name}"])
    assert finish(job)[0] == 7
    assert "late" in finish(start(*LIST_CATALOGS))[1]


def test_the_job_reads_the_terminal_and_gets_ctrl_c_once(start):
    code = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGUSR1])
print(input(), flush=True)
for _ in range(2):
    print(signal.sigwait([signal.SIGINT, signal.SIGUSR1]).name, flush=True)
"""
    keyboard, terminal = pty.openpty()
    job = start(*python(code), before=["setsid", "--ctty"], stdin=terminal, start_new_session=False)
    os.write(keyboard, b"typed\n")
    assert job.stdout.readline() == "typed\n"
    job.send_signal(signal.SIGSTOP)  # So that a second copy could not merge with the first.
    os.write(keyboard, b"\x03")
    assert job.stdout.readline() == "SIGINT\n"
    job.send_signal(signal.SIGCONT)
    job.send_signal(signal.SIGUSR1)
    assert job.stdout.readline() == "SIGUSR1\n"
    assert job.wait(TIMEOUT_S) == 0
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("ending", ["the job ends", "kill", "kill the group"])
def test_no_process_is_left(start, ending):
    stubborn = "setsid sh -c \"trap '' TERM; sleep 600 & echo; wait\""
    job = start("sh", "-c", f"({stubborn} &); read line")
    job.stdout.readline()
    family = descendants(job.pid)
    assert len(family) >= 7  # Three services, the keeper, the job, and its two.
    if ending == "the job ends":
        assert finish(job, "\n")[0] == 0
        assert not any(map(is_running, family))
    else:
        (os.kill if ending == "kill" else os.killpg)(job.pid, signal.SIGKILL)
        wait_for(lambda: not any(map(is_running, family)), "every process to end")


def test_a_service_that_dies_comes_back_on_its_port(start):
    script = f"echo; read line; until {CATALOG} list; do sleep .1; done"
    job = start("sh", "-c", script, PROGRAM)
    job.stdout.readline()
    for pid in descendants(job.pid):
        with contextlib.suppress(FileNotFoundError):
            if Path(f"/proc/{pid}/comm").read_text() == "growler-catalog\n":
                os.kill(pid, signal.SIGKILL)
    code, stdout, stderr = finish(job, "\n")
    assert (code, "main" in stdout, "restarting it" in stderr) == (0, True, True)


def test_derived_files_are_written_before_it_stops(start, growler, store):
    table = SharedTable(growler)
    written = table.write([1, 2])
    growler.stop()
    job = start("sh", "-c", 'echo "$GROWLER_ADDRESS"; read line')
    stubs = protos.load("growler.v1.catalog_pb2_grpc")
    table.stub = stubs.CatalogServiceStub(growler.channel(job.stdout.readline().strip()))
    table.commit(**written)
    location = table.get().metadata_location
    assert finish(job, "\n") == (0, "", "")
    assert local(location).exists()
    assert scan(StaticTable.from_metadata(location)) == pairs([1, 2])


def test_jobs_that_start_together_on_an_empty_store_lose_no_commit(start):
    jobs = [
        start(sys.executable, "-m", "tests.support.job", name, cwd=REPOSITORY) for name in "abcd"
    ]
    for job in jobs:
        assert job.stdout.readline() == "ready\n", job.stderr.read()
    for job in jobs:
        print(file=job.stdin, flush=True)
    marks = [mark for job in jobs for mark in job.stdout.readline().split()]
    assert [finish(job)[0] for job in jobs] == [0] * 4
    assert len(marks) == 100
    _, stdout, _ = finish(start(sys.executable, "-m", "tests.support.job", cwd=REPOSITORY))
    assert sorted(stdout.split()) == sorted(marks)


def test_with_auth_the_job_acts_as_its_token(start, store, tmp_path):
    flags = ["--auth", f"--audit-log={tmp_path / 'audit'}"]
    key = {"GROWLER_TOKEN": create_admin(store)}
    assert finish(start(*python(APPEND, "1"), flags=flags, environment=key)) == (0, "[1]\n", "")
    assert "send a bearer token" in finish(start(*LIST_CATALOGS, flags=flags))[2]


def test_a_command_that_cannot_run_has_a_shells_exit_code(start, tmp_path):
    code, _, stderr = finish(start("no-such-program"))
    assert (code, "cannot run `no-such-program`" in stderr) == (127, True)
    assert finish(start(tmp_path))[0] == 126


def test_the_job_does_not_run_without_its_services(start, store):
    store.write_text("a file")
    code, stdout, stderr = finish(start("echo", "ran"))
    assert (code != 0, stdout, str(store) in stderr) == (True, "", True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a command after `--`"),
        (["--drain-ms=-1", "true"], "--drain-ms must be from 0"),
        (["--log-level=loud", "true"], "must be info, warning or error"),
    ],
)
def test_a_wrong_command_line_starts_nothing(store, arguments, message):
    done = run_growler("run", f"--store={store}", *arguments)
    assert (done.returncode, message in done.stderr, store.exists()) == (2, True, False)
