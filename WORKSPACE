workspace(name = "growler")

load("//tools/build:libgrpc.bzl", "libgrpc")

# Bazel would download these. The stubs keep the build offline; libraries come from the system.
[local_repository(
    name = name,
    path = "tools/build/stubs/" + name,
) for name in [
    "bazel_skylib",
    "remote_coverage_tools",
    "rules_cc",
    "rules_java",
    "rules_python",
]]

libgrpc(name = "libgrpc")
