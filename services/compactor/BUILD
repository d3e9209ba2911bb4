load("//tools/build:descriptors.bzl", "c_descriptor_set")

c_descriptor_set(
    name = "compactor_descriptors",
    protos = ["//protos/growler/v1:compactor"],
)

cc_binary(
    name = "growler-compactor",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    visibility = ["//visibility:public"],
    deps = [
        ":compactor_descriptors",
        "//lib/derived",
        "//lib/journal",
        "//lib/rpc:typed",
        "//lib/service",
        "//lib/vending",
        "//protos/growler/v1:compactor",
        "//protos/growler/v1:maintenance",
    ],
)
