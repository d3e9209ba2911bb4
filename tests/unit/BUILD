package(default_visibility = ["//tests:__subpackages__"])

# Whoever links this defines harness_pass and harness_fail: the harness, or a fuzzer.
cc_library(
    name = "checks",
    testonly = True,
    srcs = ["checks.c"],
    hdrs = [
        "harness.h",
        "random.h",
    ],
    deps = ["//lib/base"],
)

cc_library(
    name = "harness",
    testonly = True,
    srcs = ["harness.c"],
    hdrs = ["harness.h"],
    linkopts = ["-lcunit"],
    deps = [":checks"],
    alwayslink = True,
)
