cc_library(
    name = "recovery",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = ["recovery.h"],
    ),
    hdrs = ["recovery.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//lib/base",
        "//lib/iceberg",
        "//lib/iceberg:metadata_file",
        "//lib/iceberg:view",
        "//lib/journal",
        "//lib/naming",
        "//lib/proto",
        "//lib/state",
        "//lib/store",
    ],
)
