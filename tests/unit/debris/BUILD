cc_test(
    name = "debris",
    size = "small",
    srcs = glob(["*.c"]),
    deps = [
        "//services/compactor:debris",
        "//tests/unit:harness",
    ],
)
