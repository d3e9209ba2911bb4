"""The page that `growler inspect --html` prints."""

import gzip
import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.inspection import (
    FULL_ROOT,
    encode,
    every_field,
    inspect,
    large_root,
    make_object,
    put_entry,
    report,
)
from tests.support.roots import FRAME_HEADER, parse_root

PATIENCE_MS = 120_000
SELECTED = '#fields [aria-selected="true"]'
LAST_FRAME = f"frames[{len(parse_root(FULL_ROOT.read_bytes()).frames) - 1}]"
HOSTILE = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    "</ScRiPt ><img src=x onerror=alert(2)>",
    "\"'><svg onload=alert(3)>&amp;",
    "{{script}} ${alert(4)} \\u003c",
    "__proto__",
]


@pytest.fixture
def explore(page, tmp_path):
    """Opens an object's page. The test fails if that loads anything, or breaks its own policy."""
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.set_default_timeout(PATIENCE_MS)
    saved = tmp_path / "page.html"

    def open_page(data, name="root", damaged=False):
        (tmp_path / name).write_bytes(data)
        saved.write_text(inspect(tmp_path / name, "--html", damaged=damaged))
        assert str(tmp_path) not in saved.read_text()
        page.goto(saved.as_uri())
        return complaints

    yield open_page
    assert (set(requests), complaints) == ({saved.as_uri()}, [])


def find(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def marked(page, mark):
    cells = page.locator(f"#bytes .digits .{mark}")
    return cells.evaluate_all("cells => cells.map(cell => Number(cell.dataset.offset))")


def span(field):
    return list(range(field["offset"], field["offset"] + field["size"]))


def path(page):
    return page.locator("#path button").all_text_contents()


def byte(page, offset):
    return page.locator(f'#bytes .digits [data-offset="{offset}"]')


def row(page, name):
    return page.locator("#fields .row").filter(has=page.get_by_text(name, exact=True))


def first_field(name):
    return next(field for field in every_field(report(FULL_ROOT)) if field["name"] == name)


def test_the_mouse_joins_fields_and_bytes(page, explore):
    data = FULL_ROOT.read_bytes()
    explore(data)
    row(page, "owner").hover()
    assert marked(page, "hovered") == list(range(16, 32))
    row(page, "generation").click()
    assert marked(page, "selected") == list(range(48, 56))

    byte(page, 33).hover()
    expect(page.locator("#fields .hovered .name")).to_have_text("incarnation")
    key = first_field("key")
    byte(page, key["offset"] + 5).click()
    assert path(page) == ["checkpoint", "entries[0]", "properties[0]", "key"]
    expect(page.locator(f"{SELECTED} .value")).to_have_text(f'"{key["value"]}"')
    assert marked(page, "selected") == span(key)
    shown = "".join(page.locator("#bytes .digits span").all_text_contents())
    assert len(shown) > 200 and data.hex().startswith(shown)

    row(page, "checkpoint").locator(".twist").click()
    expect(row(page, "entries[0]")).to_have_count(0)


def test_the_keyboard_joins_them_too(page, explore):
    data = FULL_ROOT.read_bytes()
    explore(data)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator(SELECTED)).to_be_in_viewport()
        return path(page)

    assert press("ArrowDown", "ArrowDown") == ["header", "least_reader_version"]
    assert marked(page, "selected") == [8, 9]
    assert press("ArrowLeft", "ArrowLeft", "ArrowDown") == ["checkpoint"]
    assert press("ArrowRight", "ArrowRight") == ["checkpoint", "position"]
    assert press("End") == [LAST_FRAME]
    assert parse_root(data).offsets[-1] == marked(page, "selected")[0]
    assert press("*", "End")[-1] == list(every_field(report(FULL_ROOT)))[-1]["name"]

    assert press("Shift+Tab", "Home", "ArrowDown") == ["header", "owner"]
    assert press("ArrowLeft") == ["header", "kind"]
    assert (marked(page, "cursor"), marked(page, "selected")) == ([15], [12, 13, 14, 15])

    page.keyboard.type("/MANIFEST_LENGTH")
    assert press("Enter")[-1] == "manifest_length"
    assert marked(page, "selected") == span(first_field("manifest_length"))
    find(page, "in no field")
    expect(page.locator("#search-outcome")).to_have_text("Not found")


def test_the_map_shows_where_the_space_goes(page, explore):
    explore(FULL_ROOT.read_bytes())
    found = report(FULL_ROOT)
    for use, size in found["space"].items():
        shares = page.locator(f'#legend [data-use="{use}"] .share').all_text_contents()
        assert shares == ([f"{100 * size / found['size']:.1f}%"] if size else [])
    page.click('#legend [data-use="manifest_lists"]')
    assert path(page)[-1] == "add_list"

    frame = max(found["fields"][2:], key=lambda field: field["size"])
    middle = (frame["offset"] + frame["size"] / 2) / found["size"]
    canvas = page.locator("canvas")
    canvas.click(position={"x": middle * canvas.bounding_box()["width"], "y": 5})
    assert path(page) == [f"frames[{frame['index']}]"]


