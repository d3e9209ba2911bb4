cc_test(
    name = "aws",
    size = "small",
    srcs = glob(["*.c"]),
    deps = [
        "//lib/cloud",
        "//lib/vending",
        "//tests/unit:harness",
    ],
)
