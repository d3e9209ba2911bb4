"""Bearer tokens: those of an OIDC issuer, which is a mock, and API keys."""

import hmac
import json
import time

import pyarrow as pa
import pytest
from pyiceberg.exceptions import OAuthError, UnauthorizedError

from tests.support.callers import ADMITTED, HIDDEN, UNKNOWN, Caller
from tests.support.client import refused
from tests.support.governance import USE, Governor, create_admin, named
from tests.support.growler import StartFailed, run_growler
from tests.support.mocks.oidc import ALGORITHMS, AUDIENCE, Issuer, encode, public_pem
from tests.support.mocks.server import Response
from tests.support.system import files_under, wait_for

GRANT = {"grant_type": "client_credentials"}
ROWS = pa.table({"id": [1, 2, 3]})


@pytest.fixture
def issuer():
    with Issuer() as issuer:
        yield issuer


def with_reader(root, name="ada", kind="user"):
    """Creates `db.t`, which `name` may read. Returns an anonymous caller."""
    root.create_tables("db", "t")
    nobody = Caller.of(root.growler)
    nobody.bearing(root.growler.token).add_reader(name, kind)
    return nobody


@pytest.fixture
def nobody(start_governed, issuer):
    return with_reader(start_governed(issuer.flags))


def exchange(nobody, auth=None, **form):
    return nobody.http("POST", "/iceberg/v1/oauth/tokens", data={**GRANT, **form}, auth=auth)


def token_for(nobody, key):
    return exchange(nobody, client_secret=key).json()["access_token"]


# OIDC


def test_each_allowed_algorithm_opens_every_door(nobody, issuer):
    assert nobody.reads_table() == UNKNOWN
    for algorithm in ALGORITHMS:
        ada = nobody.bearing(issuer.token(algorithm))
        assert ada.reads_table() == ADMITTED, algorithm
        assert (ada.whoami().principal, ada.whoami().is_administrator) == ("ada", False)
    assert nobody.bearing(issuer.token(aud=["other", AUDIENCE])).reads_table() == ADMITTED
    assert nobody.bearing(issuer.token(sub="stranger")).reads_table() == HIDDEN
    assert issuer.key_fetches == 1


def test_bad_tokens_are_refused_at_every_door(start_governed, issuer):
    issuer.published.append("short")
    root = start_governed(issuer.flags)
    nobody = with_reader(root)
    now, claims = int(time.time()), encode(issuer.claims())
    head, _, signature = issuer.token(sub="stranger").split(".")
    symmetric = f"{encode({'alg': 'HS256', 'kid': 'rsa'})}.{claims}"
    mac = hmac.digest(public_pem("rsa"), symmetric.encode(), "sha256")
    bad = {
        "expired": (issuer.token(exp=now - 1), "has expired"),
        "everlasting": (issuer.token(exp=None), "no expiry"),
        "not yet valid": (issuer.token(nbf=now + 300), "not valid yet"),
        "start is text": (issuer.token(nbf=str(now + 300)), "`nbf`"),
        "unsigned": (f"{encode({'alg': 'none'})}.{claims}.", "must be signed with"),
        "signature cut off": (f"{head}.{claims}.", "not signed by"),
        "curve signature cut off": (f"{encode({'alg': 'ES256'})}.{claims}.", "not signed by"),
        "HS256 with the public key": (f"{symmetric}.{encode(mac)}", "must be signed with"),
        "other claims": (f"{head}.{claims}.{signature}", "not signed by"),
        "wrong audience": (issuer.token(aud=f"{AUDIENCE}2"), "audience"),
        "no audience": (issuer.token(aud=None), "audience"),
        "wrong issuer": (issuer.token(iss=f"{issuer.endpoint}/other"), "another issuer"),
        "wrong key": (issuer.token(key="other", header={"kid": "rsa"}), "not signed by"),
        "unknown key": (issuer.token(key="other"), "not signed by"),
        "weak key": (issuer.token(key="short"), "not signed by"),
        "wrong curve": (issuer.token("ES256", key="P-384"), "not signed by"),
        "extension": (issuer.token(header={"crit": ["b64"]}), "crit"),
        "no subject": (issuer.token(sub=None), "lacks the claim `sub`"),
        "a workload's name": (issuer.token(sub="spiffe://growler.test/job"), "SPIFFE"),
        "not a token": ("a.b.c", "neither an API key nor a JWT"),
    }
    assert nobody.bearing(issuer.token()).reads_table() == ADMITTED
    for name, (token, cause) in bad.items():
        assert nobody.bearing(token).reads_table() == UNKNOWN, name
        with refused("UNAUTHENTICATED", cause):
            nobody.bearing(token).whoami()
        assert token not in root.growler.log, name
    assert nobody.http("GET", "/iceberg/v1/config").headers["www-authenticate"] == "Bearer"


