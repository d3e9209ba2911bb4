# Bazel 4 resolves these for every cc_test, though only `bazel coverage` runs them.
[sh_binary(
    name = name,
    srcs = ["unsupported.sh"],
    visibility = ["//visibility:public"],
) for name in [
    "coverage_report_generator",
    "lcov_merger",
]]
