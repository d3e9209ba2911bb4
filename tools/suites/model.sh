#!/usr/bin/env bash
# tools/test model           searches tests/model with spin, and shows that each mutation is caught
# tools/test model long      the same, and then within wider bounds
# tools/test model MUTATION  prints the steps that lead to its fault
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"

# The bounds of each search. tests/model/protocol.pml has their meanings and defaults.
declare -A BOUNDS=(
    [append]=""
    [swap]="APPENDS=false SENDS=1,1,0,0"
    [keys]="SENDS=1,0,2,0 FAULTS=1"
    [segments]="SEGMENTS=1 SENDS=1,0,0,0 FAULTS=0 COMPACTORS=2 COMPACTIONS=2"
    [generations]="SEGMENTS=1 SENDS=0,0,0,0 FAULTS=1 COMPACTIONS=3"
    [long-append]="FAULTS=3"
    [long-keys]="SENDS=1,0,2,0 APPENDS=false"
    [long-segments]="SEGMENTS=1 SENDS=1,0,0,0 FAULTS=1 COMPACTORS=2 COMPACTIONS=2"
)

# The search that must catch each mutation, and the properties that it may break first.
declare -A MUTATIONS=(
    [REFUSAL_BELIEVED]="append none_doubled|failed_never_lands"
    [FAILED_RESEND_BELIEVED]="append failed_never_lands"
    [WITHDRAWN_IS_FAILED]="append failed_never_lands"
    [SETTLED_BEFORE_THE_VERSION_MOVES]="append none_doubled|failed_never_lands"
    [FORGOTTEN_IS_REFUSED]="append none_doubled|failed_never_lands"
    [NOT_VALIDATED_AGAIN]="swap validated_on_what_it_replaces"
    [ANSWERED_WITHOUT_A_READ]="append replies_are_current"
    [LATER_FRAMES_DROPPED]="swap none_lost"
    [APPEND_BY_LENGTH_ALONE]="append validated_on_what_it_replaces|none_doubled|failed_never_lands"
    [SAME_LENGTH_IS_UNCHANGED]="append replies_are_current"
    [WRITER_ID_REUSED]="keys none_lost"
    [KEY_FORGOTTEN_SILENTLY]="keys none_doubled"
    [INSTALLED_ON_ANY_GENERATION]="segments named_segments_exist"
    [SEGMENT_NAME_REUSED]="segments segments_never_change"
    [CURRENT_GENERATION_COLLECTED]="segments named_segments_exist"
    [SLOW_FOLD_COLLECTED]="segments named_segments_exist"
    [KEPT_SEGMENTS_COLLECTED]="segments named_segments_exist"
    [GENERATION_READ_AFTER_NAMES]="segments named_segments_exist"
    [MISSING_DIRECTORY_NAMES_NOTHING]="generations named_segments_exist"
    [DAMAGE_WITHOUT_READING_AGAIN]="segments no_false_damage"
)

# search NAME OPTIMISATION DEFINITION... enters the folder NAME, and leaves its `report` there.
search() {
    definitions=("${@:3}")
    local flags=("$2") table=-w21
    if [[ $1 == long-* ]]; then
        flags=(-O1 -DCOLLAPSE) table=-w24
    fi
    mkdir "$1"
    cd "$1"
    cp "$ROOT"/tests/model/*.pml .
    spin "${definitions[@]/#/-D}" -a protocol.pml
    gcc -w "${flags[@]}" -DSAFETY -DNOREDUCE -DMEMLIM=4096 -o pan pan.c
    ./pan -n "$table" >report
}

check_sound() {
    # shellcheck disable=SC2086 # The bounds are several words.
    search "$1" -Og ${BOUNDS[$1]}
    # Short of depth or memory, the verifier still reports no errors.
    if ! grep -q '^Full statespace search' report || ! grep -q 'errors: 0$' report ||
        grep -Eqi 'not completed|too small|out of memory|MEMLIM' report; then
        die "$1: the search failed or was not complete: $(<report)"
    fi
    echo "$1: no fault in all $(awk '/states, stored/ { printf "%d", $1 }' report) states"
}

check_caught() {
    local bounds properties
    read -r bounds properties <<<"${MUTATIONS[$1]}"
    # shellcheck disable=SC2086 # The bounds are several words.
    search "$1" -O0 "$1" ${BOUNDS[$bounds]}
    [[ $(<report) =~ assertion\ violated\ ($properties) ]] ||
        die "$1 did not break $properties: $(<report)"
    echo "$1: caught by ${BASH_REMATCH[1]}"
}

# Runs a check in the background, once a core is free. It leaves a mark if it passes.
start() {
    while (($(jobs -pr | wc -l) >= $(nproc))); do
        wait -n || true
    done
    started+=("$2")
    (
        "$@"
        touch passed
    ) &
}

need_packages spin:spin build-essential
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

if [[ -n ${1-} && $1 != long ]]; then
    [[ -v MUTATIONS[$1] ]] || die "the argument is \`long\` or one of: ${!MUTATIONS[*]}"
    check_caught "$1"
    # A step is dozens of statements. Its first says which step it is.
    spin "${definitions[@]/#/-D}" -t -p protocol.pml |
        awk '/proc .*\[/ && !/sub-sequence|\[IF\]/ && !shown[$1]++ || /failed assertion/'
    exit
fi

started=()
for name in "${!BOUNDS[@]}"; do
    if [[ $name != long-* || ${1-} == long ]]; then
        start check_sound "$name"
    fi
done
for name in "${!MUTATIONS[@]}"; do
    start check_caught "$name"
done
wait
for name in "${started[@]}"; do
    [[ -f $name/passed ]] || die "failed: $name"
done
