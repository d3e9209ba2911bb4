"""`growler create-admin --initial-key-file`, as an installer runs it at every deployment."""

import secrets

import pytest

from tests.support.callers import Caller
from tests.support.governance import create_admin
from tests.support.growler import run_growler
from tests.support.system import files_under


def new_key():
    return f"growler_key_{secrets.token_hex(32)}"


@pytest.fixture
def install(store, tmp_path):
    def run(text, name="admin"):
        file = tmp_path / "admin.key"
        file.write_bytes(text.encode())
        return run_growler("create-admin", name, f"--store={store}", f"--initial-key-file={file}")

    return run


@pytest.mark.parametrize("saved", ["{}", "\ufeff{} \r\n"])
def test_the_given_key_is_the_administrators_and_is_never_shown(
    install, start_growler, store, saved
):
    key = new_key()
    result = install(saved.format(key))
    assert result.returncode == 0, result.stderr
    admin = Caller.of(start_growler(flags=["--auth"])).bearing(key)
    assert (admin.whoami().principal, admin.whoami().is_administrator) == ("admin", True)
    [listed] = admin.call("Governance", "ListApiKeys").keys
    assert listed.id in result.stdout and listed.id in result.stderr  # The audit line.
    digits = key.removeprefix("growler_key_")
    stored = b"".join(files_under(store).values())
    assert digits not in result.stdout + result.stderr
    assert digits.encode() not in stored and bytes.fromhex(digits) not in stored


def test_a_later_run_adds_nobody_and_brings_back_no_dropped_key(install, start_growler, store):
    first, second = new_key(), new_key()
    assert install(first).returncode == 0
    nobody = Caller.of(start_growler(flags=["--auth"]))
    [listed] = nobody.bearing(first).call("Governance", "ListApiKeys").keys
    admin = nobody.bearing(create_admin(store, "admin"))
    admin.call("Governance", "DropApiKey", id=listed.id)
    for key, name in (first, "admin"), (second, "other"):
        result = install(key, name)
        assert (result.returncode, "nothing was changed" in result.stdout) == (0, True)
        assert nobody.bearing(key).outcome("Governance", "GetCaller") == "UNAUTHENTICATED"
    assert admin.call("Governance", "UpdateAdministrators").administrators == ["admin"]


@pytest.mark.parametrize("text", ["hunter2", "growler_key_abcd", "growler_token_" + "ab" * 80])
def test_what_is_not_a_key_is_refused_and_not_repeated(install, store, text):
    result = install(text)
    assert result.returncode != 0 and "64 random hex digits" in result.stderr
    assert text not in result.stderr and not store.exists()
