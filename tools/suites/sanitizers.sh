#!/usr/bin/env bash
# tools/test sanitizers                                  some end-to-end tests with concurrency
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

CONCURRENT=(
    test_replicas.py::test_a_rest_reply_names_a_file_that_exists_amid_a_stream_of_grpc_commits
    test_replicas.py::test_first_starts_that_race_make_one_catalog
    test_replicas.py::test_a_read_sees_what_another_replica_has_just_acknowledged
    test_forwarding.py::test_refusals_and_retries_are_answered_as_the_last_writer_answers_them
    test_forwarding.py::test_a_frozen_peer_is_given_up_and_its_copy_is_not_applied_again
    test_transactions.py::test_two_tables_change_in_one_record_or_not_at_all
    test_transactions.py::test_write_skew_is_refused_across_replicas
    test_watch.py::test_commits_on_another_replica_arrive_in_order
    test_watch.py::test_it_resumes_after_a_restart_and_runs_on_through_a_compaction
    test_vending.py::test_callers_that_miss_together_make_one_call_and_a_ratio_of_zero_keeps_nothing
    test_vending.py::test_a_304_is_never_the_answer_once_the_credential_has_changed
    test_segments.py::test_with_no_compactor_the_catalog_writes_segments_itself
    test_segments.py::test_a_reader_whose_segment_was_collected_reads_the_root_again
    test_segments.py::test_a_key_in_a_segment_gives_its_first_outcome
)

LEFT_OUT=(
    # It searches the processes' memory, of which a sanitizer maps terabytes.
    security/test_planted_secrets.py
    # They bound the processes' memory, which a sanitizer multiplies.
    limits/test_{overload,sizes,slow_clients}.py
    # The check for leaks needs --no-seccomp.
    security/test_vendor_limits.py::test_each_of_the_vendors_threads_is_under_a_seccomp_filter
    # Its 300 calls must all arrive within the provider's timeout.
    test_vending.py::test_a_stalled_provider_holds_up_no_other_and_few_threads
    # They run tools/growler, and so the optimised build.
    test_up.py::test_the_script_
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
"") tests=("${CONCURRENT[@]/#/tests/e2e/}") ;;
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
