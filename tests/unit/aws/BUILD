cc_test(
    name = "aws",
    size = "small",
    srcs = glob(["*.c"]),
    deps = [
        "//lib/aws",
        "//tests/unit:harness",
    ],
)
