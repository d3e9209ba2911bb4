load("//tools/build:proto.bzl", "c_proto_library")

package(default_visibility = ["//visibility:public"])

c_proto_library(name = "outline")
