"""What the console serves, without a browser. tests/browser has the page itself."""

import pytest

from tests.support.client import set_properties, update_table
from tests.support.roots import read_root
from tests.support.system import REPOSITORY

PAGE = REPOSITORY / "services/catalog/console/page"
MAIN = "metalake=default&catalog=main"


def test_every_file_of_the_page_is_served_to_anyone_with_its_guards(root):
    nobody = root.growler.acting_as(None)
    files = {each.name.replace("index.html", ""): each for each in PAGE.iterdir()}
    assert "" in files
    for name, file in files.items():
        reply = nobody.http("GET", f"/ui/{name}")
        assert (reply.status_code, reply.content) == (200, file.read_bytes()), name
        policy = reply.headers["Content-Security-Policy"]
        assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))
        assert "unsafe" not in policy
        assert reply.headers["X-Content-Type-Options"] == "nosniff"


def test_up_says_where_it_is(growler):
    assert f"  Console        {growler.http_url}/ui/\n" in growler.stdout


def test_shorter_addresses_lead_to_it(growler):
    for path in ("/", "/ui"):
        assert growler.http("GET", path).url == f"{growler.http_url}/ui/"


def test_it_is_read_only(growler):
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        reply = growler.http(method, f"/ui/data/object?{MAIN}&type=catalog")
        assert (reply.status_code, reply.headers["Allow"]) == (405, "GET, HEAD")


def test_other_web_pages_are_refused(growler):
    for path in ("/ui/", f"/ui/data/events?{MAIN}"):
        assert growler.http("GET", path).headers["Cross-Origin-Resource-Policy"] == "same-origin"
        for headers in ({"Host": "page.test"}, {"Origin": "https://page.test"}):
            reply = growler.http("GET", path, headers=headers)
            assert reply.status_code == 403
            assert "access-control-allow-origin" not in reply.headers


def test_bad_requests_get_a_reason(growler, client):
    client.create_tables("db", "t")
    for path, code, words in [
        ("nope.js", 404, "no such file"),
        ("data/nope", 404, "no such route"),
        ("data/object?type=catalog", 400, "`metalake`"),
        (f"data/object?{MAIN}&type=role", 400, "not a type"),
        (f"data/object?{MAIN}&type=catalog&path=db", 400, "`path`"),
        (f"data/object?{MAIN}&type=table&path=db%1Fnope", 404, "db.nope"),
        (f"data/events?{MAIN}&limit=0", 400, "`limit`"),
        (f"data/children?{MAIN}&limit=many", 400, "`limit`"),
    ]:
        reply = growler.http("GET", f"/ui/{path}")
        assert (reply.status_code, words in reply.json()["message"]) == (code, True), reply.text
    for kind in ("namespace", "table", "view", "fileset", "model"):
        for path in ("", "%1F", "t", "%FF", "%00"):
            reply = growler.http("GET", f"/ui/data/object?{MAIN}&type={kind}&path={path}")
            assert reply.status_code in (400, 404), (kind, path, reply.text)


def test_looking_at_a_table_writes_nothing(growler, client, store):
    settings = {"fileio.catalog.inline": "true", "growler.derived-files": "on-load"}
    client.UpdateCatalog(properties={"set": settings})
    client.create_tables("db", "t")
    client.commit(update_table("db.t", set_properties(a="b")))
    before = set(store.glob("warehouse/**/*"))
    shown = growler.http("GET", f"/ui/data/object?{MAIN}&type=table&path=db%1Ft").json()
    assert shown["metadata"]["properties"]["a"] == "b"
    assert set(store.glob("warehouse/**/*")) == before
    growler.iceberg().load_table("db.t")
    assert set(store.glob("warehouse/**/*")) > before


@pytest.mark.parametrize("count_max", [0, 500])
def test_the_log_is_measured_against_the_catalogs_limits(growler, client, store, count_max):
    client.configure({"max.append.count": count_max, "max.append.size": 100_000})
    client.create_tables("db", "t")
    shown = growler.http("GET", f"/ui/data/root?{MAIN}").json()
    stored = read_root(store)
    assert shown == {
        "generation": 0,
        "checkpoint_bytes": stored.offsets[0],
        "log_bytes": stored.size - stored.offsets[0],
        "log_bytes_max": 100_000 - stored.offsets[0],
        "log_frames": len(stored.frames),
        "log_frames_max": count_max,
        "segment_count": 0,
        "segment_bytes": 0,
    }
