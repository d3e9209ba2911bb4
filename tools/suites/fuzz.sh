#!/usr/bin/env bash
# tools/test fuzz                     the kept findings, then a fixed number of inputs from one seed
# tools/test fuzz SECONDS [TARGET...] each target in turn for that long, from a new seed
#
# A long run keeps its inputs in .cache/fuzz/TARGET for the next. An input that fails is written
# there too: once the fault is fixed, move it to tests/fuzz/findings/TARGET.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"
# shellcheck source=tools/setup/sanitizers.sh
source "$ROOT/tools/setup/sanitizers.sh"
cd "$ROOT"

# The inputs in a short run: a few seconds of each.
declare -A RUNS=(
    [avro]=10000 [inspect]=1000 [locations]=30000 [metadata]=2000 [requests]=3000 [root]=3000
    [segments]=2000 [tokens]=10000
)

seconds=${1-}
[[ $seconds =~ ^([1-9][0-9]*)?$ ]] || die "usage: tools/test fuzz [SECONDS [TARGET...]]"
targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(printf '%s\n' "${!RUNS[@]}" | sort)
for target in "${targets[@]}"; do
    [[ -v RUNS[$target] ]] || die "there is no target $target. There are: ${!RUNS[*]}"
done

need_sanitizers
programs=$(build_sanitized fuzz "${targets[@]/#///tests/fuzz:}")/tests/fuzz
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The words that the parsers look for.
grep -rhoE --include='*.c' '"[-_.:/=a-zA-Z0-9]{2,40}"' lib | LC_ALL=C sort -u >"$scratch/words"

fuzz() {
    local target=$1 seeds=$scratch/$1 lasting=$CACHE/fuzz/$1 extent inputs
    mkdir -p "$seeds" "$lasting/inputs"
    "$programs/$target" --seeds "$seeds" || return
    if [[ $target == avro ]]; then
        cp tests/unit/iceberg/manifest/fixtures/* "$seeds"
    fi
    if [[ -d tests/fuzz/findings/$target ]]; then
        cp "tests/fuzz/findings/$target"/* "$seeds"
    fi
    # In a fixed order, and without hints from comparisons, which see addresses: then a short run
    # tries much the same inputs every time.
    inputs=$(find "$seeds" -type f | LC_ALL=C sort | paste -sd,)
    extent=(-seed=1 "-runs=${RUNS[$target]}" -use_cmp=0 -use_memmem=0)
    if [[ -n $seconds ]]; then
        extent=("-max_total_time=$seconds" "$lasting/inputs")
    fi
    if ! "$programs/$target" "${extent[@]}" "-seed_inputs=$inputs" "-dict=$scratch/words" \
        -max_len=8192 -timeout=120 "-artifact_prefix=$lasting/" 2>"$seeds.log"; then
        grep -av '^#[0-9]' "$seeds.log" >&2
        return 1
    fi
    awk -v target="$target" '/ counters\)/ { sub(/.*\(/, ""); all = $1 } $2 == "DONE" {
        print target ": " substr($1, 2) " inputs reached " $4 " of the " all " edges linked" }' \
        "$seeds.log"
}

failures=()
for target in "${targets[@]}"; do
    UBSAN_OPTIONS=print_stacktrace=1 fuzz "$target" || failures+=("$target")
done
((${#failures[@]} == 0)) || die "failed: ${failures[*]}"
