"""What the console shows, and that it keeps up. The fixture checks where its requests go."""

import re
import time

import pyarrow as pa
import pytest
from playwright.sync_api import expect
from pyiceberg.transforms import BucketTransform

from tests.support.access.world import new_view
from tests.support.client import add_snapshot, identifier, new_table, set_properties, update_table
from tests.support.governance import Governor, named
from tests.support.mocks.server import MockServer, Response
from tests.support.roots import read_root
from tests.support.system import wait_for

MAIN = "default/main"


def test_the_tree_leads_to_every_kind_of_object(console, growler, client):
    client.create_tables("db", "t")
    client.create_tables("db.inner", "deep")
    client.CreateView(**new_view("db.v"))
    version = {"model": identifier("db.m"), "uris": {"unknown": "https://example.org/m"}}
    client.commit(
        {"create_fileset": {"identifier": identifier("db.f"), "comment": "Scans"}},
        {"create_model": {"identifier": identifier("db.m")}},
        {"create_model_version": version},
        {"create_model_version": {**version, "aliases": ["best"]}},
    )
    console.open(growler)
    expect(console.title).to_have_text("main")
    expect(console.page.locator("#caller")).to_have_text("Authentication is off")
    expect(console.tree).to_have_text(["default", "main", "db"])
    for namespace in ("db", "inner"):
        console.page.get_by_role("button", name=f"Contents of {namespace}").click()
    expect(console.tree).to_have_text(["default", "main", "db", "inner", "deep", *"tvfm"])

    def visit(title):
        console.follow(console.page.locator("#tree").get_by_title(title, exact=True))
        expect(console.page.locator("#tree [aria-current]")).to_have_attribute("title", title)

    visit("view v")
    expect(console.section("SQL").locator("pre")).to_have_text("select 1")
    visit("fileset f")
    expect(console.page.locator(".comment")).to_have_text("Scans")
    assert console.facts()["Location"].startswith("Local disk file:///")
    visit("model m")
    assert [(number, aliases, files) for number, aliases, _, files in console.rows("Versions")] == [
        ("1", "best", "Other https://example.org/m"),
        ("0", "", "Other https://example.org/m"),
    ]
    visit("table deep")
    expect(console.page.locator(".trail a")).to_have_text(["default", "main", "db", "inner"])
    console.page.reload()
    expect(console.title).to_have_text("deep")
    console.page.go_back()
    expect(console.title).to_have_text("m")


@pytest.mark.parametrize("inline", [True, False])
def test_a_table_is_shown_as_pyiceberg_wrote_it(console, growler, client, inline):
    if not inline:
        client.configure({"inline.manifests": False, "inline": False})
    catalog = growler.iceberg()
    catalog.create_namespace("db")
    columns = pa.schema(
        [
            pa.field("id", pa.int64(), nullable=False),
            pa.field("at", pa.struct([("city", pa.string())]), metadata={"doc": "Where"}),
            pa.field("scores", pa.map_(pa.string(), pa.list_(pa.float64()))),
        ]
    )
    table = catalog.create_table("db.t", columns)
    for count in (1200, 34):
        table.append(pa.Table.from_pylist([{"id": n} for n in range(count)], columns))
    first, second = (each.snapshot_id for each in table.snapshots())
    table.manage_snapshots().create_tag(first, "audited").commit()
    table.update_spec().add_field("id", BucketTransform(8)).commit()

    console.open(growler, f"{MAIN}/db/table:t")
    assert [row[1:] for row in console.rows("Schema")] == [
        ["id", "long", "required"],
        ["at", "struct", "Where"],
        ["at.city", "string", ""],
        ["scores", "map", ""],
        ["scores.key", "string", "required"],
        ["scores.value", "list", ""],
        ["scores.value.element", "double", ""],
    ]
    assert [[name, *rest] for name, _, *rest in console.rows("Snapshots")] == [
        [f"{second}main", "append", "+34", "1,234"],
        [f"{first}audited", "append", "+1,200", "1,200"],
    ]
    assert console.facts().items() >= {
        ("Rows", "1,234"),
        ("Data files", "2"),
        ("Storage", "Local disk"),
        ("Location", f"Local disk {table.location()}"),
        ("Metadata file", table.metadata_location),
        ("Partitioned by", "bucket[8](id)"),
    }


