cc_test(
    name = "manifest",
    size = "small",
    srcs = glob(["*.c"]),
    data = glob(["fixtures/*.avro"]),
    deps = [
        "//lib/avro",
        "//lib/iceberg:manifest_list",
        "//tests/unit:harness",
    ],
)
