cc_library(
    name = "forwarding",
    srcs = ["forwarding.c"],
    hdrs = ["forwarding.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//lib/proto",
        "//lib/service:serving",
        "//protos/growler/v1:maintenance",
    ],
)
