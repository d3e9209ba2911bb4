cc_test(
    name = "proto",
    size = "small",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    deps = [
        "//lib/proto",
        "//protos/growler/format/v1:journal",
        "//tests/unit:harness",
    ],
)
