cc_test(
    name = "folder",
    size = "small",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    deps = [
        "//lib/store",
        "//tests/unit:harness",
    ],
)
