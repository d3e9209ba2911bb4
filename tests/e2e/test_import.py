"""`growler import`, from another Growler and a mock. tests/interop has the reference server."""

import json
import os
import pty
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import Client
from tests.support.growler import PROGRAM
from tests.support.iceberg_rest import view_definition
from tests.support.manifests import SCHEMA, SharedTable, local, pairs, rows, scan
from tests.support.mocks.aws import Aws, Key
from tests.support.mocks.objects import Stored
from tests.support.mocks.rest_catalog import RestCatalogMock, error
from tests.support.mocks.server import HANG_UP, STALL, Response
from tests.support.moving import Import
from tests.support.system import TIMEOUT_S, files_under, wait_for

ODD = "é /?#%+&\u202e"
FILLED = ["db", "db:inner", "db.events", "db.report", "db:inner.empty"]


@pytest.fixture
def old(start_growler, tmp_path):
    """Another Growler, which holds FILLED."""
    old = start_growler(tmp_path.resolve() / "old")
    SharedTable(old).stock_append([1, 2])
    old.iceberg().create_namespace("db.inner", {"owner": "ops"})
    old.iceberg().create_table("db.inner.empty", SCHEMA)
    old.rest("POST", "namespaces/db/views", json=view_definition("report")).raise_for_status()
    return old


@pytest.fixture
def mock():
    with RestCatalogMock() as server:
        yield server


@pytest.fixture
def add_table(mock, tmp_path):
    """Gives the mock a table with a real metadata file."""

    def add(levels, name, bucket=None):
        number = len(mock.relations)
        folder = f"file://{tmp_path.resolve()}/lake" if bucket is None else "s3://old"
        location = f"{folder}/t{number}"
        metadata = {
            "format-version": 1,
            "location": location,
            "last-updated-ms": 1,
            "table-uuid": f"00000000-0000-4000-8000-{number:012}",
            "last-column-id": 0,
            "schema": {"type": "struct", "fields": []},
            "partition-spec": [],
        }
        file = f"{location}/metadata/v1.metadata.json"
        if bucket is None:
            local(file).parent.mkdir(parents=True)
            local(file).write_text(json.dumps(metadata))
        else:
            bucket[file.removeprefix("s3://old/")] = Stored(json.dumps(metadata).encode())
        mock.namespaces.setdefault(levels, {})
        mock.relations[levels, "tables", name] = {"metadata-location": file, "metadata": metadata}
        return file

    return add


def position(growler):
    return Client(growler).GetCatalog().catalog.position


def test_everything_arrives_and_no_file_is_copied_or_touched(growler, old, store):
    old_files = files_under(old.store / "warehouse")
    done = growler.command("import", old.iceberg_url)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Imported 2 namespaces, 2 tables and 1 view." in done.stdout
    catalog = growler.iceberg()
    assert scan(catalog.load_table("db.events")) == pairs([1, 2])
    assert catalog.load_namespace_properties("db.inner") == {"owner": "ops"}
    view = "namespaces/db/views/report"
    assert growler.rest("GET", view).json() == old.rest("GET", view).json()
    assert files_under(old.store / "warehouse") == old_files
    assert files_under(store / "warehouse") == {}
    catalog.load_table("db.events").append(rows([3]))
    assert scan(catalog.load_table("db.events")) == pairs([1, 2, 3])


def test_a_dry_run_and_a_second_run_change_nothing(growler, old):
    before = position(growler)
    assert Import(growler, old.iceberg_url, "--dry-run").outcomes == dict.fromkeys(
        FILLED, "planned"
    )
    shown = growler.command("import", old.iceberg_url, "--dry-run").stdout
    assert "db:inner.empty" in shown and "Would import 2 namespaces, 2 tables and 1 view" in shown
    assert position(growler) == before
    assert Import(growler, old.iceberg_url).outcomes == dict.fromkeys(FILLED, "imported")
    before = position(growler)
    again = Import(growler, old.iceberg_url)
    assert (again.code, again.outcomes) == (0, dict.fromkeys(FILLED, "present"))
    assert position(growler) == before


