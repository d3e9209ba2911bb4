load("//tools/build:descriptors.bzl", "c_descriptor_set")

c_descriptor_set(
    name = "compactor_descriptors",
    protos = ["//protos/growler/v1:compactor"],
)

cc_library(
    name = "backlog",
    srcs = ["backlog.c"],
    hdrs = ["backlog.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//lib/derived"],
)

cc_library(
    name = "debris",
    srcs = ["debris.c"],
    hdrs = ["debris.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//lib/store"],
)

cc_binary(
    name = "growler-compactor",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = [
            "backlog.*",
            "debris.*",
        ],
    ),
    visibility = ["//visibility:public"],
    deps = [
        ":backlog",
        ":compactor_descriptors",
        ":debris",
        "//lib/forwarding",
        "//lib/journal",
        "//lib/rpc:typed",
        "//lib/service",
        "//lib/vending",
        "//protos/growler/v1:compactor",
        "//protos/growler/v1:maintenance",
    ],
)
