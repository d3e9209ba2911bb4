#!/usr/bin/env bash
# tools/test package [PYTEST_ARGUMENT...]  installs, packages, a current libgrpc, the manual's commands
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"
cd "$ROOT"

need_build_packages
need_python
need_go
need_packages git:git dpkg-dev fakeroot iproute2 systemd-sysusers:systemd
need_conda interop minio-server=2025.01.20.14.49.07 grpcurl=1.9.3
need_conda libgrpc libgrpc=1.83.1
go -C examples/go_tag mod download

# The tests have home folders of their own and no network, so Go is told where everything is.
GOCACHE=$(go env GOCACHE)
GOMODCACHE=$(go env GOMODCACHE)
PATH=$CACHE/interop/bin:$(go -C examples/go_tag env GOROOT)/bin:$PATH:/usr/sbin
export GOCACHE GOMODCACHE GOFLAGS=-trimpath GOPROXY=off

# The manual's commands run as they are written, default ports and all, so they get a network of
# their own, which has loopback and nothing else.
export TEST_OWN_NETWORK=1
exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh \
    "$PYTHON" -m pytest --override-ini testpaths=tests/package "$@"