@pytest.mark.parametrize(
    ("sides", "reason"),
    [("old", "CHANGED_AT_SOURCE"), ("new", "CHANGED_HERE"), ("old new", "DIVERGED")],
)
def test_a_table_that_has_changed_is_reported_and_kept(growler, old, sides, reason):
    Import(growler, old.iceberg_url)
    for side in sides.split():
        (old if side == "old" else growler).iceberg().load_table("db.events").append(rows([3]))
    before = position(growler)
    for flags in ["--dry-run"], []:
        again = Import(growler, old.iceberg_url, *flags)
        assert again.outcomes == {**dict.fromkeys(FILLED, "present"), "db.events": reason}
        assert (again.code, "Skipped the table db.events" in again.stderr) == (1, True)
    assert position(growler) == before

    growler.iceberg().drop_table("db.events")
    assert Import(growler, old.iceberg_url).code == 0
    theirs = scan(old.iceberg().load_table("db.events"))
    assert scan(growler.iceberg().load_table("db.events")) == theirs


def test_names_that_are_taken_are_reported_and_the_rest_arrives(growler, old, client):
    client.create_tables("db", "events", "report")
    client.CreateNamespace(namespace=["db", "inner"], properties={"owner": "sales"})
    assert Import(growler, old.iceberg_url).outcomes == {
        "db": "present",
        "db.events": "ALREADY_EXISTS",
        "db.report": "ALREADY_EXISTS",
        "db:inner": "PROPERTIES_DIFFER",
        "db:inner.empty": "imported",
    }
    assert growler.iceberg().load_namespace_properties("db.inner") == {"owner": "sales"}
    assert scan(growler.iceberg().load_table("db.events")) == []


def test_both_catalogs_can_be_chosen(growler, old, client):
    Client(old).CreateCatalog(name="second")
    Client(old, "second").create_tables("only", "one")
    client.CreateCatalog(name="target")
    flags = ["--source-warehouse=second", "--catalog=target"]
    typed = old.iceberg_url.replace("http", "HTTP") + "/v1/"
    assert Import(growler, typed, *flags).outcomes == {"only": "imported", "only.one": "imported"}
    assert (Client(growler, "target").namespaces(), client.namespaces()) == (["only"], [])
    assert "--source-warehouse" in Import(growler, old.iceberg_url, "--source-warehouse=no").stderr
    assert "does not exist" in Import(growler, old.iceberg_url, "--catalog=no").stderr


@pytest.mark.parametrize(
    ("config", "base", "separator"),
    [
        ({"defaults": {}}, "/v1", "%1F"),
        ({"defaults": {"prefix": "x"}, "overrides": {"prefix": "a/b|c"}}, "/v1/a/b%7Cc", "%1F"),
        ({"defaults": {"prefix": "a%2Fb", "namespace-separator": "%2E"}}, "/v1/a%2Fb", "%2E"),
    ],
)
def test_prefixes_pages_and_odd_names(growler, client, mock, add_table, config, base, separator):
    mock.config, mock.base, mock.separator = config, base, separator
    name = ODD.replace("/", "")
    mock.namespaces = {(f"n{n}",): {ODD: ODD} for n in range(5)} | {("n4", name): {}}
    files = {f"{name}{n}": add_table(("n4", name, "deep"), f"{name}{n}") for n in range(5)}
    assert Import(growler, mock.endpoint).code == 0
    assert client.namespaces() == [f"n{n}" for n in range(5)]
    assert dict(client.GetNamespace(namespace=["n4"]).namespace.properties) == {ODD: ODD}
    for table, file in files.items():
        assert client.table(f"n4.{name}.deep.{table}").metadata_location == file
    assert "\u202e" not in growler.command("import", mock.endpoint, "--dry-run").stdout


