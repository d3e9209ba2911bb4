"""`growler log`, and the committers that it shows."""

import json
import signal
import subprocess
import time

import pytest

from tests.support.client import (
    Client,
    add_snapshot,
    identifier,
    new_table,
    refused,
    set_properties,
    update_table,
)
from tests.support.governance import USE, Governor, create_admin, named
from tests.support.growler import PROGRAM, run_growler
from tests.support.replicas import await_peers, peer_options
from tests.support.roots import read_root, root_path
from tests.support.system import TIMEOUT_S, wait_for


def log(growler, *arguments):
    result = growler.command("log", "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def paths(events):
    return [".".join(each.get("path", [])) for event in events for each in event["objects"]]


def create(client, name):
    return client.commit({"create_namespace": {"levels": [name]}}).position


class Follower:
    """A `growler log --follow --json` that writes to files."""

    def __init__(self, growler, folder, *arguments):
        self.out, self.err = folder / "follower.out", folder / "follower.err"
        command = [PROGRAM, "log", f"--address={growler.grpc_address}", "--follow", "--json"]
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(
                [*command, *arguments], stdout=out, stderr=err, env={"GROWLER_TOKEN": growler.token}
            )

    def paths(self):
        return paths(map(json.loads, self.out.read_text().split("\n")[:-1]))

    def await_path(self, path):
        wait_for(lambda: path in self.paths(), f"the follower to print {path}")

    def await_note(self, text):
        wait_for(lambda: text in self.err.read_text(), f"the follower to say {text}")


@pytest.fixture
def follow(tmp_path):
    started = []

    def start(growler, *arguments):
        started.append(Follower(growler, tmp_path, *arguments))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()


def test_it_shows_who_did_what_in_aligned_rows(root):
    root.create_tables("sales.europe", "orders")
    ana = root.new_user("ana", "catalog:main", *USE, "MODIFY_TABLE", "REGISTER_MODEL")
    before = time.time()
    ana.commit(update_table("sales.europe.orders", set_properties(a="b")))
    after = time.time()
    version = {"model": identifier("sales.m"), "uris": {"unknown": "https://example.org/m"}}
    ana.commit(
        {"create_model": {"identifier": identifier("sales.m")}}, {"create_model_version": version}
    )
    root.RenameTable(source=identifier("sales.europe.orders"), destination=identifier("sales.o"))
    root.drop("sales.o")

    result = root.growler.command("log")
    assert (result.returncode, result.stderr) == (0, "")
    lines = result.stdout.splitlines()
    assert [line[22:] for line in lines] == [
        "POSITION  COMMITTER  ACTION   TYPE       OBJECT",
        "1         root       created  namespace  sales",
        "1         root       created  namespace  sales:europe",
        "1         root       created  table      sales:europe.orders",
        "2         root       updated  catalog    main",
        "3         ana        updated  table      sales:europe.orders",
        "4         ana        created  model      sales.m",
        "4         ana        created  version    sales.m.0",
        "5         root       renamed  table      sales:europe.orders -> sales.o",
        "6         root       dropped  table      sales.o",
    ]
    event = log(root.growler)[2]
    assert (event["position"], event["committer"]) == (3, "ana")
    assert before - 0.001 <= event["commit_time_ms"] / 1000 <= after
    moment = time.gmtime(event["commit_time_ms"] // 1000)
    assert lines[5].startswith(time.strftime("%Y-%m-%dT%H:%M:%SZ  ", moment))
    [table] = event["objects"]
    assert (table["type"], table["action"]) == ("OBJECT_TYPE_TABLE", "OBJECT_ACTION_UPDATED")
    assert table["metadata_location"].endswith(".metadata.json")


def test_it_shows_the_latest_and_pages_for_more(growler, client):
    names = [f"n{number}" for number in range(1005)]
    for name in names:
        create(client, name)
    assert paths(log(growler)) == names[-20:]
    assert paths(log(growler, "--limit=1002")) == names[-1002:]
    assert paths(log(growler, "--limit=99999999999")) == names
    assert log(growler, "--limit=0") == []


def test_a_name_keeps_to_one_table_or_namespace(growler, client):
    client.create_tables("db", "a", "ab")
    client.create_tables("db.inner", "a")
    client.commit(update_table("db.a", set_properties(x="1")))
    client.CreateCatalog(name="other")
    create(Client(growler, "other"), "elsewhere")
    for number in range(25):
        create(client, f"later{number}")
    assert paths(log(growler, "db.a")) == ["db.a", "db.a"]
    assert paths(log(growler, "db:inner.a")) == ["db.inner.a"]
    assert paths(log(growler, "db", "--limit=2")) == ["db.inner", "db.inner.a", "db.a"]
    assert paths(log(growler, "--catalog=other")) == ["elsewhere"]
    unknown = growler.command("log", "db.typo")
    assert (unknown.returncode, unknown.stdout) == (0, "")
    assert "No commit to db.typo" in unknown.stderr


def test_bad_arguments_are_refused(growler):
    for argument in ("--limit=-1", "--catalog=", "", ".t", "db.", "a::b"):
        result = growler.command("log", argument)
        assert (result.returncode, result.stdout) == (2, ""), argument
    missing = growler.command("log", "--catalog=nope", "--follow")
    assert missing.returncode != 0
    assert "Catalog does not exist" in missing.stderr


def test_it_does_not_wait_for_a_server_that_was_never_there(growler):
    growler.stop()
    result = run_growler("log", f"--address={growler.grpc_address}", "--follow")
    assert result.returncode != 0
    assert "cannot reach" in result.stderr


def test_names_cannot_steer_the_terminal(root):
    eve = root.new_user("eve\u202e", "catalog:main", *USE, "CREATE_SCHEMA")
    create(eve, "a\u202eb%s")
    shown = root.growler.command("log").stdout
    assert shown.splitlines()[-1].split()[2:] == [
        r"eve\u202e",
        *["created", "namespace", r"a\u202eb%s"],
    ]
    assert paths(log(root.growler))[-1] == "a\u202eb%s"


def test_a_user_sees_only_what_it_may(root):
    root.create_tables("db", "open", "secret", "hidden_name")
    root.RenameTable(source=identifier("db.hidden_name"), destination=identifier("db.still_hidden"))
    ana = root.new_user("ana", "catalog:main", *USE)
    root.allow("ana", "table:main.db.open", "SELECT_TABLE")
    root.commit(*(update_table(f"db.{name}", set_properties(a="b")) for name in ("open", "secret")))
    root.commit(update_table("db.secret", set_properties(a="c")))
    assert paths(log(ana.growler)) == ["", "db.open", "db.open"]
    assert paths(log(ana.growler, "--limit=1")) == ["db.open"]
    assert log(ana.growler, "db.secret") == log(ana.growler, "db.hidden_name") == []
    assert root.growler.acting_as(None).command("log").returncode != 0


def test_a_hidden_former_name_is_not_confirmed(root):
    root.create_tables("private", "codename")
    root.create_tables("public")
    ana = root.new_user("ana", "catalog:main", "USE_CATALOG")
    root.allow("ana", "namespace:main.public", "USE_SCHEMA", "SELECT_TABLE")
    root.RenameTable(source=identifier("private.codename"), destination=identifier("public.t"))
    [event] = log(ana.growler, "public.t")
    assert "previous_path" not in event["objects"][0]
    assert log(ana.growler, "private.codename") == []
    assert paths(log(root.growler, "private.codename")) == ["private.codename", "public.t"]


def test_every_way_to_commit_names_its_committer(root, store):
    ana = root.new_user("ana", "catalog:main", *USE, "CREATE_SCHEMA", "CREATE_TABLE")
    ana.growler.iceberg().create_namespace("rest")
    schemas = "/api/metalakes/default/catalogs/main/schemas"
    assert ana.growler.http("POST", schemas, json={"name": "gravitino"}).ok
    ana.CreateTable(**new_table("rest.t"))
    ana.hand_over("namespace:main.gravitino", "ana")
    root.configure({"inline": True})
    with refused("ALREADY_EXISTS"):
        ana.CreateTable(**new_table("rest.t"), request_id="recorded, and changes nothing")
    committers = [each.committer for each in read_root(store).records]
    assert committers == ["root", "ana", "ana", "ana", "ana", "root", ""]
    root.growler.restart()
    assert [each["committer"] for each in log(root.growler)] == committers[:-1]


def expire_a_snapshot(client):
    client.create_tables("db", "t")
    for number in (1, 2):
        parent = {"parent_snapshot_id": 1} if number == 2 else {}
        client.commit(update_table("db.t", *add_snapshot(number, number, **parent)))
    client.define("brief", policy={"snapshot_retention": {"max_age_ms": 1}})
    client.UpdateAttachments(object=named("table:main.db.t"), add_policies=["brief"])
    client.growler.compact()
    assert len(client.table("db.t").metadata.snapshots) == 1


def test_maintenance_is_the_compactors(root):
    expire_a_snapshot(root)
    assert [each["committer"] for each in log(root.growler)[-2:]] == ["root", "growler-compactor"]


def test_without_authentication_nobody_is_stored(growler, client, store):
    expire_a_snapshot(Governor(growler))
    create(client, "later")
    assert [each.get("committer") for each in log(growler)] == [None] * 6
    assert b"anonymous" not in root_path(store).read_bytes()
    assert growler.command("log").stdout.splitlines()[-1].split()[2] == "-"


def test_a_forwarded_commit_is_its_callers(start_growler, store):
    key = create_admin(store)
    replicas = [start_growler(**options) for options in peer_options(2, ["--auth"])]
    await_peers(replicas)
    writer = Governor(replicas[0].acting_as(key))
    token = writer.new_user("ana", "catalog:main", *USE, "CREATE_SCHEMA").growler.token
    ana = Client(replicas[1].acting_as(token))
    create(writer, "first")
    ana.namespaces()
    create(ana, "grpc")
    assert replicas[1].acting_as(token).rest("POST", "namespaces", json={"namespace": ["rest"]}).ok
    assert len({frame.writer_id for frame in read_root(store).frames}) == 1
    for each in replicas:
        assert [event["committer"] for event in log(each.acting_as(key))[-3:]] == [
            *["root", "ana", "ana"]
        ]


def test_it_says_what_is_no_longer_kept(growler, client):
    folded = create(client, "folded")
    growler.compact()
    create(client, "kept")
    growler.restart()
    result = growler.command("log", "--json")
    assert paths(map(json.loads, result.stdout.splitlines())) == ["kept"]
    assert f"up to position {folded} are no longer kept" in result.stderr
    assert growler.command("log", "--limit=1").stderr == ""


def test_following_survives_a_restart_and_a_kill_with_no_gap_or_repeat(growler, client, follow):
    client.create_tables("db")
    follower = follow(growler, "db")
    follower.await_path("db")
    client.CreateTable(**new_table("db.live"))
    follower.await_path("db.live")
    growler.stop()
    follower.await_note("Lost")
    growler.start()
    client.CreateTable(**new_table("db.restarted"))
    create(client, "elsewhere")
    growler.kill_service("catalog")
    client.CreateTable(**new_table("db.killed"))
    follower.await_path("db.killed")
    assert follower.paths() == ["db", "db.live", "db.restarted", "db.killed"]
    follower.process.terminate()
    assert follower.process.wait(TIMEOUT_S) == -signal.SIGTERM


def test_following_says_what_it_missed_and_goes_on(growler, client, follow, start_growler):
    create(client, "seen")
    follower = follow(growler)
    follower.await_path("seen")
    growler.stop()
    other = start_growler()
    missed = create(Client(other), "missed")
    other.compact()
    create(Client(other), "after")
    growler.start()
    follower.await_path("after")
    assert follower.paths() == ["seen", "after"]
    assert f"Missed positions {missed} to {missed}," in follower.err.read_text()


def test_following_ends_when_the_right_to_does(root, follow):
    ana = root.new_user("ana", "catalog:main", *USE)
    follower = follow(ana.growler)
    follower.await_path("")
    root.allow("ana", "catalog:main", "USE_CATALOG", revoke=True)
    assert follower.process.wait(TIMEOUT_S) != 0
    assert "Catalog does not exist" in follower.err.read_text()


def test_following_ends_when_its_reader_has_gone(growler, client):
    create(client, "first")
    command = [PROGRAM, "log", f"--address={growler.grpc_address}", "--follow", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert b"first" in process.stdout.readline()
            process.stdout.close()
            create(client, "second")
            assert process.wait(TIMEOUT_S) != 0
        finally:
            process.kill()