def test_both_colour_schemes_reach_the_map(page, explore):
    explore(FULL_ROOT.read_bytes())
    look = """async () => {
        await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
        return [getComputedStyle(document.body).backgroundColor,
                document.querySelector("canvas").toDataURL()];
    }"""
    light = page.evaluate(look)
    page.emulate_media(color_scheme="dark")
    dark = page.evaluate(look)
    assert light[0] != dark[0] and light[1] != dark[1]


def test_hostile_names_stay_text(page, explore):
    entries = [{"id": 1 + number, "name": name} for number, name in enumerate(HOSTILE)]
    document = {name: name for name in HOSTILE}
    version = {"entry_id": 1, "full": {"gzip": gzip.compress(json.dumps(document).encode())}}
    title = "<img src=x onerror=alert(5)><!--"
    explore(make_object(encode("Checkpoint", entries=entries, versions=[version])), name=title)
    expect(page.locator("h1")).to_have_text(title)
    assert page.title().startswith(title)
    for name in HOSTILE:
        find(page, name)
        assert page.locator("#value").text_content() == name
        assert page.locator(f"{SELECTED} .value").text_content() == f'"{name}"'
    find(page, "entry_id")
    assert page.locator(f"{SELECTED} .note").text_content() == HOSTILE[0]
    find(page, "gzip")
    assert json.loads(page.evaluate("byId('value').firstChild.data")) == document
    assert (page.locator("img, svg").count(), page.locator("script").count()) == (0, 1)


def test_marks_and_bytes_that_are_no_text_are_spelt_out(page, explore):
    broken = put_entry(name="bad....").replace(b"....", b"\xff\xc0\x00<")
    explore(make_object(b"", [put_entry(name="a\u202eb\u2028\n\U0001f43b"), broken]), damaged=True)
    expect(page.locator(f"{SELECTED} .value")).to_have_text('"bad???<"')
    expect(page.locator(f"{SELECTED} .fault")).to_contain_text("not UTF-8")
    find(page, "\U0001f43b")
    assert page.locator("#value").text_content() == "a\\u202eb\\u2028\\n\U0001f43b"


def test_the_policy_allows_no_request_and_no_markup(page, explore):
    complaints = explore(FULL_ROOT.read_bytes())
    policy = page.locator('meta[http-equiv="Content-Security-Policy"]').get_attribute("content")
    assert policy.startswith("default-src 'none';") and not re.search(
        r"unsafe|\*|http|self", policy
    )
    # Without the policy, this one would succeed.
    assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    markup = (
        "() => { try { document.body.innerHTML = '<b>'; } catch (error) { return error.name; } }"
    )
    assert page.evaluate(markup) == "TypeError"
    complaints.clear()


def test_damage_is_listed_and_leads_to_its_place(page, explore):
    data = bytearray(FULL_ROOT.read_bytes())
    offsets = parse_root(bytes(data)).offsets
    data[offsets[2] + FRAME_HEADER.size + 1] ^= 1
    explore(data[:-3], damaged=True)
    expect(page.locator("#verdict")).to_have_text("2 faults")
    assert path(page) == ["frames[2]", "body"]
    page.locator("#damage button", has_text="cut short").click()
    assert path(page) == [LAST_FRAME, "body"]
    assert marked(page, "cursor") == [offsets[-1] + FRAME_HEADER.size]


def test_an_empty_file_has_a_page(page, explore):
    explore(b"", damaged=True)
    expect(page.locator("#damage")).to_contain_text("only 0 bytes long")


def test_a_secret_has_no_bytes(page, explore):
    explore(make_object(b"", [put_entry(properties={"password": "hunter2"})]))
    find(page, "value")
    expect(page.locator(f"{SELECTED} .tag")).to_have_text("hidden")
    cells = page.locator("#bytes .digits .selected").all_text_contents()
    assert cells == ["12", "07", *["••"] * 7]


def test_a_root_of_megabytes_can_be_explored_to_its_end(page, explore):
    data = large_root(6 << 20)  # More rows of bytes than the list has pixels to scroll by.
    explore(data)
    page.locator("#bytes").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    expect(byte(page, len(data) - 1)).to_be_in_viewport(timeout=PATIENCE_MS)
    middle = len(data) // 2
    find(page, f"@{middle}")
    expect(byte(page, middle)).to_be_in_viewport()
    expect(byte(page, middle)).to_have_text(f"{data[middle]:02x}")
    find(page, "the last")
    expect(page.locator(SELECTED)).to_be_in_viewport()
    assert marked(page, "selected")[-1] == len(data) - 1
    assert page.locator("*").count() < 3000
