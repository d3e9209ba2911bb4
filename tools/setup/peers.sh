# shellcheck shell=bash
# What the catalogs in tests/bench/peers.py run on. Source common.sh first.

need_peers() {
    need_java
    # Only for its programs: each peer makes a cluster of its own.
    need_packages postgresql
    # Nessie needs Java 21, and Debian 12 has 17.
    need_conda peers-jdk openjdk=21
}
