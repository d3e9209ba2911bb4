#!/usr/bin/env bash
# tools/test browser [PYTEST_ARGUMENT...]  the console and the format explorer, in headless Chromium
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"
cd "$ROOT"

need_build_packages
need_python
need_packages chromium:chromium fonts-dejavu-core

build //cli:growler
exec "$PYTHON" -m pytest --override-ini testpaths=tests/browser "$@"
