#!/usr/bin/env bash
# tools/test monitoring [PYTEST_ARGUMENT...]  the metrics, alerts and dashboard, under Prometheus
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"
cd "$ROOT"

need_build_packages
need_python
# Debian's package would start a server.
need_conda prometheus prometheus=2.34.0
PATH=$CACHE/prometheus/bin:$PATH

build //cli:growler
exec "$PYTHON" -m pytest --override-ini testpaths=tests/monitoring "$@"