def test_a_flat_source_without_views(growler, mock, add_table):
    add_table(("a",), "t")
    add_table(("b",), "t")
    mock.ignores_parent = True
    mock.inject(error(400, "No route"), when=lambda r: r.path.endswith("/views"), times=9)
    done = Import(growler, mock.endpoint)
    assert (done.code, list(done.outcomes)) == (0, ["a", "b", "a.t", "b.t"])
    assert "serves no views" in done.stderr
    mock.config["endpoints"] = ["GET /v1/{prefix}/namespaces/{namespace}/views"]
    assert Import(growler, mock.endpoint).outcomes["a"] == "SOURCE_FAILED"


def test_one_refusal_to_list_views_does_not_hide_the_others(growler, old, mock):
    mock.namespaces = {("a",): {}, ("b",): {}}
    mock.relations[("b",), "views", "v"] = old.rest("GET", "namespaces/db/views/report").json()
    mock.inject(error(404, "gone"), when=lambda r: r.path.endswith("/a/views"))
    done = Import(growler, mock.endpoint)
    assert (done.outcomes["b.v"], done.stderr) == ("imported", "")


def test_a_terminal_shows_progress(growler, old):
    screen, terminal = pty.openpty()
    command = [PROGRAM, "import", f"--address={growler.grpc_address}", old.iceberg_url]
    subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, check=True, timeout=TIMEOUT_S)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as drawn:
        assert b" 1 of 3 tables and views" in drawn.read(4096)


def test_each_fault_skips_only_its_own_object(growler, mock, add_table):
    names = ["denied", "garbled", "staged", "lost", "busy", "fine", "mute", "wordy", "closed"]
    files = {name: add_table(("db",), name) for name in names}
    add_table(("loop",), "t")
    add_table(("refused",), "t")
    mock.namespaces["refused",] = {"s3-secret-access-key": "hush"}
    del mock.relations[("db",), "tables", "staged"]["metadata-location"]
    local(files["lost"]).unlink()

    def fail(ending, response, times=1):
        mock.inject(response, when=lambda r: r.path.endswith(ending), times=times)

    fail("/denied", error(403, "not yours \x1b[2J"))
    fail("/garbled", Response(200, '{"config": {"key": hush}}'))
    fail("/busy", Response(429, headers={"Retry-After": "0"}), 3)
    fail("/mute", error(504, "too slow"), 5)
    fail("/wordy", error(500, "a" + "é" * 500))
    fail("/closed", error(401, "not for you"))
    fail("/loop/tables", Response(200, '{"identifiers": [], "next-page-token": "again"}'), 2)
    done = Import(growler, mock.endpoint)
    assert done.outcomes == {
        **dict.fromkeys(["db", "db.busy", "db.fine"], "imported"),
        **dict.fromkeys(["db.denied", "db.garbled", "db.staged", "loop"], "SOURCE_FAILED"),
        **dict.fromkeys(["db.mute", "db.wordy", "db.closed"], "SOURCE_FAILED"),
        "db.lost": "FILE_NOT_FOUND",
        "refused": "INVALID_ARGUMENT",
    }
    assert (done.code, mock.faults_left, "HTTP 403: not yours" in done.stderr) == (1, 0, True)
    assert "skipped 2 namespaces, 7 tables and 0 views" in done.stderr
    assert "\x1b" not in done.stderr and "hush" not in done.stderr + done.done.stdout


@pytest.mark.parametrize("outage", [HANG_UP, Response(503, headers={"Retry-After": "0"})])
def test_a_run_that_loses_its_source_goes_on_the_next_time(growler, mock, add_table, outage):
    for number in range(30):
        add_table(("db",), f"t{number:02}")
    mock.inject(outage, when=lambda r: "/t1" in r.path or "pageSize=1&" in r.target, times=1000)
    first = Import(growler, mock.endpoint)
    assert (first.code, first.report["reached_end"]) == (6, False)
    assert "goes on if it is run again" in first.stderr
    assert first.outcomes["db.t00"] == "imported" and "db.t10" not in first.outcomes
    mock.clear_faults()
    second = Import(growler, mock.endpoint)
    assert (second.code, len(second.outcomes)) == (0, 31)
    assert {name for name, how in second.outcomes.items() if how == "present"} == {*first.outcomes}


