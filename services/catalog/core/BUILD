cc_library(
    name = "core",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = [
            "api.h",
            "forwarding.h",
            "governance.h",
        ],
    ),
    hdrs = [
        "api.h",
        "forwarding.h",
        "governance.h",
    ],
    visibility = ["//:catalog_code"],
    deps = [
        "//lib/auth",
        "//lib/cloud",
        "//lib/derived",
        "//lib/forwarding",
        "//lib/iceberg",
        "//lib/iceberg:manifest_list",
        "//lib/iceberg:view",
        "//lib/journal",
        "//lib/metrics",
        "//lib/naming",
        "//lib/rpc:typed",
        "//lib/service:serving",
        "//lib/vending",
        "//protos/growler/v1:catalog",
        "//protos/growler/v1:governance",
        "//protos/growler/v1:maintenance",
    ],
)
