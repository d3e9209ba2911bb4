cc_test(
    name = "table",
    size = "small",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    deps = [
        "//lib/iceberg",
        "//tests/unit:harness",
    ],
)
