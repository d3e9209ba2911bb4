"""The commands for metalakes, namespaces, tables, views, filesets and models."""

import re
from pathlib import Path

import pyarrow as pa

from tests.support.client import new_table
from tests.support.system import files_under, wait_for

MISTYPED, NOT_FOUND, CONFLICT = 2, 3, 4


def folder_of(location):
    return Path(location.removeprefix("file://").removeprefix("file:"))


def test_metalakes(cli):
    assert cli("metalake create lab a=1 b=2 --comment Trials") == "Created the metalake lab.\n"
    cli("metalake set lab c=3")
    cli("metalake unset lab a")
    cli("metalake rename lab research")
    shown = cli.json("metalake show research")
    assert (shown["comment"], shown["properties"]) == ("Trials", {"b": "2", "c": "3"})
    assert cli.names("metalake list") == ["default", "research"]
    assert "growler metalake list" in cli.refusal(NOT_FOUND, "metalake show lab")

    cli("catalog create trials --metalake research")
    cli("namespace create trials.a --metalake research")
    assert cli.names("namespace list --catalog trials --metalake research") == ["trials.a"]
    assert "catalogs" in cli.refusal(CONFLICT, "metalake drop research")
    cli("catalog drop research.trials --force")
    cli("tag create pii --metalake research")
    assert "the tag pii" in cli.refusal(CONFLICT, "metalake drop research")
    cli("metalake drop research --force")
    assert cli.names("metalake list") == ["default"]


def test_namespaces(cli, growler):
    cli("namespace create sales:eu team=growth gone=soon")
    cli("namespace unset sales:eu gone")
    assert cli.json("namespace set main.sales:eu k=v")["properties"] == {"team": "growth", "k": "v"}
    assert cli.names("namespace list") == ["main.sales", "main.sales:eu"]
    assert cli.names("namespace list sales") == ["main.sales:eu"]
    assert "growler table list" in cli.refusal(CONFLICT, "namespace drop sales")
    assert "a:b" in cli.refusal(NOT_FOUND, "namespace show sales.eu")
    cli("namespace rename sales:eu europe")
    assert growler.iceberg().load_namespace_properties("europe")["team"] == "growth"
    cli("namespace drop sales")
    assert growler.iceberg().list_namespaces() == [("europe",)]


def test_a_table_that_the_command_makes_is_written_by_an_engine(sales, growler):
    sales(
        "table create sales.t id:long:required at:timestamptz 'price:decimal(9,2)' team=a "
        "--partition-by 'day(at), id'"
    )
    table = growler.iceberg().load_table("sales.t")
    assert [(each.name, str(each.field_type), each.required) for each in table.schema().fields] == [
        ("id", "long", True),
        ("at", "timestamptz", False),
        ("price", "decimal(9, 2)", False),
    ]
    assert [str(each.transform) for each in table.spec().fields] == ["day", "identity"]

    orders = growler.iceberg().load_table("sales.orders")
    for ids in ([1, 2], [3]):
        orders.append(pa.table({"id": ids}))
    shown = sales.json("table show sales.orders")
    assert (shown["records"], shown["data_files"]) == (3, 2)
    assert shown["snapshot_id"] == str(orders.current_snapshot().snapshot_id)
    assert folder_of(shown["metadata_location"]).exists()
    first, second = sales.json("table snapshots sales.orders")
    assert (first["refs"], second["refs"], second["parent_id"]) == ([], ["main"], first["id"])
    assert sales.json("table show sales.t")["partitioning"] == ["day(at)", "id"]

    heading, full, empty = sales("table list --details").splitlines()
    assert heading.split() == ["NAME", "RECORDS", "SIZE", "UPDATE_TIME", "LOCATION"]
    assert re.match(r"main.sales.orders +3 +[\d.]+ (B|KiB) +\S+Z ", full)
    assert re.match(r"main.sales.t +- +- +\S+Z ", empty)
    assert full.index("file:") == empty.index("file:") == heading.index("LOCATION")


def test_a_schema_goes_out_and_in_as_json(sales, growler, tmp_path):
    nested = pa.schema([("p", pa.struct([("x", pa.int32())])), ("l", pa.list_(pa.string()))])
    original = growler.iceberg().create_table("sales.nested", nested)
    text = sales("table schema sales.nested --json")
    (tmp_path / "schema").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    sales(f"table create sales.copy --schema {tmp_path}/schema")
    assert growler.iceberg().load_table("sales.copy").schema() == original.schema()
    assert re.search(r"(?m)^\d +p\.x +int +no", sales("table schema sales.copy"))


