# Seeded property tests: whatever is written is read back the same.
cc_test(
    name = "round_trips",
    size = "small",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    deps = [
        "//lib/avro",
        "//lib/http:uri",
        "//lib/iceberg:view",
        "//lib/store:location",
        "//protos/growler/format/v1:journal",
        "//protos/growler/v1:catalog",
        "//tests/unit:harness",
        "//tests/unit/iceberg/table:rig",
    ],
)
