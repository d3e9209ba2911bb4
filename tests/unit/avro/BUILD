cc_test(
    name = "avro",
    size = "small",
    srcs = glob(["*.c"]),
    deps = [
        "//lib/avro",
        "//tests/unit:harness",
    ],
)
