cc_library(
    name = "gate",
    testonly = True,
    hdrs = ["gate.h"],
    visibility = ["//tests/unit:__subpackages__"],
    deps = ["//lib/base"],
)

cc_test(
    name = "service",
    size = "small",
    srcs = glob(["*.c"]),
    deps = [
        ":gate",
        "//lib/service",
        "//tests/unit:harness",
    ],
)
