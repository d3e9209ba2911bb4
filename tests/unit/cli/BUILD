cc_test(
    name = "cli",
    size = "small",
    srcs = glob(["*.c"]),
    deps = [
        "//cli:assignments",
        "//lib/base",
        "//tests/unit:harness",
    ],
)
