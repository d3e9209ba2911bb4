cc_library(
    name = "harness",
    testonly = True,
    srcs = ["harness.c"],
    hdrs = ["harness.h"],
    linkopts = ["-lcunit"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//lib/base"],
)
