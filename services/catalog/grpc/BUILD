load("//tools/build:descriptors.bzl", "c_descriptor_set")

c_descriptor_set(
    name = "catalog_descriptors",
    protos = [
        "//protos/growler/v1:catalog",
        "//protos/growler/v1:governance",
        "//protos/growler/v1:maintenance",
    ],
)

cc_library(
    name = "grpc",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = ["grpc.h"],
    ),
    hdrs = ["grpc.h"],
    visibility = ["//:catalog_code"],
    deps = [
        ":catalog_descriptors",
        "//lib/forwarding",
        "//lib/http:server",
        "//lib/rpc:typed",
        "//protos/growler/v1:maintenance",
        "//services/catalog/core",
    ],
)
