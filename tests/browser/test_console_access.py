"""The console with access control on."""

import pytest
from playwright.sync_api import expect

from tests.support.client import identifier, new_table, set_properties, update_table
from tests.support.governance import named
from tests.support.mocks.aws import Aws
from tests.support.mocks.oidc import Issuer
from tests.support.system import wait_for


@pytest.fixture
def ana(root):
    """May read `db.open` alone. All that she may not see has `secret` in its name."""
    root.CreateMetalake(name="secret_lake")
    root.CreateCatalog(name="secret_catalog")
    root.create_tables("db", "open", "secret_table")
    root.create_tables("secret_namespace", "t")
    root.define("secret_tag", tag={})
    root.UpdateAttachments(object=named("table:main.db.secret_table"), add_tags=["secret_tag"])
    user = root.new_user("ana", "catalog:main", "USE_CATALOG")
    root.allow("ana", "namespace:main.db", "USE_SCHEMA")
    root.allow("ana", "table:main.db.open", "SELECT_TABLE")
    return user


def record_replies(console):
    """The bodies of the JSON that reaches the tab, shown or not."""
    bodies = []

    def record(route):
        reply = route.fetch()
        bodies.append(reply.text())
        route.fulfill(response=reply)

    console.page.route(lambda url: "/ui/data/" in url or "/api/" in url, record)
    return bodies


def stop_recording(console):
    console.page.unroute_all(behavior="wait")


def stored(console):
    return console.page.evaluate(
        "Object.values(sessionStorage).concat(Object.values(localStorage), document.cookie || [])"
    )


def test_a_stranger_is_asked_for_a_key_and_shown_nothing(console, root, ana):
    console.load(root.growler.http_url)
    problem = console.page.locator("#sign-in-problem")
    wrong_key = ana.growler.token[:-8] + "A" * 8
    for secret, words in (wrong_key, "key"), ("née", "not an API key"), ("nonsense", "token"):
        before = problem.text_content()
        console.sign_in(secret)
        expect(problem).not_to_have_text(before)
        expect(problem).to_contain_text(words)
        expect(console.page.locator("#workspace")).to_be_hidden()
        assert stored(console) == []
    console.sign_in(f" Bearer {ana.growler.token} ")
    expect(console.page.locator("#caller")).to_have_text("ana")


def test_a_user_is_sent_only_what_it_may_see(console, root, ana):
    replies = record_replies(console)
    console.open(ana.growler)
    expect(console.section("Log")).to_contain_text("Only an administrator")
    for place in ("", "default", "default/main/db/table:open", "default/main/db"):
        console.go(place)
    root.commit(update_table("db.secret_table", set_properties(a="b")))
    root.RenameTable(source=identifier("db.secret_table"), destination=identifier("db.secret_too"))
    both = (update_table(f"db.{name}", set_properties(c="d")) for name in ("open", "secret_too"))
    position = root.commit(*both).position
    expect(console.commits.first).to_contain_text(f"#{position}")
    expect(console.commits.first.locator("a")).to_have_text(["db.open"])
    expect(console.tree).to_have_text(["default", "main", "db", "open"])
    assert [each for each in replies if "secret" in each] == []

    console.page.get_by_role("button", name="Sign out").click()
    console.sign_in(root.growler.token)
    for name in ("secret_lake", "secret_catalog", "secret_namespace", "secret_too"):
        expect(console.tree.filter(has_text=name)).to_be_visible()
        assert any(name in each for each in replies)
    stop_recording(console)


def test_browsing_is_denied_nothing_and_a_refusal_stops_the_polling(console, root, ana):
    def denials():
        return root.audit(event="denial", principal="ana")

    console.open(ana.growler)
    for place in ("", "default", "default/main/db", "default/main/db/table:open"):
        console.go(place)
    console.go("default/main/db/table:secret_table")
    expect(console.liveness).to_have_text("paused")
    wait_for(denials, "the denial's audit line")
    assert len(denials()) == 1


def test_a_hidden_object_looks_like_a_missing_one(console, ana):
    console.open(ana.growler, "default")
    for hidden in (
        "secret_lake",
        "default/secret_catalog",
        "default/main/secret_namespace",
        "default/main/db/table:secret_table",
    ):
        shown = []
        for place in (hidden, hidden.replace("secret", "absent")):
            console.go(place)
            shown.append(console.page.locator("#page, #commits").all_text_contents())
        assert "Not found" in shown[0][0]
        assert [each.replace("secret", "absent") for each in shown[0]] == shown[1]


