#!/usr/bin/env bash
# tools/test deploy [PYTEST_ARGUMENT...]  the chart, the Compose file and the systemd units
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"
cd "$ROOT"

need_build_packages
need_python
need_packages systemd-analyze:systemd bwrap:bubblewrap openssl binutils
need_conda interop minio-server=2025.01.20.14.49.07 grpcurl=1.9.3
# Debian's Prometheus cannot discover pods.
need_conda deploy kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-helm=4.2.0 \
    etcd=3.4.16 traefik=3.7.1 docker-compose=5.5.1 prometheus=2.34.0
PATH=$CACHE/deploy/bin:$CACHE/interop/bin:$PATH

build //cli:growler
exec "$PYTHON" -m pytest --override-ini testpaths=tests/deploy "$@"
