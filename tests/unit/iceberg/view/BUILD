cc_test(
    name = "view",
    size = "small",
    srcs = glob(["*.c"]),
    deps = [
        "//lib/iceberg:metadata_file",
        "//lib/iceberg:view",
        "//tests/unit:harness",
    ],
)
