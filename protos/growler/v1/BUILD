load("//tools/build:proto.bzl", "c_proto_library")

package(default_visibility = ["//visibility:public"])

c_proto_library(name = "iceberg")

c_proto_library(name = "manifest")

c_proto_library(
    name = "view",
    deps = [":iceberg"],
)

c_proto_library(name = "vendor")
