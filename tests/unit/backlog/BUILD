cc_test(
    name = "backlog",
    size = "small",
    srcs = glob(["*.c"]),
    deps = [
        "//services/compactor:backlog",
        "//tests/unit/iceberg/lists:fixture",
    ],
)