def test_a_revocation_takes_the_table_off_the_screen(console, root, ana):
    console.open(ana.growler, "default/main/db/table:open")
    expect(console.tree.last).to_have_text("open")
    root.allow("ana", "table:main.db.open", "SELECT_TABLE", revoke=True)
    expect(console.page.locator("#page").get_by_role("alert")).to_contain_text("Not found")
    expect(console.commits).to_have_count(0)
    expect(console.tree).to_have_text(["default", "main", "db"])


def test_a_lost_role_takes_the_catalog_off_the_screen(console, root, ana):
    console.open(ana.growler, "default/main/db/table:open")
    expect(console.tree.last).to_have_text("open")
    root.DropDefinition(name=named("role:ana"))
    expect(console.page.locator("#page").get_by_role("alert")).to_contain_text("Not found")
    expect(console.commits).to_have_count(0)
    expect(console.tree).to_have_text(["default"])


def test_a_lost_role_takes_a_table_out_of_its_namespace(console, root, ana):
    root.define("extra", role={})
    root.allow("extra", "table:main.db.secret_table", "SELECT_TABLE")
    root.define("bo", user={"roles": ["ana", "extra"]})
    bo = root.growler.acting_as(root.CreateApiKey(principal="bo").secret)
    console.open(bo, "default/main/db")
    expect(console.tree.last).to_have_text("secret_table")
    root.DropDefinition(name=named("role:extra"))
    expect(console.page.locator("#workspace")).not_to_contain_text("secret_table")


def test_a_key_is_kept_only_as_a_token_and_signing_out_leaves_nothing(console, ana):
    console.open(ana.growler, "default/main/db/table:open")
    console.page.reload()
    expect(console.title).to_have_text("open")
    [token] = stored(console)
    assert ana.growler.token not in token
    assert [each.url for each in console.requests if "growler_" in each.url] == []
    assert not any(token in each.url for each in console.requests)

    console.page.get_by_role("button", name="Sign out").click()
    expect(console.page.get_by_label("API key or token")).to_have_value("")
    assert stored(console) == []
    assert console.page.locator("#tree *, #page *, #commit-list *, #caller *").count() == 0


def test_a_dropped_key_signs_its_tab_out(console, root, ana):
    key = root.CreateApiKey(principal="ana")
    console.open(root.growler.acting_as(key.secret), "default/main/db")
    root.DropApiKey(id=key.key.id)
    expect(console.page.locator("#sign-in-problem")).to_contain_text("sign in again")
    assert (stored(console), console.page.locator("#page *, #tree *").count()) == ([], 0)


def test_an_issuers_token_signs_in(console, start_governed):
    with Issuer() as issuer:
        root = start_governed(issuer.flags)
        console.open(root.growler.acting_as(issuer.token(sub="cy")))
        expect(console.page.locator("#caller")).to_have_text("cy")
        expect(console.section("Metalakes")).to_contain_text("no metalake")


def test_a_table_in_s3_is_shown_without_its_catalogs_key(console, start_governed):
    with Aws() as aws:
        aws.buckets["bucket"] = {}
        root = start_governed(environment=aws.site)
        settings = {
            "warehouse": "s3://bucket/lake",
            "credential-providers": "s3-secret-key",
            "s3-endpoint": aws.endpoint,
            "s3-access-key-id": aws.root.id,
            "s3-secret-access-key": aws.root.secret,
        }
        root.CreateCatalog(name="cloud", properties=settings)
        changes = {"create_namespace": {"levels": ["db"]}}, {"create_table": new_table("db.t")}
        root.commit(*changes, catalog="cloud")
        replies = record_replies(console)
        console.open(root.growler, "default/cloud")
        assert console.facts()["Warehouse"] == "S3 s3://bucket/lake"
        console.go("default/cloud/db/table:t")
        assert console.facts().items() >= {("Storage", "S3"), ("s3.endpoint", aws.endpoint)}
        stop_recording(console)
        assert aws.endpoint in "".join(replies)
        assert aws.root.secret not in "".join(replies)
