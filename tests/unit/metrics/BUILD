cc_test(
    name = "metrics",
    size = "small",
    srcs = ["metrics_test.c"],
    deps = [
        "//lib/metrics",
        "//tests/unit:harness",
    ],
)