def test_a_table_is_changed_moved_dropped_and_registered(sales, client):
    sales("table set sales.orders a=1 b=2")
    sales("table unset sales.orders a")
    sales("namespace create old")
    sales("table rename sales.orders kept")
    assert sales.json("table rename sales.kept old.kept")["full_name"] == "main.old.kept"
    file = sales.json("table drop old.kept")["metadata_location"]
    assert "growler undrop list" in sales.refusal(NOT_FOUND, "table show old.kept")
    sales("table register sales.back", file)
    assert (client.properties("sales.back")["b"], "a" in client.properties("sales.back")) == (
        "2",
        False,
    )
    sales.refusal(CONFLICT, "table register sales.back", file)
    sales("table register sales.back --overwrite", file)
    sales("table drop sales.back --purge")
    assert sales.json("undrop list")[-1]["purge"] is True


def test_a_list_has_every_page_and_level(cli, client):
    names = [f"t{number:04}" for number in range(1100)]
    client.create_tables("a.b", "deep")
    for first in range(0, len(names), 100):
        client.commit(*({"create_table": new_table(f"a.{n}")} for n in names[first : first + 100]))
    assert cli.names("table list") == [*(f"main.a.{name}" for name in names), "main.a:b.deep"]
    assert cli.names("table list a:b") == ["main.a:b.deep"]
    assert cli.json("view list") == []
    assert "growler namespace list" in cli.refusal(NOT_FOUND, "table list absent")


def test_views(sales, growler, tmp_path):
    (tmp_path / "query").write_bytes(b"\xef\xbb\xbfSELECT id\r\nFROM orders\r\n")
    sales(f"view create sales.v @{tmp_path}/query id:long a=1 b=2 --dialect trino")
    sales("view unset sales.v a")
    sales("view set sales.v c=3")
    sales("view rename sales.v w")
    served = growler.rest("GET", "namespaces/sales/views/w").json()["metadata"]
    assert served["versions"][0]["representations"] == [
        {"type": "sql", "sql": "SELECT id\nFROM orders", "dialect": "trino"}
    ]
    assert served["properties"] == {"b": "2", "c": "3"}
    assert re.search(r"\nsql +trino=SELECT id\n +FROM orders\n", sales("view show sales.w"))
    file = sales.json("view drop sales.w")["metadata_location"]
    assert sales.names("view list") == []
    sales("view register sales.back", file)
    assert [each["uuid"] for each in sales.json("view list --details")] == [served["view-uuid"]]


def test_a_filesets_files_are_deleted_only_with_purge(sales):
    [location] = sales.json("fileset create sales.f a=1 --comment Scans")["locations"].values()
    file = folder_of(location) / "scan"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("kept")
    sales("fileset rename sales.f g")
    assert sales.json("fileset set sales.g b=2")["comment"] == "Scans"
    assert sales.json("fileset unset sales.g a")["properties"]["b"] == "2"
    assert "--purge" in sales.refusal(CONFLICT, "fileset drop sales.g")
    assert file.exists()
    sales("fileset drop sales.g --purge")
    wait_for(lambda: not file.exists(), "the purge")

    places = "hot=s3://b/hot , cold=s3://b/cold"
    made = sales.json("fileset create sales.e --external --location", places)
    assert made["locations"] == {"hot": "s3://b/hot", "cold": "s3://b/cold"}
    assert made["properties"]["default-location-name"] == "hot"
    assert "never deleted" in sales.refusal(1, "fileset drop sales.e --purge")
    sales("fileset drop sales.e")
    assert sales.names("fileset list") == []


def test_models_and_their_versions(sales):
    def aliases():
        return [each["aliases"] for each in sales.json("model-version list sales.churn")]

    sales("model create sales.m team=a")
    sales("model rename sales.m churn")
    sales("model-version create sales.churn s3://b/m/0 auc=0.8 --aliases 'live, first'")
    assert sales("model-version create sales.churn s3://b/m/1").startswith("Created version 1 ")
    for _ in range(2):
        sales("model-version alias sales.churn 1 live")
        assert aliases() == [["first"], ["live"]]
    sales("model-version set sales.churn live auc=0.9 x=y --comment Better")
    sales("model-version unset sales.churn live x")
    shown = sales.json("model-version show sales.churn 1")
    assert (shown["comment"], shown["properties"]) == ("Better", {"auc": "0.9"})
    sales.refusal(MISTYPED, "model-version alias sales.churn 1 0")
    sales("model-version unalias sales.churn live")
    sales("model-version drop sales.churn first")
    assert aliases() == [[]]
    assert "1 version," in sales.refusal(CONFLICT, "model drop sales.churn")
    sales("model drop sales.churn --force")
    assert sales.names("model list") == []


