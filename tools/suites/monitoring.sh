#!/usr/bin/env bash
# tools/test monitoring [PYTEST_ARGUMENT...]  the metrics, alerts and dashboard, under Prometheus
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"
cd "$ROOT"

# To install the package would start a server, and conda-forge's has no promtool.
unpack_prometheus() {
    local folder=$CACHE/prometheus
    local apt=(apt-get -qq -o "Dir::State::Lists=$folder/apt" -o "Dir::Cache=$folder/apt")
    say "unpacking Debian's prometheus into .cache/prometheus"
    mkdir -p "$folder/apt/partial" && cd "$folder/apt" || return
    # One unreachable source fails the update, though the others may have the package.
    "${apt[@]}" update || true
    "${apt[@]}" download prometheus && dpkg-deb --extract prometheus_*.deb "$folder" &&
        rm -r "$folder/apt"
}

need_build_packages
need_python
need_folder prometheus "Debian's" unpack_prometheus
PATH=$CACHE/prometheus/usr/bin:$PATH

build //cli:growler
exec "$PYTHON" -m pytest --override-ini testpaths=tests/monitoring "$@"