def test_a_new_signing_key_is_fetched_and_the_withdrawn_one_stops_working(nobody, issuer):
    old, new = nobody.bearing(issuer.token()), nobody.bearing(issuer.token(key="other"))
    began = time.monotonic()
    assert old.reads_table() == ADMITTED
    assert new.reads_table() == UNKNOWN
    issuer.published = ["other"]
    wait_for(lambda: new.outcome("Governance", "GetCaller") == "OK", "the new key")
    assert new.reads_table() == ADMITTED
    wait_for(lambda: old.reads_table() == UNKNOWN, "the vendor to forget its answer")
    # All those tokens that no key explained made at most one request every two seconds.
    assert issuer.key_fetches <= 1 + (time.monotonic() - began) / 2


def test_an_issuer_that_is_down_is_not_the_callers_fault(start_governed, issuer):
    issuer.inject(Response(500), times=1000)
    root = start_governed(issuer.flags)
    ada = with_reader(root).bearing(issuer.token())
    with refused("SERVICE_UNAVAILABLE", "issuer's keys"):
        ada.whoami()
    assert ada.http("GET", "/iceberg/v1/config").status_code == 503
    assert root.namespaces() == ["db"]
    issuer.clear_faults()
    wait_for(lambda: ada.reads_table() == ADMITTED, "the keys")
    issuer.inject(Response(500), times=1000)
    assert ada.reads_table() == ADMITTED


def test_groups_come_from_a_claim(start_governed, issuer):
    nobody = with_reader(start_governed(issuer.flags), "analysts", "group")
    member = nobody.bearing(issuer.token(groups=["staff", "analysts"]))
    assert member.whoami().groups == ["staff", "analysts"]
    assert member.reads_table() == ADMITTED
    assert nobody.bearing(issuer.token(groups="analysts")).reads_table() == ADMITTED
    assert nobody.bearing(issuer.token(groups=["staff"])).reads_table() == HIDDEN
    assert nobody.bearing(issuer.token(sub="analysts")).reads_table() == HIDDEN


def test_the_claims_and_the_keys_address_can_be_chosen(start_governed, issuer):
    flags = ["--oidc-principal-claim=email", "--oidc-groups-claim=realm_access.roles"]
    root = start_governed([*issuer.flags, *flags, f"--oidc-jwks-url={issuer.endpoint}/keys"])
    token = issuer.token(email="ada@growler.test", realm_access={"roles": ["a"]}, groups=["b"])
    ada = Caller.of(root.growler).bearing(token).whoami()
    assert (ada.principal, ada.groups) == ("ada@growler.test", ["a"])
    assert [request.path for request in issuer.requests] == ["/keys"]


def test_an_issuer_needs_auth_an_audience_and_https(start_growler, issuer):
    for flags, cause in (
        (issuer.flags, "--oidc-issuer needs --auth"),
        (["--auth", issuer.flags[0]], "needs both"),
        (["--auth", "--oidc-issuer=http://127.0.0.2:1", issuer.flags[1]], "must be https"),
    ):
        with pytest.raises(StartFailed, match=cause):
            start_growler(flags=flags)


# API keys


def test_an_api_key_is_a_bearer_token_and_is_not_stored(root, store, issuer):
    nobody = with_reader(root)
    key = root.CreateApiKey(principal="ada").secret
    assert nobody.bearing(key).reads_table() == ADMITTED
    token = token_for(nobody, key)

    def altered(text):
        return text[:-9] + ("1" if text[-9] == "0" else "0") + text[-8:]

    for wrong in (altered(key), key[:-2], altered(token), token[:-4], issuer.token()):
        assert nobody.bearing(wrong).reads_table() == UNKNOWN
    assert nobody.sending("authorization", key).reads_table() == UNKNOWN

    digits = key.removeprefix("growler_key_")
    kept = b"".join(files_under(store).values()) + root.growler.log.encode()
    assert b"ada" in kept
    assert [x for x in (digits.encode(), bytes.fromhex(digits), token.encode()) if x in kept] == []


def test_a_key_is_exchanged_for_a_token_by_form_or_basic(root):
    nobody = with_reader(root)
    made = root.CreateApiKey(principal="ada")
    for reply in (
        exchange(nobody, client_id="ada", client_secret=made.secret),
        exchange(nobody, client_id=made.key.id, client_secret=made.secret),
        exchange(nobody, client_secret=made.secret),
        exchange(nobody, auth=("ada", made.secret)),
    ):
        assert (reply.status_code, reply.headers["cache-control"]) == (200, "no-store")
        assert (reply.json()["token_type"], reply.json()["expires_in"]) == ("bearer", 3600)
        assert made.secret not in reply.text
        assert nobody.bearing(reply.json()["access_token"]).reads_table() == ADMITTED

    token = token_for(nobody, made.secret)
    for reply in (
        exchange(nobody, client_id="root", client_secret=made.secret),
        exchange(nobody, auth=("root", made.secret)),
        exchange(nobody, auth=("ada", "growler_key_" + "0" * 64)),
        exchange(nobody, client_id="ada"),
        # Or a token could renew itself for ever.
        exchange(nobody, client_secret=token),
        exchange(nobody.bearing(token)),
    ):
        assert (reply.status_code, reply.json()["error"]) == (401, "invalid_client")
    reply = exchange(nobody, grant_type="password", client_secret=made.secret)
    assert (reply.status_code, reply.json()["error"]) == (400, "unsupported_grant_type")


