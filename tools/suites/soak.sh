#!/usr/bin/env bash
# tools/test soak [MINUTES]  a mixed workload: a warm-up, then ten minutes by default. Not in CI.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"
cd "$ROOT"

need_build_packages
need_python
build //cli:growler
exec "$PYTHON" -m tests.soak.soak "${1-10}"
