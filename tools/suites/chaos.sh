#!/usr/bin/env bash
# tools/test chaos [--kills N] [--commits N]  real processes under faults: tests/chaos/README.md
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"
cd "$ROOT"

need_build_packages
need_python
need_go
need_conda interop minio-server=2025.01.20.14.49.07 grpcurl=1.9.3
PATH=$CACHE/interop/bin:$PATH

build //cli:growler
go -C tests/chaos test -vet=off .
go -C tests/chaos build -o "$CACHE/chaos/" .
exec "$PYTHON" -m tests.chaos.run "$CACHE/chaos/chaos" "$@"
