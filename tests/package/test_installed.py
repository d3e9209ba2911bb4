"""What tools/install and tools/package make works once the checkout is gone."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.package.manual import QUICK_START_ROWS, follow, quick_start_program
from tests.package.terminal import Terminal
from tests.support.system import REPOSITORY, files_under

PROGRAMS = ["growler", "growler-catalog", "growler-compactor", "growler-vendor"]


@pytest.fixture(scope="module")
def made(clone_in, tmp_path_factory):
    with Terminal(tmp_path_factory.mktemp("builder").resolve()) as builder:
        clone_in(builder)
        builder.run("umask 077; tools/install --prefix='~/my prefix'")
        # Over an earlier release, and from another folder.
        builder.run("touch ~/'my prefix/share/growler/protos/gone.proto'")
        builder.run("(cd ~ && clone/tools/install --prefix 'my prefix/')")
        assert builder.run("git status --porcelain") == ""
        deb, tarball = builder.run("umask 077; tools/package --output ../packages").splitlines()
    assert sorted(path.name for path in builder.home.glob("[!.]*")) == ["my prefix", "packages"]
    assert not (builder.home / ".cache/bazel").exists()
    return SimpleNamespace(prefix=builder.home / "my prefix", deb=deb, tarball=tarball)


@pytest.fixture(params=["install", "deb", "tarball"])
def prefix(request, made, terminal):
    if request.param == "deb":
        terminal.run(f"dpkg-deb --extract {made.deb} unpacked")
        return terminal.home / "unpacked/usr"
    if request.param == "tarball":
        terminal.run(f"tar --extract --preserve-permissions --file {made.tarball}")
        return terminal.home / Path(made.tarball).name.removesuffix(".tar.gz")
    return made.prefix


def test_it_runs_the_quick_start(prefix, terminal):
    terminal.put_on_path(prefix / "bin")
    terminal.serve("growler up")
    assert follow(terminal, [quick_start_program()]) == QUICK_START_ROWS
    assert (terminal.home / "growler-store/registry").is_file()


def test_anyone_can_use_it_and_nothing_leads_elsewhere(prefix, terminal):
    assert sorted(path.name for path in (prefix / "bin").iterdir()) == PROGRAMS
    for path in prefix.rglob("*"):
        runs = path.is_dir() or path.parent.name == "bin"
        assert not path.is_symlink()
        assert path.stat().st_mode & 0o7777 == (0o755 if runs else 0o644), path
    for program in PROGRAMS:
        assert "PATH)" not in terminal.run(f"readelf --dynamic '{prefix}/bin/{program}'")


def test_it_has_the_protos_and_all_that_they_import(prefix, terminal):
    protos = prefix / "share/growler/protos"
    sources = files_under(REPOSITORY / "protos").items()
    assert files_under(protos) == {k: v for k, v in sources if re.match(r"growler/.*\.proto$", k)}
    terminal.run(f"cd '{protos}' && protoc -o /dev/null growler/v1/*.proto growler/*/v1/*.proto")


def test_it_has_each_shells_completion(prefix, terminal):
    for shell, pattern in [
        ("bash", "bash-completion/completions/growler"),
        ("zsh", "zsh/*/_growler"),
        ("fish", "fish/vendor_completions.d/growler.fish"),
    ]:
        [script] = (prefix / "share").glob(pattern)
        assert script.read_text() == terminal.run(f"'{prefix}/bin/growler' completion {shell}")


def test_the_packages_depend_on_every_library_that_is_linked(made, terminal):
    depends = terminal.run(f"dpkg-deb --field {made.deb} Depends").strip()
    named = {entry.split()[0] for entry in depends.split(",")}
    linked = terminal.run(f"readelf --dynamic '{made.prefix}'/bin/*")
    libraries = set(re.findall(r"Shared library: \[(.*)\]", linked))
    assert "libjemalloc.so.2" in libraries
    for library in libraries:
        owners = terminal.run(f"dpkg-query --search '*/{library}'").splitlines()
        assert named & {line.split(":")[0] for line in owners}, library
    listed = terminal.run(f"tar -xOf {made.tarball} --wildcards '*/share/growler/depends'")
    assert depends == f"{listed.strip()}, openssl"
    assert terminal.run(f"dpkg-checkbuilddeps -d '{depends}' /dev/null") == ""


def test_dpkg_sets_the_services_up_and_a_purge_leaves_the_store(made, terminal):
    """In a folder that stands for the machine, where no systemd runs."""
    root = terminal.home / "root"
    terminal.run(f"mkdir -p {root}/var/lib/dpkg {root}/etc")
    # The suite's user namespace has one user, so a real chown gives EINVAL, even under fakeroot.
    as_root = "touch owners; FAKEROOTDONTTRYCHOWN=1 fakeroot -i owners -s owners"
    dpkg = f"{as_root} dpkg --root={root} --log=dpkg.log --force-depends --force-script-chrootless"
    terminal.run(f"{dpkg} --install {made.deb}")

    units = files_under(root / "usr/lib/systemd/system")
    sources = files_under(REPOSITORY / "deploy/systemd").items()
    assert units == {k: v for k, v in sources if k.endswith((".service", ".target"))}
    users = dict(re.findall(r"(?m)^([^:]+):x:(\d+)", (root / "etc/passwd").read_text()))
    for program in PROGRAMS[1:]:
        unit = units[f"{program}.service"].decode()
        assert re.search(r"User=(.*)", unit)[1] in users
        assert (root / re.search(r"ExecStart=/(\S+)", unit)[1]).is_file()
    store = root / "var/lib/growler/store"
    assert terminal.run(f"{as_root} stat -c '%u %a' {store}") == f"{users[PROGRAMS[1]]} 2770\n"
    assert not (root / "etc/systemd").exists()

    settings = root / "etc/growler/growler.conf"
    settings.write_text("store = /srv/mine\n")
    (store / "registry").write_text("kept")
    terminal.run(f"{dpkg} --install {made.deb}")
    assert settings.read_text() == "store = /srv/mine\n"

    terminal.run(f"{dpkg} --purge growler")
    assert not (root / "usr/bin/growler").exists()
    assert (store / "registry").read_text() == "kept"


@pytest.mark.parametrize(
    ("command", "exit_code", "message"),
    [
        ("install", 2, "--prefix is needed"),
        ("install --prefix", 2, "--prefix needs a folder"),
        ("install --prefix=", 2, "--prefix needs a folder"),
        ("install --prefix --libgrpc x", 2, "--prefix needs a folder"),
        ("install --perfix x", 2, "unknown option --perfix. See tools/install --help"),
        ("install --prefix x --libgrpc y", 1, "/y must hold include/grpc/grpc.h"),
        ("install --prefix file/x", 1, "file/x/bin. Choose a folder of your own"),
        ("package --prefix x", 2, "unknown option --prefix"),
        ("package --output file", 1, "cannot write to"),
    ],
)
def test_a_mistake_is_refused_before_the_build(terminal, command, exit_code, message):
    (terminal.home / "file").touch()
    result = terminal.attempt(f"'{REPOSITORY}'/tools/{command}")
    assert (result.returncode, result.stdout) == (exit_code, "")
    assert message in result.stderr
    assert [path.name for path in terminal.home.iterdir()] == ["file"]
