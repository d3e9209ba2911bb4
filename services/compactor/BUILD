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

cc_library(
    name = "compactor",
    srcs = [
        "compactor.c",
        "retention.c",
        "retention.h",
    ],
    hdrs = ["compactor.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":backlog",
        ":debris",
        "//lib/forwarding",
        "//lib/journal",
        "//lib/metrics",
        "//lib/rpc:typed",
        "//lib/service",
        "//protos/growler/v1:compactor",
        "//protos/growler/v1:maintenance",
    ],
)

cc_binary(
    name = "growler-compactor",
    srcs = ["main.c"],
    malloc = "//lib/service:allocator",
    visibility = ["//visibility:public"],
    deps = [
        ":compactor",
        ":compactor_descriptors",
        "//lib/vending",
    ],
)
