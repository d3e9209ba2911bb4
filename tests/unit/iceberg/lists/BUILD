cc_library(
    name = "fixture",
    testonly = True,
    srcs = ["fixture.c"],
    hdrs = ["fixture.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//lib/iceberg",
        "//lib/proto",
        "//tests/unit:harness",
    ],
)

cc_test(
    name = "lists",
    size = "small",
    srcs = glob(["*_test.c"]),
    deps = [":fixture"],
)
