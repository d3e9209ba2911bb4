cc_test(
    name = "journal",
    size = "small",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    deps = [
        "//lib/journal:protocol",
        "//tests/unit:harness",
    ],
)
