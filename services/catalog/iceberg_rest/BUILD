cc_library(
    name = "iceberg_rest",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = ["iceberg_rest.h"],
    ),
    hdrs = ["iceberg_rest.h"],
    visibility = ["//:catalog_code"],
    deps = [
        "//lib/cloud",
        "//lib/format",
        "//lib/http:server",
        "//lib/http:uri",
        "//lib/iceberg",
        "//lib/iceberg:view",
        "//lib/json",
        "//lib/state",
        "//services/catalog/core",
    ],
)
