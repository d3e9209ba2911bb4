cc_test(
    name = "cli",
    size = "small",
    srcs = glob(["*.c"]),
    deps = [
        "//cli:assignments",
        "//cli:output",
        "//lib/base",
        "//tests/unit:harness",
    ],
)
