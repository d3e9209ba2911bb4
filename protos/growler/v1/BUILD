load("//tools/build:proto.bzl", "c_proto_library")

package(default_visibility = ["//visibility:public"])

c_proto_library(
    name = "iceberg",
    deps = [":manifest"],
)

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
    name = "asset",
    deps = [":objects"],
)

c_proto_library(
    name = "change",
    deps = [":asset"],
)

c_proto_library(name = "event")

c_proto_library(
    name = "catalog",
    deps = [
        ":change",
        ":event",
    ],
)

c_proto_library(
    name = "governance_objects",
    deps = [
        ":event",
        ":objects",
    ],
)

c_proto_library(
    name = "governance",
    deps = [":governance_objects"],
)

c_proto_library(
    name = "maintenance",
    deps = [":catalog"],
)

c_proto_library(name = "compactor")

# The vendor's own side: bounded structs, with the limits of vendor.options.
genrule(
    name = "vendor_nanopb_generate",
    srcs = [
        "vendor.options",
        "vendor.proto",
    ],
    outs = [
        "vendor.pb.c",
        "vendor.pb.h",
    ],
    cmd = " && ".join([
        "protoc -Iprotos --nanopb_opt=-f$(location vendor.options) " +
        "--nanopb_out=$(GENDIR)/protos $(location vendor.proto)",
        "sed -i 's|^#include \"|&protos/|' $(location vendor.pb.c)",
    ]),
)

cc_library(
    name = "vendor_nanopb",
    srcs = ["vendor.pb.c"],
    hdrs = ["vendor.pb.h"],
    copts = ["-isystem /usr/include/nanopb"],
    linkopts = ["-lprotobuf-nanopb"],
    visibility = ["//:vendor_code"],
)
