cc_library(
    name = "proto",
    srcs = ["proto.c"],
    hdrs = ["proto.h"],
    linkopts = ["-lprotobuf-c"],
    visibility = ["//visibility:public"],
    deps = ["//lib/base"],
)
