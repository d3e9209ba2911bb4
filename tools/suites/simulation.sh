#!/usr/bin/env bash
# tools/test simulation                       2,000 seeds, and then the planted bugs
# tools/test simulation --seeds N [--from S]  more seeds
# tools/test simulation --replay SEED         one run, step by step
# tools/test simulation bugs                  shows each bug of tests/simulation/bugs.bzl being caught
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"
cd "$ROOT"
built=bazel-bin/tests/simulation

catch_bugs() {
    local names name expected said
    build //tests/simulation:bugs
    mapfile -t names < <(cut -d ' ' -f 1 "$built/bugs.txt")
    build "${names[@]/#///tests/simulation:bug_}"
    while read -r name expected; do
        if said=$("$built/bug_$name"); then
            die "$name was not caught"
        fi
        [[ $said =~ seed\ [0-9]+,\ at\ [0-9]+\ ms:\ ($expected)[^$'\n']* ]] ||
            die "$name was not caught as $expected: $said"
        echo "$name: ${BASH_REMATCH[0]:0:140}"
    done <"$built/bugs.txt"
}

need_build_packages
if [[ ${1-} != bugs ]]; then
    build //tests/simulation:simulator
    "$built/simulator" "$@"
fi
if [[ ${1-bugs} == bugs ]]; then
    catch_bugs
fi
