cc_library(
    name = "core",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = ["api.h"],
    ),
    hdrs = ["api.h"],
    visibility = ["//:catalog_code"],
    deps = [
        "//lib/cloud",
        "//lib/derived",
        "//lib/iceberg",
        "//lib/iceberg:manifest_list",
        "//lib/iceberg:view",
        "//lib/journal",
        "//lib/vending",
        "//protos/growler/v1:catalog",
    ],
)
