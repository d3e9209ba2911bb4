cc_library(
    name = "gravitino_rest",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = ["gravitino_rest.h"],
    ),
    hdrs = ["gravitino_rest.h"],
    visibility = ["//:catalog_code"],
    deps = [
        "//lib/http:server",
        "//lib/http:uri",
        "//lib/iceberg",
        "//lib/json",
        "//lib/naming",
        "//lib/service:flags",
        "//services/catalog/core",
    ],
)
