cc_library(
    name = "rig",
    testonly = True,
    srcs = [
        "history.c",
        "rig.c",
    ],
    hdrs = ["rig.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//lib/iceberg",
        "//tests/unit:checks",
    ],
)

cc_test(
    name = "table",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [
        ":rig",
        "//tests/unit:harness",
    ],
)
