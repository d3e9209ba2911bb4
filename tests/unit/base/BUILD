cc_test(
    name = "base",
    size = "small",
    srcs = glob(["*.c"]),
    deps = [
        "//lib/base",
        "//tests/unit:harness",
    ],
)