def test_a_run_that_is_killed_goes_on_the_next_time(growler, client, mock, add_table):
    names = [f"t{number}" for number in range(30)]
    files = [add_table(("db",), name) for name in names]
    mock.inject(STALL, when=lambda r: r.path.endswith("/t20"))
    command = [PROGRAM, "import", f"--address={growler.grpc_address}", mock.endpoint]
    with subprocess.Popen(command) as first:
        wait_for(lambda: mock.faults_left == 0, "the request that stalls")
        first.kill()
    second = Import(growler, mock.endpoint)
    assert (second.code, second.outcomes["db.t20"]) == (0, "imported")
    assert list(second.outcomes.values()).count("present") > 10
    assert [client.table(f"db.{name}").metadata_location for name in names] == files


def test_two_imports_at_once_bring_each_object_once(growler, mock, add_table):
    for number in range(30):
        add_table((f"n{number % 3}",), f"t{number}")
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: Import(growler, mock.endpoint), range(2)))
    assert [run.code for run in runs] == [0, 0]
    outcomes = [sorted(run.outcomes[name] for run in runs) for name in runs[0].outcomes]
    assert outcomes == [["imported", "present"]] * 33


def test_a_token_comes_from_a_variable_or_a_file_and_is_never_shown(growler, mock, tmp_path):
    mock.token = "right-token"
    assert "GROWLER_SOURCE_TOKEN" in Import(growler, mock.endpoint).stderr
    wrong = {"GROWLER_SOURCE_TOKEN": "wrong-token"}
    refusal = Import(growler, mock.endpoint, environment=wrong).stderr
    assert "refuses the token" in refusal and "wrong-token" not in refusal
    assert "whoami" not in refusal
    assert (
        Import(growler, mock.endpoint, environment={"GROWLER_SOURCE_TOKEN": mock.token}).code == 0
    )
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfright-token\r\n")
    flag = f"--source-token-file={tmp_path}/token"
    assert Import(growler, mock.endpoint, flag, environment=wrong).code == 0
    mistaken = Import(growler, mock.endpoint, "--source-token-file=right-token")
    assert (mistaken.code, "right-token" in mistaken.stderr) == (1, False)


def test_client_credentials_buy_a_token_whenever_one_expires(growler, mock):
    mock.namespaces = {(f"n{number}",): {} for number in range(5)}
    mock.token, mock.token_uses = "none yet", 4
    mock.credential = {"grant_type": "client_credentials", "scope": "ROLE:ALL"}
    mock.credential |= {"client_id": "mover", "client_secret": "hush:&= hush"}
    own = {"GROWLER_SOURCE_CREDENTIAL": "mover:hush:&= hush"}
    refusal = Import(growler, mock.endpoint, environment=own).stderr
    assert "--source-scope" in refusal and "hush" not in refusal
    flags = ["--source-scope=ROLE:ALL", f"--source-oauth-url={mock.endpoint}/idp"]
    done = Import(growler, mock.endpoint, *flags, environment=own)
    assert (done.code, len(done.outcomes), mock.tokens_issued > 3) == (0, 5, True)
    assert {r.path for r in mock.requests if r.method == "POST"} == {"/v1/oauth/tokens", "/idp"}


def test_the_catalogs_own_token_does_not_go_to_the_source(root, mock):
    assert Import(root.growler, mock.endpoint).code == 0
    assert {request.headers.get("authorization") for request in mock.requests} == {None}


@pytest.mark.parametrize("variable", ["GROWLER_SOURCE_TOKEN", "GROWLER_SOURCE_CREDENTIAL"])
def test_no_secret_goes_to_another_server(growler, mock, variable):
    mock.credential = {"grant_type": "client_credentials", "scope": "catalog"}
    mock.credential["client_secret"] = "hush"
    with RestCatalogMock() as other:
        own = {variable: "hush", "http_proxy": other.endpoint, "no_proxy": ""}
        own["no_grpc_proxy"] = "127.0.0.1"
        mock.config["overrides"] = {"uri": other.endpoint, "oauth2-server-uri": other.endpoint}
        assert Import(growler, mock.endpoint, environment=own).code == 0
        for code in 302, 307:
            mock.inject(Response(code, headers={"Location": f"{other.endpoint}/v1/config"}))
            assert (
                f"HTTP {code}, a redirect" in Import(growler, mock.endpoint, environment=own).stderr
            )
        assert other.requests == []


