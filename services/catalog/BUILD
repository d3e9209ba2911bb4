cc_binary(
    name = "growler-catalog",
    srcs = ["main.c"],
    malloc = "//lib/service:allocator",
    visibility = ["//visibility:public"],
    deps = [
        "//lib/service",
        "//lib/store:location",
        "//services/catalog/console",
        "//services/catalog/core",
        "//services/catalog/gravitino_rest",
        "//services/catalog/grpc",
        "//services/catalog/iceberg_rest",
    ],
)
