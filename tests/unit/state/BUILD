cc_test(
    name = "state",
    size = "small",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    deps = [
        "//lib/state",
        "//tests/unit/iceberg/lists:fixture",
        "//tests/unit:harness",
    ],
)