def test_ids_and_counts_are_not_rounded(console, growler, client):
    client.create_tables("db", "t")
    low, high = 2**63 - 2, 2**63 - 1
    client.commit(update_table("db.t", *add_snapshot(low, 1, summary={"total-records": "7"})))
    summary = {"total-records": str(high)}
    later = add_snapshot(high, 2, parent_snapshot_id=low, summary=summary)
    client.commit(update_table("db.t", *later))
    console.open(growler, f"{MAIN}/db/table:t")
    newer, older = console.rows("Snapshots")
    assert (newer[0], older[0]) == (f"{high}main", str(low))
    assert console.facts()["Rows"] == f"{high:,}"


def test_a_time_that_no_date_holds_is_shown_as_a_number(console, growler, client):
    client.create_tables("db")
    view = new_view("db.v")
    view["definition"]["version"]["timestamp_ms"] = 2**62
    client.CreateView(**view)
    console.open(growler, f"{MAIN}/db/view:v")
    assert str(2**62) in console.facts()["Version"]


def test_tags_are_shown_where_they_hold(console, growler):
    admin = Governor(growler)
    admin.create_tables("db", "t")
    holders = {"gold": "table:main.db.t", "eu": "namespace:main.db", "pii": "column:main.db.t.id"}
    for tag, holder in holders.items():
        admin.define(tag, tag={}, comment=f"About {tag}")
        admin.UpdateAttachments(object=named(holder), add_tags=[tag])
    console.open(growler, f"{MAIN}/db/table:t")
    labels = console.page.locator(".labels")
    expect(labels.get_by_title("tag", exact=True)).to_have_text(["gold"])
    expect(labels.get_by_title("Inherited tag")).to_have_text(["eu"])
    assert console.rows("Schema") == [["1", "id", "long", "pii"]]
    console.go("default")
    assert console.facts(console.section("Tags")) == {tag: f"About {tag}" for tag in holders}


def test_commits_arrive_live_and_through_a_restart(console, growler, client):
    client.create_tables("db", "t")
    console.open(growler, f"{MAIN}/db")
    expect(console.liveness).to_have_text("live")
    client.RenameTable(source=identifier("db.t"), destination=identifier("db.u"))
    expect(console.commits.first).to_contain_text(re.compile(r"#2.*renameddb\.uwas db\.t"))
    expect(console.tree).to_have_text(["default", "main", "db", "u"])
    expect(console.section("Contents").locator("a")).to_have_text(["u"])

    growler.stop()
    expect(console.liveness).to_have_text("reconnecting")
    expect(console.section("Contents")).to_be_visible()
    growler.start()
    client.CreateTable(**new_table("db.w"))
    expect(console.commits).to_contain_text(["db.w", "db.u", "db.t"])
    expect(console.liveness).to_have_text("live")


def test_a_tables_page_follows_the_table_until_it_is_dropped(console, growler, client):
    client.create_tables("db", "t", "other")
    console.open(growler, f"{MAIN}/db/table:t")
    client.commit(update_table("db.other", set_properties(a="b")))
    client.commit(update_table("db.t", *add_snapshot(77, 1)))
    expect(console.section("Snapshots")).to_contain_text("77main")
    expect(console.commits).to_contain_text(["#3", "#1"])
    client.drop("db.t")
    expect(console.page.locator("#page").get_by_role("alert")).to_contain_text("Not found")
    expect(console.tree).to_have_text(["default", "main", "db", "other"])


def test_what_leaves_no_commit_is_read_again_in_time(console, growler, client):
    console.open(growler, "default")
    expect(console.tree).to_have_text(["default", "main"])
    client.CreateCatalog(name="new")
    console.page.clock.set_system_time(time.time() + 60)
    expect(console.tree).to_have_text(["default", "main", "new"])
    expect(console.section("Catalogs").locator("a")).to_have_text(["main", "new"])


