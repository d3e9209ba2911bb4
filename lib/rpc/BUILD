load("//tools/build:descriptors.bzl", "c_descriptor_set")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "rpc",
    srcs = [
        "caller.c",
        "client.c",
        "core.c",
        "core.h",
        "exchange.c",
        "health.c",
        "inflate.c",
        "measures.c",
        "reflection.c",
        "server.c",
        "server_private.h",
        "sockets.c",
        "sockets.h",
        "status_details.c",
    ],
    hdrs = [
        "client.h",
        "server.h",
    ],
    linkopts = ["-lz"],
    deps = [
        ":standard_descriptors",
        "//lib/metrics",
        "//lib/proto",
        "//lib/service:serving",
        "//protos/google/rpc:error_details",
        "//protos/google/rpc:status",
        "//protos/grpc/health/v1:health",
        "//protos/grpc/outline/v1:outline",
        "//protos/grpc/reflection/v1:reflection",
        "@libgrpc",
    ],
)

cc_library(
    name = "typed",
    srcs = ["typed.c"],
    hdrs = ["typed.h"],
    deps = [
        ":rpc",
        "//lib/proto",
    ],
)

c_descriptor_set(
    name = "standard_descriptors",
    protos = [
        "//protos/google/rpc:error_details",
        "//protos/grpc/health/v1:health",
        "//protos/grpc/reflection/v1alpha:reflection",
    ],
    visibility = ["//visibility:private"],
)