MISTAKES = [
    (MISTYPED, "table show orders", "[CATALOG.]NAMESPACE.NAME"),
    (MISTYPED, "table show a.b.c.d", "a:b"),
    (MISTYPED, "table show sales..orders", "empty piece"),
    (MISTYPED, "table show 'sales.\"orders'", "not closed"),
    (MISTYPED, "table show main.sales.orders --catalog other", "--catalog says other"),
    (MISTYPED, "table show sales.orders --purge", "--purge goes with `drop`"),
    (MISTYPED, "table show sales.\udcff", "not UTF-8"),
    (MISTYPED, "fileset create sales.f --comment \udcff", "not UTF-8"),
    (MISTYPED, "table create sales.t", "give either columns"),
    (MISTYPED, "table create sales.t id", "NAME:TYPE"),
    (MISTYPED, "table rename sales.orders other.sales.t", "cannot move from the catalog"),
    (MISTYPED, "model rename sales.m other.m", "cannot move to another namespace"),
    (MISTYPED, "metalake drop ''", "is empty"),
    (MISTYPED, "tag rename a ''", "is empty"),
    (MISTYPED, "credentials view:sales.v", "table:NAME"),
    (MISTYPED, "object set-owner table:sales.orders ana", "user:NAME"),
    (MISTYPED, "table create sales.t id:bigint", "`bigint` is not one of Iceberg's types"),
    (MISTYPED, "table create sales.t at:date --partition-by 'days(at)'", "year, month, day"),
    (MISTYPED, "table set sales.orders a b", "KEY=VALUE"),
    (MISTYPED, "table set sales.orders format-version=new", "`new`"),
    (MISTYPED, "table describe sales.orders", "there are: list, show"),
    (MISTYPED, "policy create week retention 7", "such as 7d"),
    (1, "table create sales.t id:long id:int", "id"),
    (MISTYPED, "table create sales.t id:long --partition-by 'day(at)'", "day(at)"),
    (1, "table create sales.t id:long --partition-by 'day(id)'", "day"),
    (1, "table create sales.t --schema /absent", "/absent"),
    (NOT_FOUND, "table create absent.t id:long", "growler namespace create"),
    (NOT_FOUND, "view show sales.orders", "growler view list"),
    (NOT_FOUND, "tag attach absent table:sales.orders", "growler tag create"),
    (CONFLICT, "table create sales.orders id:long", "already exists"),
]


def test_a_mistake_is_named_and_changes_nothing(sales, store):
    before = files_under(store / "catalogs")
    for exit_code, line, cause in MISTAKES:
        assert cause in sales.refusal(exit_code, line), line
    assert files_under(store / "catalogs") == before


def test_every_command_takes_its_catalog_from_one_setting(sales, growler, monkeypatch):
    sales("metalake create lab")
    sales("catalog create lab.other")
    monkeypatch.setenv("GROWLER_METALAKE", "lab")
    monkeypatch.setenv("GROWLER_CATALOG", "other")
    sales("namespace create n")
    name = sales.json("""table create 'n."v1.2"' id:long""")["full_name"]
    assert name == 'other.n."v1.2"'
    assert sales.json("object show namespace:n")["object"] == "namespace:other.n"
    assert sales("log", name).splitlines()[-1].endswith(' n."v1.2"')
    assert '"lab.other"' in growler.command("export", "--json").stdout

    monkeypatch.delenv("GROWLER_METALAKE")
    monkeypatch.setenv("GROWLER_CATALOG", "absent")
    assert sales.json("table show main.sales.orders")["name"] == "orders"
    assert "absent" in sales.refusal(NOT_FOUND, "table show sales.orders")


def test_no_command_picks_between_two_metalakes(sales, growler, monkeypatch):
    sales("metalake create lab")
    sales("catalog create lab.other")
    for line in ("table list --catalog", "export --catalog", "catalog drop"):
        refusal = sales.refusal(MISTYPED, f"{line} lab.other --metalake default")
        assert "not in the metalake default" in refusal
    assert '"lab.other"' in growler.command("export", "--catalog=lab.other", "--json").stdout

    monkeypatch.setenv("GROWLER_CATALOG", "lab.other")
    for line in ("table list", "export", "grant list"):
        assert "setting `metalake`" in sales.refusal(MISTYPED, line)


def test_the_format_version_is_upgraded_and_is_no_property(sales):
    table = sales.json("table set sales.orders format-version=3 team=a")
    assert (table["format_version"], table["properties"]["team"]) == (3, "a")
    assert "format-version" not in table["properties"]
    assert "downgrade" in sales.refusal(1, "table set sales.orders format-version=2")