def test_the_log_is_shown_against_its_limits_and_empties_when_folded(
    console, growler, client, store
):
    client.configure({"max.append.count": 2000, "max.append.size": 2**20})
    client.create_tables("db", "t")
    console.open(growler, MAIN)
    stored = read_root(store)
    size, writes = (console.page.get_by_role("meter", name=name) for name in ("Size", "Writes"))
    expect(size).to_have_js_property("value", stored.size - stored.offsets[0])
    expect(size).to_have_js_property("max", 2**20 - stored.offsets[0])
    expect(console.section("Log")).to_contain_text("Writes2 of 2,000")
    growler.compact()
    expect(writes).to_have_js_property("value", 0)
    assert console.facts()["Generation"] == "1"


def test_long_lists_are_shown_in_parts(console, growler, client):
    client.create_tables("db", *(f"t{number:03}" for number in range(230)))
    fields = [{"id": n + 1, "name": f"c{n}", "type": "long"} for n in range(60)]
    client.CreateTable(**new_table("db.a", schema={"fields": fields}))
    console.open(growler, f"{MAIN}/db/table:a")
    for holder, rows, at_first, in_all in [
        (console.page.locator("#tree"), ".icon.table", 200, 231),
        (console.section("Schema"), "tbody tr", 50, 60),
    ]:
        expect(holder.locator(rows)).to_have_count(at_first)
        holder.get_by_role("button", name="Show more").click()
        expect(holder.locator(rows)).to_have_count(in_all)


def test_a_link_to_nothing_says_so(console, growler):
    console.open(growler)
    expect(console.title).to_have_text("main")
    for place, words in [
        ("nope", "Metalake does not exist"),
        ("default/nope", "Catalog does not exist"),
        (f"{MAIN}/nope", "Namespace does not exist"),
        (f"{MAIN}/%FF", "names nothing"),
        ("../iceberg", "names nothing"),
    ]:
        console.go(place)
        expect(console.page.locator("#page").get_by_role("alert")).to_contain_text(words)


class Prefixer(MockServer):
    """A proxy that serves a Growler under /lake."""

    def __init__(self, growler):
        super().__init__()
        self.growler = growler

    def handle(self, request):
        assert request.target.startswith("/lake/")
        path = request.target.removeprefix("/lake")
        reply = self.growler.http("GET", path, allow_redirects=False)
        kept = {"Content-Type", "Content-Security-Policy", "Location"}
        headers = {name: reply.headers[name] for name in kept if name in reply.headers}
        return Response(reply.status_code, reply.content, headers)


def test_it_works_under_a_proxys_prefix(console, growler, client):
    client.create_tables("db")
    with Prefixer(growler) as proxy:
        console.load(proxy.endpoint, "/lake/ui")
        expect(console.tree).to_have_text(["default", "main", "db"])
        expect(console.liveness).to_have_text("live")
        console.page.close()


def test_its_policy_stops_markup_and_other_origins(console, growler):
    """Also shows that the fixture would notice either."""
    console.open(growler)
    with Prefixer(growler) as elsewhere:
        console.page.evaluate(
            """async (url) => {
                try { document.body.innerHTML = "<b>markup</b>"; } catch {}
                await fetch(url).catch(() => {});
            }""",
            f"{elsewhere.endpoint}/lake/ui/",
        )
        wait_for(lambda: console.page.title() and len(console.violations) == 2, "two reports")
        assert (elsewhere.requests, console.page.locator("body > b").count()) == ([], 0)
        assert console.violations == ["require-trusted-types-for", "connect-src"]
        console.page.goto(f"{elsewhere.endpoint}/lake/ui/")
        assert console.strays()[0] == f"GET {elsewhere.endpoint}/lake/ui/"
        console.page.close()
    console.requests.clear()
    console.violations.clear()
