# shellcheck shell=bash
# What the scripts in tools/ share. Each need_* function installs what is missing, and is quick and
# silent when nothing is. Everything here writes to standard error and leaves standard input alone.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
CACHE=$ROOT/.cache
PYTHON=$CACHE/venv/bin/python
BUF_VERSION=1.76.0
BIOME_VERSION=2.6.12
GO_VERSION=1.26.8

# "program:package" is a package that is not needed if the program is on PATH.
BUILD_PACKAGES=(
    bazel:bazel-bootstrap build-essential
    protobuf-compiler libprotobuf-dev protobuf-c-compiler libprotobuf-c-dev nanopb libnanopb-dev
    libgrpc-dev libcurl4-openssl-dev ca-certificates libssl-dev libsodium-dev libseccomp-dev
    libmicrohttpd-dev libgnutls28-dev libjansson-dev libexpat1-dev libunistring-dev libcunit1-dev
    zlib1g-dev libzstd-dev libsnappy-dev libbz2-dev libkrb5-dev libjemalloc-dev
)

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

# Runs a function that installs something, while no other script does.
exclusively() {
    mkdir -p "$CACHE"
    (
        flock 9
        "$@" 9>&- >&2 </dev/null
    ) 9>"$CACHE/install.lock"
}

missing_packages() {
    local installed entry
    installed=$(dpkg-query --show --showformat='${db:Status-Status}:${Package} ' "${@#*:}" \
        2>/dev/null || true)
    for entry in "$@"; do
        if [[ $entry == *:* ]] && has "${entry%%:*}"; then
            continue
        fi
        [[ " $installed" == *" installed:${entry#*:} "* ]] || echo "${entry#*:}"
    done
}

install_packages() {
    local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600)
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        has sudo || die "packages are missing, and there is no sudo. As root, run:" \
            "apt-get update && apt-get install --no-install-recommends ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    say "installing Debian packages: ${missing[*]}"
    # One unreachable source fails the update, though the others may have all that is needed.
    "${apt[@]}" update || say "apt-get update failed; trying the package lists as they are"
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" ||
        die "could not install: ${missing[*]}"
}

need_packages() {
    if ! has dpkg-query; then
        say "this is not Debian, so install the equivalents of these yourself: ${*#*:}"
    elif [[ -n $(missing_packages "$@") ]]; then
        exclusively install_packages "$@"
    fi
}

need_build_packages() {
    need_packages "${BUILD_PACKAGES[@]}"
}

# need_folder NAME CONTENTS INSTALLER [ARGUMENT...] fills .cache/NAME, unless it has those CONTENTS.
need_folder() {
    folder_has "$1" "$2" || exclusively fill_folder "$@"
}

folder_has() {
    [[ -f $CACHE/$1/.contents && $(<"$CACHE/$1/.contents") == "$2" ]]
}

fill_folder() {
    local name=$1 contents=$2
    shift 2
    if ! folder_has "$name" "$contents"; then
        rm -rf "${CACHE:?}/$name"
        "$@" || die "could not install .cache/$name"
        echo "$contents" >"$CACHE/$name/.contents"
    fi
}

install_venv() {
    say "installing tools/setup/requirements.txt from PyPI into .cache/venv"
    /usr/bin/python3 -m venv "$CACHE/venv" &&
        "$PYTHON" -m pip install --quiet --disable-pip-version-check --no-compile --no-deps \
            --requirement "$ROOT/tools/setup/requirements.txt"
}

need_python() {
    need_packages python3-venv ca-certificates
    need_folder venv "$(/usr/bin/python3 --version && cat "$ROOT/tools/setup/requirements.txt")" \
        install_venv
}

install_npm() {
    say "installing $2 from npm into .cache/$1"
    npm install --prefix "$CACHE/$1" --no-audit --no-fund --loglevel=error "$2"
}

# need_npm NAME PACKAGE installs the package in .cache/NAME, and puts its programs on PATH.
need_npm() {
    need_packages npm:npm ca-certificates
    need_folder "$1" "$2" install_npm "$@"
    PATH=$CACHE/$1/node_modules/.bin:$PATH
}

need_buf() {
    need_npm buf "@bufbuild/buf@$BUF_VERSION"
}

need_biome() {
    need_npm biome "@biomejs/biome@$BIOME_VERSION"
}

# Go's releases are modules, which is how Go 1.21 and later switch to the one that go.mod names.
install_go() {
    local module
    module=golang.org/toolchain@v0.0.1-go$GO_VERSION.linux-$(go env GOHOSTARCH)
    say "installing Go $GO_VERSION into .cache/go"
    (cd / && GOMODCACHE=$CACHE/go go mod download -modcacherw "$module") &&
        ln -s "$module" "$CACHE/go/root" &&
        chmod -R +x "$CACHE/go/root/bin" "$CACHE/go/root/pkg/tool"
}

need_go() {
    need_packages go:golang-go ca-certificates
    # Debian 12's Go is too old for gRPC, and too old to switch by itself.
    if [[ -z $(cd / && go env GOTOOLCHAIN) ]]; then
        need_folder go "$GO_VERSION" install_go
        PATH=$CACHE/go/root/bin:$PATH
    fi
}

need_java() {
    need_packages javac:default-jdk-headless mvn:maven
}

install_conda() {
    local name=$1
    shift
    has micromamba || die "micromamba is needed to install $* from conda-forge. Put it on PATH:" \
        "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    say "installing from conda-forge into .cache/$name: $*"
    micromamba create --yes --quiet --prefix "$CACHE/$name" --override-channels \
        --channel conda-forge "$@"
}

# need_conda NAME PACKAGE... installs the packages' programs in .cache/NAME/bin.
need_conda() {
    need_folder "$1" "${*:2}" install_conda "$@"
}

# Bazel's server outlives the script, so it is given no variable that could hold a cloud secret.
run_bazel() {
    local name kept=() words=("$1")
    for name in PATH HOME USER TERM LANG TMPDIR XDG_CACHE_HOME JAVA_HOME CC; do
        if [[ -v $name ]]; then
            kept+=("$name=${!name}")
        fi
    done
    # Bazel 7 would download modules. Bazel 4 rejects the flag, so .bazelrc cannot hold it.
    if [[ $(bazel --version </dev/null) == "bazel 7."* ]]; then
        words+=(--noenable_bzlmod)
    fi
    env --ignore-environment --chdir="$ROOT" "${kept[@]}" bazel "${words[@]}" "${@:2}" </dev/null
}

# Makes an optimised build of the targets in bazel-bin/. Silent if they are up to date.
build() {
    if ! run_bazel build -c opt --check_up_to_date "$@" &>/dev/null; then
        run_bazel build -c opt --show_result=0 "$@" >&2
    fi
}