def test_a_setting_chooses_the_catalog_but_not_where_a_secret_goes(growler, client, mock):
    mock.namespaces["db",] = {}
    client.CreateCatalog(name="other")
    assert Import(growler, mock.endpoint, environment={"GROWLER_CATALOG": "other"}).code == 0
    assert (Client(growler, "other").namespaces(), client.namespaces()) == (["db"], [])
    for name, value in ("PLAINTEXT", "true"), ("OAUTH_URL", mock.endpoint):
        refused = Import(growler, mock.endpoint, environment={f"GROWLER_SOURCE_{name}": value})
        assert (refused.code, "unknown setting" in refused.stderr) == (2, True)


def test_a_secret_leaves_the_machine_in_plain_text_only_when_told_to(growler, mock):
    # The mock is the proxy, so the name is never looked up.
    own = {"GROWLER_SOURCE_TOKEN": "hush", "http_proxy": mock.endpoint}
    refused = Import(growler, "http://old.invalid", environment=own)
    assert (refused.code, "--source-plaintext" in refused.stderr, mock.requests) == (2, True, [])
    Import(growler, "http://old.invalid", "--source-plaintext", environment=own)
    assert mock.requests[0].headers["authorization"] == "Bearer hush"


def test_a_url_with_a_password_is_refused_and_not_repeated(growler, mock):
    done = Import(growler, mock.endpoint.replace("//", "//me:hush@"))
    assert (done.code, "hush" in done.stderr, mock.requests) == (2, False, [])


def test_a_namespace_that_is_refused_can_be_made_by_hand(growler, client, mock, add_table):
    add_table(("db",), "t")
    mock.namespaces["db",] = {"s3-secret-access-key": "hush"}
    assert Import(growler, mock.endpoint).outcomes == {"db": "INVALID_ARGUMENT"}
    client.CreateNamespace(namespace=["db"])
    done = Import(growler, mock.endpoint)
    assert done.outcomes == {"db": "PROPERTIES_DIFFER", "db.t": "imported"}
    assert "hush" not in done.stderr + done.done.stdout


def test_a_folder_that_is_not_allowed_says_what_to_set(start_governed, mock, add_table, tmp_path):
    add_table(("db",), "t")
    lake = tmp_path.resolve() / "lake"
    growler = start_governed().growler
    assert "--file-roots. Add its folder" in Import(growler, mock.endpoint).stderr
    growler.flags.append(f"--file-roots={lake}")
    growler.restart()
    growler.catalog_command("set", "main", f"allowed-locations=file://{lake}-not")
    assert "growler catalog set main allowed-locations=" in Import(growler, mock.endpoint).stderr
    growler.catalog_command("set", "main", f"allowed-locations=file://{lake}")
    assert Import(growler, mock.endpoint).outcomes == {"db": "present", "db.t": "imported"}


def test_a_bucket_out_of_reach_says_what_to_set(start_growler, mock, add_table):
    with Aws() as aws:
        key = aws.add_key(Key("the-catalog"))
        add_table(("db",), "t", aws.buckets.setdefault("old", {}))
        growler = start_growler(environment=aws.site)
        refusal = Import(growler, mock.endpoint).stderr
        assert "must reach s3://old itself" in refusal and "growler catalog set main" in refusal
        keys = [f"s3-access-key-id={key.id}", "s3-secret-access-key@-"]
        keys.append("credential-providers=s3-remote-signing")
        assert growler.catalog_command("set", "main", *keys, stdin=key.secret).returncode == 0
        assert Import(growler, mock.endpoint).outcomes == {"db": "present", "db.t": "imported"}
