#!/usr/bin/env bash
# tools/test sanitizers                                  the end-to-end tests with most concurrency
# tools/test sanitizers all                              all that can run under a sanitizer
# tools/test sanitizers address|thread PYTEST_ARGUMENT... those tests, under that one
#
# `address` is ASan with UBSan and the check for leaks, and `thread` is TSan. A report from any
# process fails the run, whether or not a test notices.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(readlink -f "$0")")/../setup/common.sh"
# shellcheck source=tools/setup/sanitizers.sh
source "$ROOT/tools/setup/sanitizers.sh"
cd "$ROOT"

CONCURRENT=(tests/e2e/test_{replicas,transactions,watch,vending}.py)

LEFT_OUT=(
    # These search the processes' memory, of which a sanitizer maps terabytes.
    security/test_planted_secrets.py
    # The check for leaks needs --no-seccomp.
    security/test_vendor_limits.py::test_each_of_the_vendors_threads_is_under_a_seccomp_filter
)
PROGRAMS=(//cli:growler //tests/contract:driver)

# under SANITIZER PYTEST_ARGUMENT...
under() {
    local programs reports=$scratch/$1 result=0 options vendor_flags=
    mkdir "$reports"
    options=log_path=$reports/report:log_exe_name=1
    if [[ $1 == address ]]; then
        # The fuzzers' build has both, and saves making another.
        programs=$(build_sanitized fuzz "${PROGRAMS[@]}") || return
        # The check for leaks traces the process, which the vendor's filter forbids.
        vendor_flags=--no-seccomp
    else
        programs=$(build_sanitized tsan "${PROGRAMS[@]}") || return
    fi
    # The system's libraries are not instrumented, so TSan can't see how they order their work.
    TEST_GROWLER=$programs/cli/growler TEST_VENDOR_FLAGS=$vendor_flags ASAN_OPTIONS=$options \
        UBSAN_OPTIONS=$options:print_stacktrace=1 \
        TSAN_OPTIONS=$options:ignore_noninstrumented_modules=1 \
        "$PYTHON" -m pytest --quiet "${@:2}" || result=1
    if [[ -n $(ls "$reports") ]]; then
        tail --verbose --lines=+1 "$reports"/* >&2
        say "$1: processes with reports: $(find "$reports" -type f | wc -l)"
        return 1
    fi
    return "$result"
}

sanitizers=(address thread)
case ${1-} in
"") tests=("${CONCURRENT[@]}") ;;
all) tests=(tests/e2e "${LEFT_OUT[@]/#/--deselect=tests/e2e/}") ;;
address | thread) sanitizers=("$1") tests=("${@:2}") ;;
*) die "usage: tools/test sanitizers [all | address PYTEST_ARGUMENT... | thread PYTEST_ARGUMENT...]" ;;
esac

need_sanitizers
need_python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

failures=()
for sanitizer in "${sanitizers[@]}"; do
    under "$sanitizer" "${tests[@]}" || failures+=("$sanitizer")
done
((${#failures[@]} == 0)) || die "failed: ${failures[*]}"
