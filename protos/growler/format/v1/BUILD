load("//tools/build:proto.bzl", "c_proto_library")

package(default_visibility = ["//visibility:public"])

c_proto_library(
    name = "table",
    deps = [
        "//protos/growler/v1:iceberg",
        "//protos/growler/v1:manifest",
    ],
)

c_proto_library(
    name = "directory",
    deps = [":table"],
)

c_proto_library(
    name = "journal",
    deps = [
        ":directory",
        ":table",
    ],
)
