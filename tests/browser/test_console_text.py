"""Whatever a client wrote stays text in the console."""

import pytest
from playwright.sync_api import expect

from tests.support.client import add_snapshot
from tests.support.governance import USE, named

HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "</script>\"'><svg onload=alert(2)>&amp;",
    "javascript:alert(3)",
    "table:a/../b?c=d&path=e#f%2F%zz+",
    "..",
    "__proto__",
    '${alert(4)} \\" 12345678901234567890 \\',
    "données 数据 🍺",
]
# What the page's own code makes. A text that became markup would add to these.
MADE_ELEMENTS = {
    *("a", "aside", "b", "bdi", "button", "code", "dd", "div", "dl", "dt", "h1", "h2", "li"),
    *("main", "meter", "nav", "ol", "p", "pre", "section", "span", "svg", "table", "tbody", "td"),
    *("th", "thead", "time", "tr", "ul", "use"),
}


def fill_with(root, text):
    """Puts the text in every place that the console shows, as a user of that name."""
    creates = ("CREATE_SCHEMA", "CREATE_TABLE", "CREATE_VIEW", "CREATE_FILESET", "REGISTER_MODEL")
    eve = root.new_user(text, "catalog:main", *USE, *creates)
    schema = {"fields": [{"id": 1, "name": text, "type": "long", "doc": text}]}
    properties = {text: text, "comment": text}
    table, view, fileset, model = (
        {"namespace": [text], "name": text + suffix} for suffix in ("", " v", " f", " m")
    )
    query = {"type": "sql", "sql": text, "dialect": text}
    version = {"version_id": 1, "timestamp_ms": 1, "representations": [query]}
    about = {"comment": text, "properties": {text: text}}
    snapshot = add_snapshot(1, 1, summary={"total-records": text, "total-files-size": text})
    branch = {"set_snapshot_ref": {"name": text, "snapshot_id": 1}}
    link = {"model": model, "uris": {text: "javascript:alert(5)"}, "aliases": [text], **about}
    eve.commit({"create_namespace": {"levels": [text], "properties": properties}})
    eve.CreateTable(table=table, definition={"schema": schema, "properties": properties})
    eve.commit({"update_table": {"table": table, "updates": [*snapshot, branch]}})
    eve.CreateView(view=view, definition={"schema": schema, "version": version})
    eve.commit({"create_fileset": {"identifier": fileset, **about}})
    eve.commit({"create_model": {"identifier": model, **about}}, {"create_model_version": link})
    root.define(text, tag={}, comment=text)
    root.define(text, policy={"custom_json": "{}"})
    holder = {**named("namespace:main"), "path": [text]}
    root.UpdateAttachments(object=holder, add_tags=[text], add_policies=[text])
    return eve


def assert_only_our_markup(console):
    found = console.page.locator("#workspace *, #caller *").evaluate_all(
        "(all) => all.map((each) => [each.localName, each.getAttribute('href') ?? '#'])"
    )
    assert {name for name, _ in found} <= MADE_ELEMENTS
    assert {target[0] for _, target in found} == {"#"}


@pytest.mark.parametrize("text", HOSTILE)
def test_a_text_is_shown_as_written_and_its_links_lead_to_it(console, root, text):
    eve = fill_with(root, text)
    page = console.page
    console.open(eve.growler, "default/main")
    assert page.locator("#caller").text_content() == text
    console.follow(console.section("Namespaces").locator("a"))
    assert console.title.text_content() == text
    assert console.facts(console.section("Properties")) == {text: text, "comment": text}
    assert_only_our_markup(console)

    def visit(kind, name):
        console.follow(page.locator(f"#tree a:has(.icon.{kind})"))
        assert (console.title.text_content(), page.title()) == (name, f"{name} · Growler")
        assert page.locator(".labels > *").all_text_contents() == [f"Owned by {text}", text, text]
        assert console.commits.last.locator(".principal").text_content() == text
        assert console.commits.last.locator("a").first.text_content() == f"{text}.{name}"
        assert_only_our_markup(console)

    visit("table", text)
    assert console.rows("Schema") == [["1", text, "long", text]]
    assert console.rows("Snapshots")[0][0] in (f"1main{text}", f"1{text}main")
    assert [console.facts()[label] for label in ("Rows", "Size", text)] == [text] * 3
    visit("view", f"{text} v")
    assert console.section("SQL").text_content() == f"SQL{text}{text}"
    visit("fileset", f"{text} f")
    assert page.locator(".comment").text_content() == text
    visit("model", f"{text} m")
    assert console.rows("Versions")[0][1::2] == [text, f"Other javascript:alert(5){text}"]

    eve.commit({"drop_model": {"namespace": [text], "name": f"{text} m"}})
    page.reload()
    expect(page.locator("#page").get_by_role("alert")).to_contain_text(f"{text} m")
    assert_only_our_markup(console)


def test_marks_that_hide_or_reorder_text_are_spelled_out(console, growler, client):
    client.create_tables("db", "pay\u202eslips", "pay\u200bslips", "payslips")
    console.open(growler, "default/main/db")
    spelled = ["payslips", r"pay\u200bslips", r"pay\u202eslips"]
    assert console.section("Contents").locator("a").all_text_contents() == spelled
    console.follow(console.section("Contents").locator("a").last)
    expect(console.title).to_have_text(spelled[-1])
    expect(console.section("Schema")).to_be_visible()


@pytest.mark.parametrize("width", [1280, 400])
def test_the_longest_name_does_not_widen_the_page(console, root, width):
    text = "W" * 1000
    console.page.set_viewport_size({"width": width, "height": 800})
    eve = root.new_user(text, "catalog:main", *USE, "CREATE_SCHEMA", "CREATE_TABLE")
    eve.create_tables("db", text)
    console.open(eve.growler, f"default/main/db/table:{text}")
    expect(console.tree.last).to_have_text(text)
    overflows = console.page.locator("html, #workspace > *").evaluate_all(
        "(all) => all.map((each) => each.scrollWidth - each.clientWidth)"
    )
    assert overflows == [0, 0, 0, 0]
