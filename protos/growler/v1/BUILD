load("//tools/build:proto.bzl", "c_proto_library")

package(default_visibility = ["//visibility:public"])

c_proto_library(name = "iceberg")

c_proto_library(name = "manifest")

c_proto_library(
    name = "view",
    deps = [":iceberg"],
)

c_proto_library(name = "vendor")

c_proto_library(
    name = "objects",
    deps = [
        ":iceberg",
        ":view",
    ],
)

c_proto_library(
    name = "change",
    deps = [":objects"],
)

c_proto_library(name = "event")

c_proto_library(
    name = "catalog",
    deps = [
        ":change",
        ":event",
    ],
)

c_proto_library(name = "maintenance")

c_proto_library(name = "compactor")