def test_a_key_expires_and_its_tokens_with_it(root):
    nobody = with_reader(root)
    expiry = time.time() + 3
    key = root.CreateApiKey(principal="ada", expire_time_ms=int(expiry * 1000)).secret
    issued = exchange(nobody, client_secret=key).json()
    assert issued["expires_in"] <= 3
    bearers = [nobody.bearing(key), nobody.bearing(issued["access_token"])]
    assert [each.whoami().principal for each in bearers] == ["ada", "ada"]
    time.sleep(max(0, expiry - time.time()))
    assert [each.reads_table() for each in bearers] == [UNKNOWN, UNKNOWN]
    assert "expired" in exchange(nobody, client_secret=key).json()["error_description"]


def test_a_dropped_key_ends_its_tokens_on_every_replica(root, start_growler):
    here, there = with_reader(root), Caller.of(start_growler(flags=["--auth"]))
    dropped, kept = (root.CreateApiKey(principal="ada") for _ in range(2))
    token = token_for(here, dropped.secret)
    assert there.bearing(token).reads_table() == ADMITTED
    assert root.growler.command("key", "drop", dropped.key.id).returncode == 0
    for bearer in (token, dropped.secret):
        assert here.bearing(bearer).reads_table() == UNKNOWN
    wait_for(lambda: there.bearing(token).reads_table() == UNKNOWN, "the other replica")
    assert exchange(there, client_secret=dropped.secret).status_code == 401
    assert there.bearing(token_for(here, kept.secret)).reads_table() == ADMITTED


@pytest.mark.filterwarnings("ignore:.*OAuth2 server URI")
def test_stock_pyiceberg_writes_and_reads_with_a_credential_or_a_token(start_governed, issuer):
    root = start_governed(issuer.flags)
    root.CreateNamespace(namespace=["db"])
    key = root.new_user("ada", "catalog:main", *USE, "CREATE_TABLE").growler.token
    growler = root.growler.acting_as(None)
    ways = [{"credential": f"ada:{key}"}, {"credential": key}, {"token": key}]
    for number, way in enumerate([*ways, {"token": issuer.token()}]):
        catalog = growler.iceberg(**way)
        catalog.create_table(f"db.t{number}", ROWS.schema).append(ROWS)
        assert catalog.load_table(f"db.t{number}").scan().to_arrow() == ROWS
        assert root.GetGovernance(object=named(f"table:main.db.t{number}")).owner.name == "ada"
    with pytest.raises(UnauthorizedError):
        growler.iceberg()
    with pytest.raises(OAuthError, match="invalid_client"):
        growler.iceberg(credential=f"root:{key}")


# The first administrator


def test_create_admin_can_be_run_again_and_closes_the_store_to_strangers(start_growler, store):
    keys = [create_admin(store, name) for name in ("root", "root", "second")]
    assert len(set(keys)) == 3
    with pytest.raises(StartFailed, match="--auth"):
        start_growler()
    growler = start_growler(flags=["--auth"])
    whoami = ["whoami", "--json"]
    shown = [json.loads(growler.acting_as(key).command(*whoami).stdout) for key in keys]
    assert [each["principal"] for each in shown] == ["root", "root", "second"]
    assert all(Governor(growler.acting_as(key)).GetCaller().is_administrator for key in keys)
    result = growler.command("whoami")
    assert (result.returncode, result.stdout) == (5, "")
    assert "GROWLER_TOKEN" in result.stderr
    result = run_growler("create-admin", "", f"--store={store}")
    assert (result.returncode, result.stdout) == (1, "")


def test_a_token_beats_a_file_from_the_settings_and_not_a_typed_one(root, tmp_path):
    key_file, settings = tmp_path / "root.key", tmp_path / "growler.conf"
    key_file.write_text(root.growler.token)
    settings.write_text(f"token-file = {key_file}")
    etl = root.growler.acting_as(root.CreateApiKey(principal="etl").secret)

    def principal(growler, flag):
        return json.loads(growler.command("whoami", "--json", flag).stdout)["principal"]

    assert principal(etl, f"--config={settings}") == "etl"
    assert principal(etl, f"--token-file={key_file}") == "root"
    assert principal(etl.acting_as(None), f"--config={settings}") == "root"


def test_without_auth_nobody_can_leave_a_key_or_an_administrator_behind(client):
    with refused("PERMISSION_DENIED", "create-admin"):
        client.CreateApiKey(principal="root")
    with refused("PERMISSION_DENIED", "create-admin"):
        client.UpdateAdministrators(add=["mallory"])
    with refused("PERMISSION_DENIED", "own services"):
        client.CreateAdministrator(principal="mallory")
