# shellcheck shell=bash
# Builds with the sanitizers' configurations in .bazelrc. Source common.sh first.

need_sanitizers() {
    need_build_packages
    # LLVM has the program that puts names in reports.
    need_packages clang-14 libclang-rt-14-dev llvm-14
}

# build_sanitized CONFIGURATION TARGET... prints the folder of the outputs. bazel-bin/ is left as the
# optimised build.
build_sanitized() {
    local options=("--config=$1" --experimental_convenience_symlinks=ignore)
    run_bazel build "${options[@]}" --show_result=0 --noshow_progress "${@:2}" >&2 &&
        run_bazel info "${options[@]}" bazel-bin 2>/dev/null
}
